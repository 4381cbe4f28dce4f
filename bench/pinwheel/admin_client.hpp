#pragma once

#include "table.hpp"

#include <pinwheel/net/http_client.hpp>

namespace pinwheel::cli {

/// Reads a server's admin endpoint.
class AdminClient {
public:
    /// Takes an address, a name with a port, or the page's URL. Throws `std::invalid_argument` for anything else.
    explicit AdminClient(std::string_view where);
    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    /// Throws, naming the server, unless the server answers with JSON that has "shards". Waits.
    [[nodiscard]] Json get(std::string_view path) const;

private:
    std::string name_;
    std::string origin_;
    HttpClient client_;
};

} // namespace pinwheel::cli
