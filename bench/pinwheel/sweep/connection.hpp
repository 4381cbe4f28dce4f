#pragma once

#include "target.hpp"

#include <pinwheel/net/http_client.hpp>

namespace pinwheel::cli::sweep {

/// What matters of a reply that has been read to its end.
struct Answer {
    int status = 0;
    bool keepsConnection = false;

    [[nodiscard]] bool isError() const noexcept { return status >= 400; }
};

/// One connection to the server, which is opened again whenever it has closed.
///
/// A pool always lends the connection that was used last, so a light load would all go to one of the server's shards.
/// Each Connection therefore has a client to itself. One fiber at a time.
class Connection {
public:
    /// `target` must outlive it.
    explicit Connection(const Target& target);

    /// Sends the request, and reads all of the reply, within the target's timeout. Waits.
    [[nodiscard]] Result<Answer> exchange() const;

private:
    HttpClient client_;
    HttpClientRequest request_;
    Duration timeout_;
    bool asksToClose_ = false;
};

} // namespace pinwheel::cli::sweep
