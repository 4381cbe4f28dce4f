#include <pinwheel/net/admin_server.hpp>

#include "admin/json_pages.hpp"
#include "admin/prometheus.hpp"

#include <pinwheel/core/alarm.hpp>
#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/http_server.hpp>
#include <pinwheel/shard/detail/host.hpp>

#include <deque>
#include <exception>
#include <functional>
#include <optional>

namespace pinwheel {
namespace detail {

/// How the start of the admin thread went. That thread fills it in, and then counts `decided` down.
struct AdminStart {
    std::optional<Address> address;
    std::exception_ptr failure;
    ThreadLatch decided{1};
};

struct CountDownStart {
    void operator()(AdminStart* start) const noexcept { start->decided.countDown(); }
};

/// The admin thread's access to an AdminStart. Dropping it counts the latch down, so the maker of the server is
/// released even if the admin fiber never starts.
using AdminStartReport = std::unique_ptr<AdminStart, CountDownStart>;

} // namespace detail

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

/// Drops `report` once the server listens, and serves until the fiber is cancelled.
void serveAdmin(const detail::RuntimeView& runtime, const Address& address, detail::AdminStartReport& report) {
    detail::platform().nameThisThread("pinwheel-admin");
    detail::FibersPage fibersPage{runtime};
    RecentWindow window{runtime};
    HttpRouter routes;
    routes.get("/", pageOf("text/html; charset=utf-8", [] { return detail::dashboardPage(); }))
        .get("/metrics",
             pageOf("text/plain; version=0.0.4; charset=utf-8", [&] { return detail::metricsPage(runtime); }))
        .get("/stats", pageOf("application/json", [&] { return detail::statsPage(runtime, window.read()); }))
        .get("/fibers", pageOf("application/json", [&] { return fibersPage.render(); }));
    const ServerOptions options{.maxConnections = 256, .drainTime = {}, .spareDescriptors = 8};
    const HttpServer server{address, routes, {.maxBodyBytes = 0, .server = options}};
    report->address = server.localAddress();
    report.reset();
    sleepUntil({});
}

} // namespace

/// The pages must be served while every shard is stuck, so the server has a runtime of its own, with one unpinned
/// shard.
class AdminServer::Host {
public:
    Host(const Runtime& observed, const Address& wanted)
        : runtime_{{.cpus = detail::formatCpuList(observed.plan().helperCpus),
                    .shards = 1,
                    .pin = false,
                    .reactor = {.spinBeforeSleep = {}},
                    .stalls = {.threshold = {}}}} {
        detail::AdminStart start;
        auto serve = [view = detail::RuntimeView{observed}, wanted,
                      report = detail::AdminStartReport{&start}]() mutable {
            try {
                serveAdmin(view, wanted, report);
            } catch (const std::exception&) {
                if (report) report->failure = std::current_exception();
            }
        };
        (void)runtime_.submitAsync(0, std::move(serve)); // the call ends only with the server; `start` has its result
        start.decided.wait();

        if (start.failure) std::rethrow_exception(start.failure);
        if (!start.address) {
            throw std::system_error{std::make_error_code(std::errc::not_enough_memory), "cannot start the admin fiber"};
        }
        address = *start.address;
    }

    Address address;

private:
    Runtime runtime_;
};

AdminServer::AdminServer(const Runtime& runtime, const Address& address)
    : host_{std::make_unique<Host>(runtime, address)} {}
AdminServer::AdminServer(AdminServer&&) noexcept = default;
AdminServer& AdminServer::operator=(AdminServer&&) noexcept = default;
AdminServer::~AdminServer() = default;
const Address& AdminServer::localAddress() const noexcept { return host_->address; }

} // namespace pinwheel
