#pragma once

#include "platform/sim/network/ports.hpp"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace pinwheel::detail::sim {

class TcpConnection;
class UnconnectedUnixSocket;

/// How the network of one run behaves.
struct NetworkConditions {
    NetworkConditions(Choices& choices, Duration maxDelay) noexcept
        : longestDelay{maxDelay / choices.oneOf({1, 8, 64})}, chanceOfShortTransfer{choices.oneOf({0.02, 0.15, 0.5})},
          bufferSize{choices.oneOf({64UZ << 10U, 256UZ << 10U, 1UZ << 20U})} {}

    // The seed chooses these.
    const Duration longestDelay;
    const double chanceOfShortTransfer; ///< Of a read, a write or a segment that takes only a part of what it could.
    const std::size_t bufferSize;       ///< Of a stream socket, in each direction, unless it sets its own.

    // The user chooses these.
    double chanceOfReset = 0;
    double chanceOfLostDatagram = 0;
    double chanceOfDuplicateDatagram = 0;
};

/// One host's part of the network.
struct NetworkStack {
    Ports tcpPorts;
    Ports udpPorts;
    /// By abstract name, or by the number of the socket's file.
    std::map<std::string, UnconnectedUnixSocket*> unixListeners = {};
};

/// The hosts' addresses and names, and the paths between them. Each call needs the kernel's mutex.
class Network : NonCopyable {
public:
    Network(World& itsWorld, Duration maxDelay) noexcept;

    World& world;
    Choices& choices = world.kernel.choices;
    Timeline& timeline = world.kernel.timeline;
    NetworkConditions conditions;

    [[nodiscard]] NetworkStack& stackOf(const Host& host);

    // Addresses.

    /// The way to an address, as the sender's host sees it.
    struct Route {
        Host* receiver;
        Ip source;
        Ip destination; ///< Never the wildcard.
    };

    [[nodiscard]] Result<Route> findRoute(Host& sender, Ip destination) const noexcept;
    /// Fails unless a socket of `host` may be bound to `ip`.
    [[nodiscard]] static Result<void> checkIsLocal(const Host& host, Ip ip) noexcept;
    /// Null if there is none. Letter case does not matter.
    [[nodiscard]] Host* findHost(std::string_view name) const noexcept;
    [[nodiscard]] Result<std::vector<Address>> lookUp(std::string_view name, std::uint16_t port) const;

    // Paths.

    /// Whether a packet would arrive now.
    [[nodiscard]] bool carries(const Host& sender, const Host& receiver) const noexcept;
    [[nodiscard]] Duration chooseDelay(const Host& sender, const Host& receiver) noexcept;
    /// How many of `whole` bytes one read, write or segment takes. At least one.
    [[nodiscard]] std::size_t chooseLength(std::size_t whole) noexcept;

    void partition(const Host& one, const Host& other);
    void heal(const Host& one, const Host& other) noexcept;
    void healAll() noexcept { cuts_.clear(); }
    void powerWasLost(const Host& host);

    // A TCP connection outlives its descriptor, for as long as it has something to send. So the network owns it.

    [[nodiscard]] std::uint64_t adopt(std::shared_ptr<TcpConnection> connection);
    void release(std::uint64_t number) noexcept { connections_.erase(number); }

private:
    using Pair = std::pair<std::size_t, std::size_t>;

    [[nodiscard]] static Pair pairOf(const Host& one, const Host& other) noexcept {
        return std::minmax(one.number, other.number);
    }

    /// A copy, since what is done to them may release them.
    [[nodiscard]] std::vector<std::shared_ptr<TcpConnection>> allConnections() const;

    std::map<std::size_t, NetworkStack> stacks_;
    std::set<Pair> cuts_;
    std::uint64_t lastConnection_ = 0;
    std::map<std::uint64_t, std::shared_ptr<TcpConnection>> connections_;
};

} // namespace pinwheel::detail::sim
