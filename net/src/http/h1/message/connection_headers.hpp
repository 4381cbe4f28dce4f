#pragma once

#include "http/syntax.hpp"

#include <pinwheel/net/http_field.hpp>

#include <cstddef>
#include <string_view>

namespace pinwheel::detail {

/// What `Connection` and `Transfer-Encoding` say, before it is judged. Several lines of one name count as one list.
struct ConnectionHeaders {
    bool hasMalformedOption = false;
    bool asksToClose = false;
    bool asksToKeepAlive = false;
    bool hasTransferEncoding = false;
    std::size_t codings = 0;
    std::size_t chunkedCodings = 0;
    bool lastCodingIsChunked = false;

    void note(const HttpField& header) noexcept {
        if (isKeyword(header.name, "connection")) {
            forEachListElement(header.value, [this](std::string_view option) { noteOption(option); });
        } else if (isKeyword(header.name, "transfer-encoding")) {
            hasTransferEncoding = true;
            forEachListElement(header.value, [this](std::string_view coding) { noteCoding(coding); });
        }
    }
    [[nodiscard]] bool keepsAlive(bool isHttp11) const noexcept {
        return !asksToClose && (isHttp11 || asksToKeepAlive);
    }

private:
    void noteOption(std::string_view option) noexcept {
        hasMalformedOption |= !isToken(option);
        asksToClose |= isKeyword(option, "close");
        asksToKeepAlive |= isKeyword(option, "keep-alive");
    }
    void noteCoding(std::string_view coding) noexcept {
        ++codings;
        lastCodingIsChunked = isKeyword(coding, "chunked");
        if (lastCodingIsChunked) ++chunkedCodings;
    }
};

} // namespace pinwheel::detail
