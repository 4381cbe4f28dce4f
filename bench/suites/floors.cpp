// What the hardware and the kernel charge, with no runtime at all.

#include "support.hpp"

#include <boost/context/detail/fcontext.hpp>

#include <atomic>
#include <thread>
#include <vector>

namespace {

using namespace pinwheel;
using namespace boost::context::detail;

void bareSwitch(benchmark::State& state) {
    std::vector<char> stack(std::size_t{64} * 1024);
    fcontext_t other = make_fcontext(stack.data() + stack.size(), stack.size(), [](transfer_t from) {
        for (;;) from = jump_fcontext(from.fctx, nullptr);
    });
    while (state.KeepRunningBatch(2)) other = jump_fcontext(other, nullptr).fctx;
}
BENCHMARK(bareSwitch)->Name("switch/bare");

void cacheLineRoundTrip(benchmark::State& state) {
    alignas(128) std::atomic<std::uint64_t> ball = 0; // odd: with the other core
    constexpr std::uint64_t over = ~std::uint64_t{0};
    bench::onTwoCores(
        state,
        [&] {
            for (std::uint64_t sent = 1; state.KeepRunning(); sent += 2) {
                ball.store(sent, std::memory_order_release);
                while (ball.load(std::memory_order_acquire) == sent) {
                }
            }
            ball = over;
        },
        [&] {
            for (std::uint64_t seen = 0; (seen = ball.load(std::memory_order_acquire)) != over;) {
                if (seen % 2 == 1) ball.store(seen + 1, std::memory_order_release);
            }
        });
}
BENCHMARK(cacheLineRoundTrip)->Name("roundTrip/cacheLine")->UseRealTime();

} // namespace
