#pragma once

#include <pinwheel/net/address.hpp>

#include <array>
#include <cstdint>
#include <string>

namespace pinwheel::detail::sim {

/// An IP address of either version. An IPv4 address is kept in its IPv6-mapped form, so that an IPv6 socket can speak
/// both. A plain value.
class Ip {
public:
    enum class Version : std::uint8_t { V4, V6 };

    [[nodiscard]] static Ip of(const Address& address) noexcept;
    [[nodiscard]] static Ip any(Version version) noexcept { return withNumber(version, 0); }
    [[nodiscard]] static Ip loopback(Version version) noexcept;
    /// 10.0.0.1 or fd00::1 for the host with the number 0, and so on.
    [[nodiscard]] static Ip ofHost(Version version, std::size_t host) noexcept;

    [[nodiscard]] Version version() const noexcept;
    [[nodiscard]] bool isAny() const noexcept { return *this == any(version()); }
    [[nodiscard]] bool isLoopback() const noexcept;
    [[nodiscard]] bool isBroadcast() const noexcept { return *this == withNumber(Version::V4, 0xffffffff); }
    /// The host whose address this would be, if there were that many.
    [[nodiscard]] std::size_t hostNumber() const noexcept;

    /// As a socket of `family`, `AF_INET` or `AF_INET6`, would report it.
    [[nodiscard]] Address toAddress(int family, std::uint16_t port) const noexcept;

    bool operator==(const Ip&) const = default;

private:
    /// With `number` as its last four bytes.
    [[nodiscard]] static Ip withNumber(Version version, std::uint32_t number) noexcept;

    std::array<std::uint8_t, 16> bytes_{};
};

struct Endpoint {
    [[nodiscard]] static Endpoint of(const Address& address) noexcept { return {Ip::of(address), address.port()}; }
    [[nodiscard]] Address toAddress(int family) const noexcept { return ip.toAddress(family, port); }
    [[nodiscard]] std::string toString() const;

    bool operator==(const Endpoint&) const = default;

    Ip ip;
    std::uint16_t port = 0;
};

} // namespace pinwheel::detail::sim
