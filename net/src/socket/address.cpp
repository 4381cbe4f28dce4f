#include <pinwheel/net/address.hpp>

#include "platform/socket_platform.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <fmt/compile.h>
#include <fmt/format.h>

#include <arpa/inet.h>
#include <net/if.h>
#include <sys/un.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>

namespace pinwheel {
namespace {

constexpr std::string_view unixScheme = "unix:";
constexpr std::size_t pathOffset = offsetof(sockaddr_un, sun_path);

template <typename Native>
Address wrap(const Native& native, std::size_t size = sizeof(Native)) noexcept {
    return {reinterpret_cast<const sockaddr*>(&native), static_cast<socklen_t>(size)};
}

template <typename Native>
Native unwrap(const Address& address) noexcept {
    Native native{};
    std::memcpy(&native, address.data(), sizeof native);
    return native;
}

Result<Address> parseUnix(std::string_view path) {
    sockaddr_un native{.sun_family = AF_UNIX};
    if (path.empty()) return failure(Error::InvalidAddress);
    if (path.size() >= sizeof native.sun_path) return failure(std::errc::filename_too_long);
    path.copy(native.sun_path, path.size());
    // An abstract name begins with a zero byte, and its length is part of it.
    const bool abstract = path.starts_with('@');
    if (abstract) native.sun_path[0] = '\0';
    return wrap(native, pathOffset + path.size() + (abstract ? 0 : 1));
}

/// All the bytes of `sun_path` that are part of the address. They need not end in a zero.
std::string_view unixNameOf(const Address& address) noexcept {
    if (address.family() != Address::Family::Unix || address.size() <= pathOffset) return {};
    return {reinterpret_cast<const char*>(address.data()) + pathOffset, address.size() - pathOffset};
}

Result<Address> parseIpv6(std::string_view host, std::uint16_t port) {
    sockaddr_in6 native{.sin6_family = AF_INET6, .sin6_port = htons(port)};
    const std::size_t percent = host.find('%');
    if (percent != std::string_view::npos) {
        const std::string zone{host.substr(percent + 1)};
        if (zone.size() >= IF_NAMESIZE) return failure(Error::InvalidAddress); // some C libraries would cut the name
        const auto number = detail::parseNumber<std::uint32_t>(zone);
        native.sin6_scope_id = number ? *number : detail::socketPlatform().interfaceIndex(zone);
        if (native.sin6_scope_id == 0) return failure(Error::InvalidAddress);
    }
    const std::string digits{host.substr(0, percent)};
    const bool parsed = inet_pton(AF_INET6, digits.c_str(), &native.sin6_addr) == 1;
    if (!parsed) return failure(Error::InvalidAddress);
    return wrap(native);
}

Result<Address> parseIpv4(const std::string& host, std::uint16_t port) {
    sockaddr_in native{.sin_family = AF_INET, .sin_port = htons(port)};
    if (host.empty()) return wrap(native); // every interface
    const bool parsed = inet_pton(AF_INET, host.c_str(), &native.sin_addr) == 1;
    if (!parsed) return failure(Error::InvalidAddress);
    return wrap(native);
}

std::string hostText(int family, const void* host) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return inet_ntop(family, host, text.data(), text.size());
}

} // namespace

Address::Address(const sockaddr* address, socklen_t size) noexcept : size_{std::min<socklen_t>(size, sizeof storage_)} {
    std::memcpy(&storage_, address, size_);
}

Result<Address> Address::parse(std::string_view text) {
    text = detail::trimmed(text);
    if (text.contains('\0')) return failure(Error::InvalidAddress);
    if (detail::equalsIgnoringCase(text.substr(0, unixScheme.size()), unixScheme)) {
        return parseUnix(detail::trimmed(text.substr(unixScheme.size())));
    }
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos) return failure(Error::InvalidAddress);
    const auto port = detail::parseNumber<std::uint16_t>(detail::trimmed(text.substr(colon + 1)));
    if (!port) return failure(Error::InvalidAddress);
    const std::string_view host = detail::trimmed(text.substr(0, colon));
    if (host.starts_with('[') && host.ends_with(']')) return parseIpv6(host.substr(1, host.size() - 2), *port);
    return parseIpv4(std::string{host}, *port);
}

Address::Family Address::family() const noexcept {
    switch (storage_.ss_family) {
    case AF_INET: return Family::Ipv4;
    case AF_INET6: return Family::Ipv6;
    case AF_UNIX: return Family::Unix;
    default: return Family::None;
    }
}

std::uint16_t Address::port() const noexcept {
    if (family() == Family::Ipv4) return ntohs(unwrap<sockaddr_in>(*this).sin_port);
    return family() == Family::Ipv6 ? ntohs(unwrap<sockaddr_in6>(*this).sin6_port) : 0;
}

std::string Address::toString() const {
    if (family() == Family::Ipv4) {
        // A proxy or an access log does this for each request, and `inet_ntop` goes through `sprintf`.
        const auto bytes = std::bit_cast<std::array<std::uint8_t, 4>>(unwrap<sockaddr_in>(*this).sin_addr);
        return fmt::format(FMT_COMPILE("{}.{}.{}.{}:{}"), bytes[0], bytes[1], bytes[2], bytes[3], port());
    }
    if (family() == Family::Ipv6) {
        const auto native = unwrap<sockaddr_in6>(*this);
        const std::string zone = native.sin6_scope_id != 0 ? fmt::format("%{}", native.sin6_scope_id) : "";
        return fmt::format("[{}{}]:{}", hostText(AF_INET6, &native.sin6_addr), zone, port());
    }
    if (family() == Family::None) return {};
    const std::string_view name = unixNameOf(*this);
    if (name.starts_with('\0')) return fmt::format("{}@{}", unixScheme, name.substr(1));
    return fmt::format("{}{}", unixScheme, detail::socketPathOf(*this));
}

std::string_view detail::socketPathOf(const Address& address) noexcept {
    const std::string_view name = unixNameOf(address);
    return name.substr(0, name.find('\0'));
}

bool Address::operator==(const Address& other) const noexcept {
    return size_ == other.size_ && std::memcmp(&storage_, &other.storage_, size_) == 0;
}

} // namespace pinwheel
