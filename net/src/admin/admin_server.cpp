#include <pinwheel/net/admin_server.hpp>

#include "admin/json_pages.hpp"
#include "admin/prometheus.hpp"

#include <pinwheel/core/alarm.hpp>
#include <pinwheel/net/http_server.hpp>
#include <pinwheel/shard/detail/host.hpp>

#include <sys/prctl.h>

#include <deque>

namespace pinwheel {
namespace {

/// The last second or so of a runtime.
class RecentWindow {
public:
    explicit RecentWindow(const detail::RuntimeView& runtime) : runtime_{runtime}, samples_{runtime.utilization()} {
        sampler_.armEvery(std::chrono::milliseconds{250});
    }
    [[nodiscard]] Utilization read() const { return runtime_.utilization() - samples_.front(); }

private:
    void sample() {
        samples_.push_back(runtime_.utilization());
        if (samples_.size() > 5) samples_.pop_front();
    }

    const detail::RuntimeView& runtime_;
    std::deque<Utilization> samples_;
    Alarm sampler_{[this] { sample(); }};
};

HttpHandler pageOf(std::string_view contentType, std::function<std::string()> make) {
    return [contentType, make = std::move(make)](const HttpRequest&, HttpResponse& response) {
        (void)response.addHeader("Cache-Control", "no-store")
            .addHeader("X-Content-Type-Options", "nosniff")
            .send(make(), contentType);
    };
}

/// Until it is cancelled.
void serveAdmin(const detail::RuntimeView& runtime, const Address& address, std::promise<Address>& listening) {
    prctl(PR_SET_NAME, "pinwheel-admin");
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
    listening.set_value(server.localAddress());
    sleepUntil({});
}

} // namespace

class AdminServer::Host {
public:
    Host(const Runtime& watched, const Address& wanted)
        : runtime_{{.cpus = detail::formatCpuList(watched.plan().helperCpus),
                    .shards = 1,
                    .pin = false,
                    .reactor = {.spinBeforeSleep = {}},
                    .stalls = {.threshold = {}}}} {
        std::promise<Address> listening;
        std::future<Address> listens = listening.get_future();
        (void)runtime_.submitAsync(
            0, [view = detail::RuntimeView{watched}, wanted, told = std::move(listening)]() mutable {
                try {
                    serveAdmin(view, wanted, told);
                } catch (const std::exception&) {
                    told.set_exception(std::current_exception());
                }
            });
        address = listens.get();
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
