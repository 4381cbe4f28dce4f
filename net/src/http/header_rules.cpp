#include "http/header_rules.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel::detail {

std::optional<std::string_view> findHeader(std::span<const HttpField> headers, std::string_view name) noexcept {
    for (const HttpField& header : headers) {
        if (equalsIgnoringCase(header.name, name)) return header.value;
    }
    return std::nullopt;
}

bool anyHeaderLists(std::span<const HttpField> headers, std::string_view name, std::string_view element) noexcept {
    bool isListed = false;
    for (const HttpField& header : headers) {
        if (!equalsIgnoringCase(header.name, name)) continue;
        forEachListElement(header.value, [&](std::string_view each) { isListed |= equalsIgnoringCase(each, element); });
    }
    return isListed;
}

/// An old proxy passes `Upgrade` on without knowing of it. So it counts only in HTTP/1.1, and if `Connection` names it.
std::string_view offeredUpgradesOf(const RequestHead& head) noexcept {
    if (!head.isHttp11 || !anyHeaderLists(head.headers, "Connection", "upgrade")) return "";
    return findHeader(head.headers, "Upgrade").value_or("");
}

void reduceContentLength(std::span<HttpField> headers) noexcept {
    for (HttpField& header : headers) {
        if (!isKeyword(header.name, "content-length")) continue;
        std::string_view numbers = header.value;
        header.value = takeListElement(numbers);
    }
}

void requireValidMaxHeaderBytes(std::size_t maxHeaderBytes) {
    constexpr std::size_t least = 256;
    if (maxHeaderBytes >= least) return;
    throw std::invalid_argument{fmt::format("maxHeaderBytes is {}; it must be at least {}", maxHeaderBytes, least)};
}

void requireFieldValue(std::string_view name, std::string_view value) {
    if (isFieldValue(value)) return;
    throw std::invalid_argument{
        fmt::format("the value of header {} has a line break or another control character", name)};
}

void requireResponseHeader(std::string_view name, std::string_view value) {
    if (!isToken(name)) throw std::invalid_argument{fmt::format("{:?} cannot be the name of a header", name)};
    requireFieldValue(name, value);
    for (const std::string_view reserved : {"content-length", "transfer-encoding", "connection", "date"}) {
        if (equalsIgnoringCase(name, reserved))
            throw std::invalid_argument{fmt::format("the server sets {} itself", name)};
    }
}

} // namespace pinwheel::detail
