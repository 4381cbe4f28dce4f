#pragma once

#include "http/response/response_sink.hpp"

#include <string>

namespace pinwheel::detail {

/// What a request allows its response.
struct ResponseTerms {
    bool isHttp11 = true;
    bool keepAlive = false;
};

/// Replaces `text` with the head as HTTP/1 sends it, from the status line to the blank line.
void composeResponseHead(std::string& text, const ResponseHead& head, ResponseTerms terms);

} // namespace pinwheel::detail
