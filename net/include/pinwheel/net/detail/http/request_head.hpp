#pragma once

#include <pinwheel/net/http_field.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel::detail {

/// All that is known of a request before its body, in terms that every version of HTTP shares.
///
/// A protocol fills in the first group, with views of memory that it keeps until the request is answered. Then it calls
/// `parseTarget`, which derives the second group.
struct RequestHead {
    std::string_view method;
    std::string_view target;
    std::vector<HttpField> headers;
    std::optional<std::uint64_t> bodyLength = 0; ///< Empty if only the body's end will tell.
    bool isHttp11 = true;                        ///< False for HTTP/1.0.
    bool isHttp2 = false;

    std::string_view rawPath; ///< The part of `target` that `path` was decoded from.
    std::string_view path;
    std::vector<std::string_view> segments; ///< The parts of `path` between slashes. There are none for `OPTIONS *`.
    std::vector<HttpField> query;
    std::string decoded; ///< What `query` points into, and `path` and `segments` if they had escapes.

    /// Forgets the request, and keeps the memory for the next one.
    void clear() noexcept {
        method = {};
        target = {};
        headers.clear();
        bodyLength = 0;
        isHttp11 = true;
        isHttp2 = false;
        rawPath = {};
        path = {};
        segments.clear();
        query.clear();
        decoded.clear();
    }

    /// The memory that `clear` keeps.
    [[nodiscard]] std::size_t retainedBytes() const noexcept {
        return (headers.capacity() + query.capacity()) * sizeof(HttpField) +
               segments.capacity() * sizeof(std::string_view) + decoded.capacity();
    }
};

/// What one `{name}` of a route has matched.
struct PathParameter {
    std::string_view name;
    std::string_view value;   ///< Decoded.
    std::size_t firstSegment; ///< Its index in `RequestHead::segments`, or one past the end if there is none.
    bool isRest;              ///< It goes on to the end of the path.
};

} // namespace pinwheel::detail
