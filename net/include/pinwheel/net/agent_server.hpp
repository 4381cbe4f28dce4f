#pragma once

/// @file
/// Tells HAProxy how much work to send. Of the other headers, only `<pinwheel/program.hpp>` includes this one.

#include <pinwheel/net/address.hpp>
#include <pinwheel/shard/runtime.hpp>

#include <memory>

namespace pinwheel {

/// Answers HAProxy's agent checks, so that each process behind it gets work in proportion to the room that it has left.
///
/// The answer is a line such as `ready 62%`, or `drain` whenever the admin endpoint's `/ready` would give 503. It has
/// an unpinned thread of its own, which sleeps unless it is asked. It asks for no password: keep it on a private
/// network. Making and destroying it block for a moment; any thread.
///
///     const AgentServer agent{runtime, address};
///     // ... and when the server should stop, on its fiber:
///     server.announceDrain();
///     agent.awaitDrainHeard();
///     server.stop(10s);
class AgentServer {
public:
    /// Starts to serve. The agent may outlive `runtime`. Throws `std::system_error` if it cannot listen.
    AgentServer(const Runtime& runtime, const Address& address);
    /// Takes over the other's agent, which goes on serving. The other can then only be assigned to or destroyed.
    AgentServer(AgentServer&&) noexcept;
    /// Stops this agent, and takes over the other's.
    AgentServer& operator=(AgentServer&&) noexcept;
    /// Stops serving, and blocks until the thread has ended.
    ~AgentServer();

    /// Gives the hosts that ask time to hear `drain`: twice the time between one's checks, and at least a second, or
    /// five if it has asked for less than that. Returns at once if none asks, and at the deadline at the latest. Waits;
    /// fibers only.
    void awaitDrainHeard(Deadline deadline = {}) const;

    /// The address that is served, with the real port if port 0 was asked for. Never waits; any thread.
    [[nodiscard]] const Address& localAddress() const noexcept;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

} // namespace pinwheel
