#include <pinwheel/net/admin_server.hpp>

#include "admin/json_pages.hpp"
#include "admin/prometheus.hpp"
#include "admin/side_server.hpp"
#include "server/server_presence.hpp"

#include <pinwheel/core/alarm.hpp>
#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/http_server.hpp>
#include <pinwheel/shard/detail/host.hpp>

#include <deque>
#include <functional>

namespace pinwheel {
namespace {

/// A runtime's figures are totals since its start, and /stats shows the last second or so. This class keeps the earlier
/// readings to subtract.
class RecentWindow {
public:
    explicit RecentWindow(const detail::RuntimeView& runtime) : runtime_{runtime}, samples_{runtime.utilization()} {
        sampler_.armEvery(samplePeriod);
    }
    [[nodiscard]] Utilization read() const { return runtime_.utilization() - samples_.front(); }

private:
    static constexpr std::chrono::milliseconds samplePeriod{250};
    static constexpr std::size_t samplesKept = 5;

    void sample() {
        samples_.push_back(runtime_.utilization());
        if (samples_.size() > samplesKept) samples_.pop_front();
    }

    const detail::RuntimeView& runtime_;
    std::deque<Utilization> samples_;
    Alarm sampler_{[this] { sample(); }};
};

HttpHandler pageOf(std::string_view contentType, std::function<std::string()> render) {
    return [contentType, render = std::move(render)](const HttpRequest&, HttpResponse& response) {
        response.addHeader("Cache-Control", "no-store").addHeader("X-Content-Type-Options", "nosniff");
        (void)response.send(render(), contentType); // a client that has gone needs nothing more
    };
}

HttpHandler readinessOf(const detail::RuntimeView& runtime) {
    return [&runtime](const HttpRequest&, HttpResponse& response) {
        const bool isReady = detail::isReady(runtime.utilization());
        response.setStatus(isReady ? 200 : 503).addHeader("Cache-Control", "no-store");
        (void)response.send(isReady ? "ready\n" : "not ready\n"); // a client that has gone needs nothing more
    };
}

void serveAdmin(const Address& address, const detail::RuntimeView& runtime,
                const detail::SideServer::ServeUntilEnd& serveUntilEnd) {
    detail::FibersPage fibersPage{runtime};
    RecentWindow window{runtime};
    HttpRouter routes;
    routes.get("/", pageOf("text/html; charset=utf-8", [] { return detail::dashboardPage(); }))
        .get("/metrics",
             pageOf("text/plain; version=0.0.4; charset=utf-8", [&] { return detail::metricsPage(runtime); }))
        .get("/stats", pageOf("application/json", [&] { return detail::statsPage(runtime, window.read()); }))
        .get("/fibers", pageOf("application/json", [&] { return fibersPage.render(); }))
        .get("/ready", readinessOf(runtime));
    const HttpServer server{address, routes, {.maxBodyBytes = 0, .server = detail::SideServer::serverOptions}};
    serveUntilEnd(server);
}

} // namespace

AdminServer::AdminServer(const Runtime& runtime, const Address& address)
    : server_{std::make_unique<detail::SideServer>(runtime, "pinwheel-admin", std::bind_front(serveAdmin, address))} {}
AdminServer::AdminServer(AdminServer&&) noexcept = default;
AdminServer& AdminServer::operator=(AdminServer&&) noexcept = default;
AdminServer::~AdminServer() = default;
const Address& AdminServer::localAddress() const noexcept { return server_->address(); }

} // namespace pinwheel
