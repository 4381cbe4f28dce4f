#pragma once

#include <pinwheel/net/address.hpp>
#include <pinwheel/shard/runtime.hpp>

#include <concepts>
#include <memory>

namespace pinwheel {
namespace detail {
class SideServer;
}

/// What an AdminServer allows. A plain value.
struct AdminOptions {
    /// Lets whoever can reach the server record a timeline at `/trace`, as `pinwheel trace` does. A recording slows the
    /// shards a little while it lasts, and takes 16 MB, and a few times that while it is sent.
    bool allowTraces = false;
};

/// Shows a runtime over HTTP: live charts at `/`, Prometheus's text at `/metrics`, and JSON at `/stats` and `/fibers`.
/// `/ready` gives 200 while one of the runtime's servers accepts connections and none drains, and otherwise 503.
///
/// It has an unpinned thread of its own, so it answers while every shard is stuck. It changes nothing, but asks for no
/// password: keep it on loopback or a private network. Making and destroying it block for a moment; any thread.
///
///     Runtime runtime;
///     const AdminServer admin{runtime}; // http://127.0.0.1:9180/
class AdminServer {
public:
    /// Starts to serve, by default at 127.0.0.1:9180. The server may outlive `runtime`. Throws `std::system_error` if
    /// it cannot listen.
    explicit AdminServer(const Runtime& runtime, const Address& address = defaultAddress());
    /// As above, with options.
    AdminServer(const Runtime& runtime, const Address& address, const AdminOptions& options);
    /// As above, at the default address.
    template <std::same_as<AdminOptions> Options = AdminOptions>
    AdminServer(const Runtime& runtime, const Options& options) : AdminServer{runtime, defaultAddress(), options} {}
    /// Takes over the other's server, which goes on serving. The other can then only be assigned to or destroyed.
    AdminServer(AdminServer&&) noexcept;
    /// Stops this server, and takes over the other's.
    AdminServer& operator=(AdminServer&&) noexcept;
    /// Stops serving, and blocks until the thread has ended.
    ~AdminServer();

    /// The address that is served, with the real port if port 0 was asked for. Never waits.
    [[nodiscard]] const Address& localAddress() const noexcept;

private:
    [[nodiscard]] static Address defaultAddress() { return *Address::parse("127.0.0.1:9180"); }

    std::unique_ptr<detail::SideServer> server_;
};

namespace detail {
/// The page of charts. `recording` is JSON: null for a live page, or an object with a "title", a window as the
/// "summary", and windows as "samples".
[[nodiscard]] std::string dashboardPage(std::string_view recording = "null");
} // namespace detail

} // namespace pinwheel
