#pragma once

// A fiber's stack is most of what a silent connection would cost, and a fiber cannot change its shard. So a protocol
// whose state between two requests is small can put that state in a ParkedConnection, and end the fiber. The server
// keeps the record, or takes it to another shard, and gives it a new fiber when there is something to do.

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/tcp_stream.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <variant>

namespace pinwheel::detail {

/// All that is left of a connection between two requests. Apart from `tcp`, it belongs to no shard.
class ParkedConnection : NonCopyable {
public:
    virtual ~ParkedConnection() = default;

    /// The server watches this for input, and for a move replaces it.
    [[nodiscard]] virtual TcpStream& tcp() noexcept = 0;
    /// When to resume it even without input.
    [[nodiscard]] virtual Deadline idleUntil() const noexcept = 0;
};

/// How a connection's fiber ends. One that parks must not have waited since `mayPark` held.
struct Parking {
    std::unique_ptr<ParkedConnection> connection = nullptr; ///< Null if the connection has ended too.
    /// The shard on which it resumes, at once. If empty, it stays, and sleeps until epoll reports input.
    std::optional<unsigned> destination = {};
};

/// A new connection, or one that the same server's handler has parked.
using ConnectionToServe = std::variant<TcpStream, std::unique_ptr<ParkedConnection>>;

/// Serves a connection until it ends or parks. Waits.
using ConnectionHandler = std::function<Parking(ConnectionToServe)>;

/// Whether the calling fiber, which serves `stream`, may park it. Users' code must not be able to tell the next fiber
/// from this one, and a shard that drains lets nothing park.
[[nodiscard]] inline bool mayPark(const TcpStream& stream) noexcept {
    return currentFiberRecord().isReusable() && !stream.draining();
}

} // namespace pinwheel::detail
