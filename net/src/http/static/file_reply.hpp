#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/http_request.hpp>
#include <pinwheel/net/http_response.hpp>

#include <string_view>

namespace pinwheel::detail {

/// A regular file that a request has led to, and the headers that go with it.
struct ServedFile {
    const File& file;
    InodeStatus status;
    std::string_view contentType;
    std::string_view cacheControl; ///< Left out if it is empty.
};

/// Answers a GET or a HEAD with the file, parts of it, 304, 412 or 416, as the request's headers ask. Waits.
[[nodiscard]] Result<void> replyWithFile(const HttpRequest& request, HttpResponse& response, const ServedFile& served);

} // namespace pinwheel::detail
