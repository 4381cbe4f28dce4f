#pragma once

#include <pinwheel/core/time.hpp>
#include <pinwheel/net/tls_context.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel::cli::sweep {

struct Header {
    std::string name;
    std::string value;
};

/// The request that a sweep sends again and again.
struct Target {
    std::string url;
    std::string method;
    std::vector<Header> headers;
    std::string body;
    std::optional<TlsContext> tls; ///< For https.
    Duration timeout{};            ///< From the sending of one request to the end of its reply.
};

// These read what people type, and throw `std::invalid_argument`, saying what is allowed.

/// A URL with no scheme gets "http", and one that begins with a port gets loopback.
[[nodiscard]] std::string parseUrl(std::string_view text);
/// Gives the method in capitals.
[[nodiscard]] std::string parseMethod(std::string_view text);
/// Reads "Name: value".
[[nodiscard]] Header parseHeader(std::string_view text);

/// The file's bytes as they are. Throws, naming the file, if it cannot be read or is very large. Blocks.
[[nodiscard]] std::string readBodyFile(const std::string& path);

} // namespace pinwheel::cli::sweep
