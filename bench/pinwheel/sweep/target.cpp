#include "target.hpp"

#include <pinwheel/core/detail/text.hpp>
#include <pinwheel/net/detail/program/values.hpp>
#include <pinwheel/net/http_client.hpp>

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <stdexcept>

namespace pinwheel::cli::sweep {
namespace {

std::string withScheme(std::string_view url) {
    const std::size_t colon = url.find("://");
    const bool hasScheme = colon < url.find_first_of("/?");
    if (hasScheme) return detail::lowered(url.substr(0, colon)) + std::string{url.substr(colon)};
    return (url.starts_with(':') ? "http://127.0.0.1" : "http://") + std::string{url};
}

} // namespace

std::string parseUrl(std::string_view text) {
    const std::string_view typed = detail::trimmed(text);
    // The resolver would read a lone port as an IPv4 address, and the load would go to a stranger.
    const bool isLonePort = detail::parseNumber<unsigned>(typed.substr(0, typed.find_first_of("/?"))).has_value();
    if (isLonePort) detail::refuseValue(text, "a URL with a host, such as localhost:8080/path");

    std::string url = withScheme(typed);
    const Result<void> checked = HttpClient::checkUrl(url);
    if (!checked) throw std::invalid_argument{fmt::format("{:?}: {}", text, checked.error().message())};
    return url;
}

std::string parseMethod(std::string_view text) {
    std::string method{detail::trimmed(text)};
    if (method.empty() || method.find_first_of(detail::blanks) != std::string::npos)
        detail::refuseValue(text, "one word, such as POST");
    for (char& letter : method) {
        if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
    }
    return method;
}

Header parseHeader(std::string_view text) {
    const std::size_t colon = text.find(':');
    const std::string_view name = detail::trimmed(text.substr(0, colon));
    if (colon == std::string_view::npos || name.empty()) detail::refuseValue(text, "a header such as \"Name: value\"");
    return {.name = std::string{name}, .value = std::string{detail::trimmed(text.substr(colon + 1))}};
}

std::string readBodyFile(const std::string& path) {
    constexpr std::size_t mostMebibytes = 256;
    std::ifstream file{path, std::ios::binary};
    std::string body;
    std::array<char, 16384> buffer{};
    while (file) {
        file.read(buffer.data(), buffer.size());
        body.append(buffer.data(), static_cast<std::size_t>(file.gcount()));
        if (body.size() > mostMebibytes << 20U)
            throw std::invalid_argument{fmt::format("{:?} is larger than {} MiB", path, mostMebibytes)};
    }
    if (!file.eof()) throw std::system_error{errno, std::system_category(), fmt::format("cannot read {:?}", path)};
    return body;
}

} // namespace pinwheel::cli::sweep
