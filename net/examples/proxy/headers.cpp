#include "headers.hpp"

#include "text.hpp"

#include <algorithm>
#include <initializer_list>
#include <ranges>
#include <set>

namespace proxy {
namespace {

using pinwheel::HttpField;

char toLower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

bool isSameName(std::string_view left, std::string_view right) {
    return std::ranges::equal(left, right, {}, toLower, toLower);
}

bool isAnyOf(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [name](std::string_view each) { return isSameName(name, each); });
}

/// The headers of one message that are meant for one hop (RFC 9110, section 7.6.1), and those that frame its body.
class HopByHop {
public:
    explicit HopByHop(std::span<const HttpField> headers) {
        for (const HttpField& header : headers) {
            if (!isSameName(header.name, "Connection")) continue;
            for (const auto name : std::views::split(header.value, ','))
                named_.insert(withoutBlanks({name.begin(), name.end()}));
        }
        named_.erase("Host"); // every hop needs it
    }

    [[nodiscard]] bool contains(std::string_view name) const {
        return named_.contains(name) ||
               isAnyOf(name, {"Connection", "Content-Length", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization",
                              "Proxy-Connection", "TE", "Trailer", "Transfer-Encoding", "Upgrade"});
    }

private:
    struct ByName {
        bool operator()(std::string_view left, std::string_view right) const {
            return std::ranges::lexicographical_compare(left, right, {}, toLower, toLower);
        }
    };
    std::set<std::string_view, ByName> named_; ///< Those that `Connection` lists.
};

/// An IP address with no port and no brackets.
std::string hostOf(const pinwheel::Address& address) {
    using enum pinwheel::Address::Family;
    if (address.family() != Ipv4 && address.family() != Ipv6) return "unknown";
    std::string host = address.toString();
    host.erase(host.rfind(':'));
    if (address.family() == Ipv6) return host.substr(1, host.size() - 2);
    return host;
}

} // namespace

std::string forwardedFor(const pinwheel::HttpRequest& request) {
    std::string clients;
    for (const HttpField& header : request.headers()) {
        if (isSameName(header.name, "X-Forwarded-For") && !header.value.empty())
            clients.append(header.value).append(", ");
    }
    return clients + hostOf(request.peerAddress());
}

std::vector<HttpField> headersForUpstream(const pinwheel::HttpRequest& request, const std::string& clients) {
    const std::initializer_list<HttpField> added{
        {"X-Forwarded-For", clients},
        {"X-Forwarded-Proto", request.isSecure() ? "https" : "http"},
        {"Via", request.isHttp11() ? "1.1 pinwheel" : "1.0 pinwheel"},
    };
    const HopByHop hopByHop{request.headers()};
    std::vector<HttpField> headers;
    headers.reserve(request.headers().size() + added.size());
    for (const HttpField& header : request.headers()) {
        // The proxy's own server answers `Expect`, when the body is first read.
        const bool isReplaced = isAnyOf(header.name, {"Expect", "X-Forwarded-For", "X-Forwarded-Proto"});
        if (!isReplaced && !hopByHop.contains(header.name)) headers.push_back(header);
    }
    headers.insert(headers.end(), added);
    return headers;
}

std::string_view upgradesForUpstream(const pinwheel::HttpRequest& request) {
    const std::string_view offered = request.offeredUpgrades();
    if (offered.empty() || request.contentLength() != 0U) return "";
    // After h2c, the client's requests would reach the upstream with forwarding headers of the client's own making.
    for (const auto protocol : std::views::split(offered, ',')) {
        if (isSameName(withoutBlanks({protocol.begin(), protocol.end()}), "h2c")) return "";
    }
    return offered;
}

void copyHead(const pinwheel::HttpReply& reply, pinwheel::HttpResponse& response) {
    response.setStatus(reply.status());
    response.setHeader("Content-Type", ""); // the upstream's, or none
    if (reply.contentLength()) response.setContentLength(*reply.contentLength());
    copyHeaders(reply, response);
}

void copyHeaders(const pinwheel::HttpReply& reply, pinwheel::HttpResponse& response) {
    const HopByHop hopByHop{reply.headers()};
    for (const HttpField& header : reply.headers()) {
        if (!hopByHop.contains(header.name) && !isSameName(header.name, "Date"))
            response.addHeader(header.name, header.value);
    }
}

} // namespace proxy
