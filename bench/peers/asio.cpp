// Asio doing the work of suites/fibers.cpp and suites/shards.cpp, with each context told that one thread runs it.

#include "../suites/support.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <deque>

namespace {

namespace asio = boost::asio;
namespace bench = pinwheel::bench;

/// Cancelled waits still have to be completed, which takes a system call for each `batch` of them.
void asioArmAndCancel(benchmark::State& state, int hint, int batch) {
    asio::io_context context{hint};
    // The timer's own type of executor, which avoids a type-erased one.
    using SteadyTimer = asio::steady_timer::rebind_executor<asio::io_context::executor_type>::other;
    bench::Timeouts timeouts;
    const auto arm = [&](SteadyTimer& timer) {
        timer.expires_after(timeouts.next());
        timer.async_wait([](const boost::system::error_code&) {});
    };
    std::deque<SteadyTimer> pending;
    for (auto i = state.range(0); i > 0; --i) arm(pending.emplace_back(context));
    SteadyTimer timer{context};
    while (state.KeepRunningBatch(batch)) {
        for (int i = 0; i < batch; ++i) {
            arm(timer);
            timer.cancel();
        }
        context.poll();
    }
}
BENCHMARK_CAPTURE(asioArmAndCancel, plain, 1, 1)->Name("timer/asio")->Arg(100'000);
BENCHMARK_CAPTURE(asioArmAndCancel, tuned, BOOST_ASIO_CONCURRENCY_HINT_UNSAFE, 64)
    ->Name("timer/asioTuned")
    ->Arg(100'000);

struct AsioPair {
    asio::io_context here{1};
    asio::io_context there{1};
    long callers = 0;

    void call(long left) {
        if (left == 0) {
            --callers;
            if (callers == 0) here.stop();
            return;
        }
        asio::post(there, [this, left] { asio::post(here, [this, answer = left - 1] { call(answer); }); });
    }
};

void asioInFlight(benchmark::State& state) {
    AsioPair pair;
    const std::array busy{asio::make_work_guard(pair.here), asio::make_work_guard(pair.there)};
    bench::onTwoCores(
        state,
        [&] {
            while (state.KeepRunningBatch(bench::callsInFlight * bench::callsEach)) {
                for (; pair.callers < bench::callsInFlight; ++pair.callers) pair.call(bench::callsEach);
                pair.here.run();
                pair.here.restart();
            }
            pair.there.stop();
        },
        [&] { pair.there.run(); });
}
BENCHMARK(asioInFlight)->Name("inFlight/asio")->UseRealTime();

} // namespace
