#include "admin/side_server.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <exception>
#include <optional>

namespace pinwheel::detail {

/// How the start of the server's thread went. That thread fills it in, and then counts `decided` down.
struct SideStart {
    std::optional<Address> address;
    std::exception_ptr failure;
    ThreadLatch decided{1};
};

struct CountDownStart {
    void operator()(SideStart* start) const noexcept { start->decided.countDown(); }
};

/// That thread's access to a SideStart. Dropping it counts the latch down, so the maker of the server is released even
/// if the server's fiber never starts.
using SideStartReport = std::unique_ptr<SideStart, CountDownStart>;

SideServer::SideServer(const Runtime& observed, const char* threadName, Main main)
    : runtime_{{.cpus = formatCpuList(observed.plan().helperCpus),
                .shards = 1,
                .pin = false,
                .reactor = {.spinBeforeSleep = {}},
                .stalls = {.threshold = {}}}} {
    SideStart start;
    auto serve = [view = RuntimeView{observed}, threadName, main = std::move(main),
                  report = SideStartReport{&start}]() mutable {
        try {
            platform().nameThisThread(threadName);
            main(view, [&](const TcpServer& server) {
                report->address = server.localAddress();
                report.reset();
                sleepUntil({});
            });
        } catch (const std::exception&) {
            if (report) report->failure = std::current_exception();
        }
    };
    (void)runtime_.submitAsync(0, std::move(serve)); // the call ends only with the server; `start` has its result
    start.decided.wait();

    if (start.failure) std::rethrow_exception(start.failure);
    if (!start.address)
        throw std::system_error{std::make_error_code(std::errc::not_enough_memory), "cannot start a server's fiber"};
    address_ = *start.address;
}

} // namespace pinwheel::detail
