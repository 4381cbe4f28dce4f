#include "platform/sim/network/endpoint.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <cstring>

namespace pinwheel::detail::sim {
namespace {

/// What comes before a mapped IPv4 address.
constexpr std::array<std::uint8_t, 12> mappedPrefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr std::size_t startOfIpv4 = mappedPrefix.size();

} // namespace

Ip Ip::withNumber(Version version, std::uint32_t number) noexcept {
    Ip ip;
    if (version == Version::V4) std::ranges::copy(mappedPrefix, ip.bytes_.begin());
    const std::uint32_t bigEndian = htonl(number);
    std::memcpy(&ip.bytes_[startOfIpv4], &bigEndian, sizeof bigEndian);
    return ip;
}

Ip Ip::of(const Address& address) noexcept {
    if (address.family() == Address::Family::Ipv4) {
        sockaddr_in native{};
        std::memcpy(&native, address.data(), sizeof native);
        return withNumber(Version::V4, ntohl(native.sin_addr.s_addr));
    }
    sockaddr_in6 native{};
    std::memcpy(&native, address.data(), sizeof native);
    Ip ip;
    std::memcpy(ip.bytes_.data(), &native.sin6_addr, ip.bytes_.size());
    return ip;
}

Ip Ip::loopback(Version version) noexcept { return withNumber(version, version == Version::V4 ? INADDR_LOOPBACK : 1); }

Ip Ip::ofHost(Version version, std::size_t host) noexcept {
    Ip ip = withNumber(version, static_cast<std::uint32_t>(host + 1));
    if (version == Version::V4) {
        ip.bytes_[startOfIpv4] = 10;
    } else {
        ip.bytes_[0] = 0xfd;
    }
    return ip;
}

Ip::Version Ip::version() const noexcept {
    return std::equal(mappedPrefix.begin(), mappedPrefix.end(), bytes_.begin()) ? Version::V4 : Version::V6;
}

bool Ip::isLoopback() const noexcept {
    return version() == Version::V4 ? bytes_[startOfIpv4] == IN_LOOPBACKNET : *this == loopback(Version::V6);
}

std::size_t Ip::hostNumber() const noexcept {
    std::uint32_t bigEndian = 0;
    std::memcpy(&bigEndian, &bytes_[startOfIpv4], sizeof bigEndian);
    return std::size_t{ntohl(bigEndian) & IN_CLASSA_HOST} - 1;
}

Address Ip::toAddress(int family, std::uint16_t port) const noexcept {
    if (family == AF_INET) {
        sockaddr_in native{.sin_family = AF_INET, .sin_port = htons(port)};
        std::memcpy(&native.sin_addr, &bytes_[startOfIpv4], sizeof native.sin_addr);
        return {reinterpret_cast<const sockaddr*>(&native), sizeof native};
    }
    sockaddr_in6 native{.sin6_family = AF_INET6, .sin6_port = htons(port)};
    std::memcpy(&native.sin6_addr, bytes_.data(), bytes_.size());
    return {reinterpret_cast<const sockaddr*>(&native), sizeof native};
}

std::string Endpoint::toString() const {
    return toAddress(ip.version() == Ip::Version::V4 ? AF_INET : AF_INET6).toString();
}

} // namespace pinwheel::detail::sim
