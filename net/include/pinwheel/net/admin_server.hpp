#pragma once

#include <pinwheel/net/address.hpp>
#include <pinwheel/shard/runtime.hpp>

#include <memory>

namespace pinwheel {

/// Shows a runtime over HTTP: live charts at `/`, Prometheus's text at `/metrics`, and JSON at `/stats` and `/fibers`.
///
/// It has an unpinned thread of its own, so it answers while every shard is stuck. It changes nothing, but asks for no
/// password: keep it on loopback or a private network. Making and destroying it block for a moment; any thread.
class AdminServer {
public:
    /// Throws `std::system_error` if it cannot listen.
    explicit AdminServer(const Runtime& runtime, const Address& address = *Address::parse("127.0.0.1:9180"));
    AdminServer(AdminServer&&) noexcept;
    AdminServer& operator=(AdminServer&&) noexcept;
    ~AdminServer();

    /// With the real port, if port 0 was asked for. Never waits.
    [[nodiscard]] const Address& localAddress() const noexcept;

private:
    class Host;
    std::unique_ptr<Host> host_;
};

namespace detail {
/// The page of charts. `recording` is JSON: null for a live page, or an object with a "title", a window as the
/// "summary", and windows as "samples".
[[nodiscard]] std::string dashboardPage(std::string_view recording = "null");
} // namespace detail

} // namespace pinwheel
