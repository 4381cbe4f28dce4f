#pragma once

#include <pinwheel/core/result.hpp>

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace pinwheel {

/// Where a socket is: an IPv4 or IPv6 address with a port, or a Unix path.
///
/// A plain value. Unless a call says otherwise it never waits, and any thread may make it.
///
///     const Address address = PINWHEEL_TRY(Address::parse("[::1]:8080"));
///     std::cout << address.toString() << " has port " << address.port() << '\n';
class Address {
public:
    /// The kinds of address.
    enum class Family : std::uint8_t {
        None, ///< No address, or one of a family that has no name here.
        Ipv4, ///< An IPv4 address and a port.
        Ipv6, ///< An IPv6 address and a port, perhaps with an interface.
        Unix, ///< A path, an abstract name, or the empty name of an unbound Unix socket.
    };

    /// No address.
    Address() = default;

    /// From what a system call has filled in.
    Address(const sockaddr* address, socklen_t size) noexcept;

    /// Reads `127.0.0.1:80`, `[::1]:80`, `[fe80::1%eth0]:80`, `:80` (every IPv4 interface), `unix:/path` or
    /// `unix:@abstract-name`, with any blanks around it. Gives `Error::InvalidAddress`, or `filename_too_long` for a
    /// path of more than 107 bytes.
    [[nodiscard]] static Result<Address> parse(std::string_view text);

    /// `Family::None` for a default-made Address, and for what a closed socket gives as its address.
    [[nodiscard]] Family family() const noexcept;
    /// Zero for a Unix address.
    [[nodiscard]] std::uint16_t port() const noexcept;
    /// In the form that `parse` reads.
    [[nodiscard]] std::string toString() const;

    ///@{
    /// The native address and its length in bytes, for system calls.
    [[nodiscard]] const sockaddr* data() const noexcept { return reinterpret_cast<const sockaddr*>(&storage_); }
    [[nodiscard]] socklen_t size() const noexcept { return size_; }
    ///@}

    /// Compares the native bytes, so an IPv4 address differs from its IPv6-mapped form.
    [[nodiscard]] bool operator==(const Address& other) const noexcept;

private:
    sockaddr_storage storage_{};
    socklen_t size_ = 0;
};

namespace detail {
/// The file that a Unix address names. Empty for any other address, an abstract Unix one too.
[[nodiscard]] std::string_view socketPathOf(const Address& address) noexcept;
} // namespace detail

} // namespace pinwheel
