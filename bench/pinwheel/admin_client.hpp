#pragma once

#include "table.hpp"

#include <pinwheel/net/http_client.hpp>

#include <stdexcept>

namespace pinwheel::cli {

/// Reads a server's admin endpoint.
class AdminClient {
public:
    /// How long a page that is ready at once may take.
    static constexpr std::chrono::seconds usualWait{5};

    /// Takes an address, a name with a port, or the page's URL. Throws `std::invalid_argument` for anything else.
    explicit AdminClient(std::string_view where);
    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    /// Throws, naming the server, unless the server answers with JSON that has "shards". Waits.
    [[nodiscard]] Json get(std::string_view path, Deadline deadline = usualWait) const;
    /// Gives the reply, whatever its status. The deadline ends at its head. Throws, naming the server, if none comes.
    /// Waits.
    [[nodiscard]] HttpReply fetch(std::string_view path, Deadline deadline) const;
    /// What to throw for a reply that no admin endpoint would give.
    [[nodiscard]] std::runtime_error notAnAdminEndpoint() const;
    /// What to throw in its place once the endpoint has answered, since the address is then known to be right.
    [[nodiscard]] std::runtime_error stoppedAnswering() const;

private:
    std::string name_;
    std::string origin_;
    HttpClient client_;
};

} // namespace pinwheel::cli
