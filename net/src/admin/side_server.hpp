#pragma once

#include <pinwheel/net/tcp_server.hpp>
#include <pinwheel/shard/detail/host.hpp>

#include <functional>

namespace pinwheel::detail {

/// A server that reports on a runtime must answer while every shard is stuck. So it runs beside that runtime, on one of
/// its own with one unpinned shard. Making and destroying it block for a moment; any thread.
class SideServer : NonCopyable {
public:
    /// Says that the server listens, and waits until it must end, which throws `Cancelled`.
    using ServeUntilEnd = std::function<void(const TcpServer&)>;
    /// Makes the server, and passes it to its second argument.
    using Main = std::function<void(const RuntimeView& observed, const ServeUntilEnd&)>;

    /// Such a server has few clients, and must still answer when the process is out of descriptors.
    static constexpr ServerOptions serverOptions{.maxConnections = 256, .drainTime = {}, .spareDescriptors = 8};

    /// Returns once the server listens, or throws what `main` has thrown.
    SideServer(const Runtime& observed, const char* threadName, Main main);

    [[nodiscard]] const Address& address() const noexcept { return address_; }

private:
    Address address_;
    Runtime runtime_;
};

} // namespace pinwheel::detail
