#include "workload.hpp"

#include "requests.hpp"

#include <pinwheel/net.hpp>

#include <ctime>
#include <functional>

namespace pinwheel::cli {
namespace {

/// Holds the CPU for at least `length`, and gives how long that really took.
Duration computeFor(Duration length) {
    const Clock::time_point start = now();
    Clock::time_point end = start;
    while (end - start < length) end = now(); // reading the clock is the work
    return end - start;
}

void computeForEver() {
    const ActivityScope activity{"background"};
    for (;;) {
        computeFor(std::chrono::microseconds{5});
        maybeYield();
    }
}

Requester makeRequester(const Workload& workload, const Address& server) {
    if (workload.kind == Workload::Kind::Echo) return echoRequester(server);
    if (workload.kind == Workload::Kind::Files) return workload.file->requester();
    return messageRequester();
}

/// One shard's share of a workload. Its fibers run until they are cancelled.
class Driver {
public:
    Driver(const Workload& workload, const Address& server) : workload_{workload} {
        for (unsigned i = 0; i < workload.background; ++i)
            background_.spawn(SchedulingGroup{"background", 20}, computeForEver);
        if (workload.kind == Workload::Kind::Duty) fibers_.push_back(spawn("duty", [this] { runDutyCycle(); }));
        if (!workload.makesRequests()) return;
        for (unsigned client = 0; client < workload.clients; ++client) {
            Requester request = makeRequester(workload, server);
            fibers_.push_back(spawn(
                "client", [this, client, request = std::move(request)]() mutable { runRequests(client, request); }));
        }
    }

    /// Forgets all that was measured while the other shards were still starting.
    void beginMeasuring() {
        latencies_ = {};
        computed_ = {};
        measuringSince_ = now();
    }
    [[nodiscard]] Latencies latencies() const { return latencies_; }
    [[nodiscard]] double computedShare() const noexcept {
        return std::chrono::duration<double>{computed_} / (now() - measuringSince_);
    }

    /// The fibers never end by themselves, so this throws the exception of any that has ended.
    void rethrowFailure() {
        for (Fiber<void>& fiber : fibers_) {
            if (!fiber.handle().alive()) fiber.join();
        }
    }

    /// `Sharded` calls this on every shard before it destroys any Driver.
    void stop() { fibers_.clear(); }

private:
    void runDutyCycle() {
        const double share = workload_.duty[workload_.duty.size() == 1 ? 0 : thisShard()];
        // A period that runs over, as when the thread is preempted, is taken out of the following ones.
        Duration owed{};
        Clock::time_point nextPeriod = now();
        for (;;) {
            owed += std::chrono::round<Duration>(share * workload_.period);
            const Duration took = computeFor(owed);
            owed -= took;
            computed_ += took;
            nextPeriod += workload_.period;
            sleepUntil(nextPeriod);
        }
    }

    void runRequests(unsigned client, Requester& request) {
        const unsigned clients = workload_.clients * shardCount();
        const std::chrono::duration<double> gap{workload_.rate ? 1 / *workload_.rate : 0};
        const Clock::time_point start = now();
        Clock::time_point answered = start;
        // All clients' requests are numbered in one series, which spaces them evenly.
        for (std::uint64_t number = client * shardCount() + thisShard();; number += clients) {
            const Deadline due = workload_.rate ? Deadline{start + gap * number} : answered;
            if (workload_.rate) sleepUntil(due);
            request(number);
            answered = now();
            latencies_.add(answered - due.when());
        }
    }

    const Workload& workload_;
    Latencies latencies_;
    Duration computed_{};
    Clock::time_point measuringSince_ = now();
    Scope background_;
    std::vector<Fiber<void>> fibers_;
};

} // namespace

Measurement measure(Runtime& runtime, const Workload& workload) {
    return runtime.run([&] {
        std::optional<TcpServer> server;
        if (workload.kind == Workload::Kind::Echo) server.emplace(*Address::parse("127.0.0.1:0"), answerEchoRequests);
        const Sharded<Driver> drivers{workload, server ? server->localAddress() : Address{}};

        drivers.invokeOnAll(&Driver::beginMeasuring);
        const std::clock_t chargedBefore = std::clock();
        const Utilization before = runtime.utilization();
        sleepFor(workload.duration);
        Measurement measurement{runtime.utilization() - before};
        measurement.kernelCpu = static_cast<double>(std::clock() - chargedBefore) / CLOCKS_PER_SEC /
                                measurement.window.seconds() / shardCount();
        measurement.computed = drivers.invokeOnAll(&Driver::computedShare);
        measurement.latencies = drivers.mapReduce(&Driver::latencies, Latencies{}, std::plus{});
        drivers.invokeOnAll(&Driver::rethrowFailure);
        return measurement;
    });
}

} // namespace pinwheel::cli
