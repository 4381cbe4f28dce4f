#include <pinwheel/net/admin_server.hpp>

#include "admin/json_pages.hpp"
#include "admin/prometheus.hpp"
#include "admin/side_server.hpp"
#include "server/server_presence.hpp"

#include <pinwheel/core/alarm.hpp>
#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/mutex.hpp>
#include <pinwheel/core/wait_any.hpp>
#include <pinwheel/net/http_server.hpp>
#include <pinwheel/shard/detail/host.hpp>

#include <fmt/format.h>

#include <deque>
#include <functional>
#include <mutex>
#include <optional>

namespace pinwheel {
namespace {

/// A runtime's figures are totals since its start, and /stats shows the last second or so. This class keeps the earlier
/// readings to subtract.
class RecentWindow {
public:
    explicit RecentWindow(const detail::RuntimeView& runtime) : runtime_{runtime}, samples_{runtime.utilization()} {
        sampler_.armEvery(samplePeriod);
    }
    [[nodiscard]] const Utilization& start() const noexcept { return samples_.front(); }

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

void addPageHeaders(HttpResponse& response) {
    response.addHeader("Cache-Control", "no-store").addHeader("X-Content-Type-Options", "nosniff");
}

// A client that has gone needs nothing more, so these two do not look at the result.

void sendPage(HttpResponse& response, std::string_view contentType, const std::string& page) {
    addPageHeaders(response);
    (void)response.send(page, contentType);
}

void sendLine(HttpResponse& response, int status, const std::string& line) {
    addPageHeaders(response);
    (void)response.setStatus(status).send(line + '\n');
}

HttpHandler pageOf(std::string_view contentType, std::function<std::string()> render) {
    return [contentType, render = std::move(render)](const HttpRequest&, HttpResponse& response) {
        sendPage(response, contentType, render());
    };
}

/// The length of time that `?seconds=N` asks for. If that is missing or bad, answers the request, and gives nothing.
std::optional<Duration> requireSeconds(const HttpRequest& request, HttpResponse& response, std::chrono::seconds most) {
    const auto seconds = detail::parseNumber<double>(detail::trimmed(request.query("seconds").value_or("")));
    const std::chrono::duration<double> length{seconds.value_or(0)};
    if (length > length.zero() && length <= most) return std::chrono::ceil<Duration>(length);
    sendLine(response, 400, fmt::format("give ?seconds=N, with N above 0 and at most {}", most.count()));
    return std::nullopt;
}

HttpHandler statsOf(const detail::RuntimeView& runtime, const RecentWindow& recent) {
    return [&runtime, &recent](const HttpRequest& request, HttpResponse& response) {
        if (!request.query("seconds")) {
            sendPage(response, "application/json", detail::statsPage(runtime, recent.start()));
            return;
        }
        const std::optional<Duration> length = requireSeconds(request, response, std::chrono::hours{1});
        if (!length) return;
        const Utilization earlier = runtime.utilization();
        // A timeout is the usual end. An abandoned request must not keep one of the few connections.
        const Result<std::size_t> clientHasGone = waitAny({request.disconnected()}, *length);
        if (clientHasGone) {
            response.abort();
            return;
        }
        sendPage(response, "application/json", detail::statsPage(runtime, earlier));
    };
}

HttpHandler readinessOf(const detail::RuntimeView& runtime) {
    return [&runtime](const HttpRequest&, HttpResponse& response) {
        const bool isReady = detail::isReady(runtime.utilization());
        sendLine(response, isReady ? 200 : 503, isReady ? "ready" : "not ready");
    };
}

void refuseTrace(const HttpRequest& /*request*/, HttpResponse& response) {
    sendLine(response, 403,
             "traces are off; start the server with --admin-traces, or AdminOptions{.allowTraces = true}");
}

/// `memory` is held until a trace has been sent, so that slow clients cannot make traces pile up.
HttpHandler tracesOf(const detail::RuntimeView& runtime, Mutex& memory) {
    return [&runtime, &memory](const HttpRequest& request, HttpResponse& response) {
        const std::optional<Duration> duration = requireSeconds(request, response, TraceOptions::maxDuration);
        if (!duration) return;
        const std::unique_lock lock{memory, std::try_to_lock};
        const Result<Trace> trace =
            lock ? runtime.recordTrace({.duration = *duration}) : failure(std::errc::device_or_resource_busy);
        if (!trace) {
            sendLine(response, 409, "another trace is being recorded; try again when it has ended");
            return;
        }
        addPageHeaders(response);
        response.addHeader("Content-Type", "application/json");
        const auto write = [&](std::string_view piece) { return response.write(piece); };
        (void)trace->writeJson(write); // it fails only if the client has gone
    };
}

void serveAdmin(const Address& address, const AdminOptions& options, const detail::RuntimeView& runtime,
                const detail::SideServer::ServeUntilEnd& serveUntilEnd) {
    detail::FibersPage fibersPage{runtime};
    RecentWindow window{runtime};
    Mutex traceMemory;
    HttpRouter routes;
    routes.get("/", pageOf("text/html; charset=utf-8", [] { return detail::dashboardPage(); }))
        .get("/metrics",
             pageOf("text/plain; version=0.0.4; charset=utf-8", [&] { return detail::metricsPage(runtime); }))
        .get("/stats", statsOf(runtime, window))
        .get("/fibers", pageOf("application/json", [&] { return fibersPage.render(); }))
        .get("/trace", options.allowTraces ? tracesOf(runtime, traceMemory) : refuseTrace, {.cancelOnDisconnect = true})
        .get("/ready", readinessOf(runtime));
    const HttpServer server{address, routes, {.maxBodyBytes = 0, .server = detail::SideServer::serverOptions}};
    serveUntilEnd(server);
}

} // namespace

AdminServer::AdminServer(const Runtime& runtime, const Address& address) : AdminServer{runtime, address, {}} {}
AdminServer::AdminServer(const Runtime& runtime, const Address& address, const AdminOptions& options)
    : server_{std::make_unique<detail::SideServer>(runtime, "pinwheel-admin",
                                                   std::bind_front(serveAdmin, address, options))} {}
AdminServer::AdminServer(AdminServer&&) noexcept = default;
AdminServer& AdminServer::operator=(AdminServer&&) noexcept = default;
AdminServer::~AdminServer() = default;
const Address& AdminServer::localAddress() const noexcept { return server_->address(); }

} // namespace pinwheel
