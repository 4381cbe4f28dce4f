// What the hardware and the kernel charge, with no runtime at all.

#include "support.hpp"

#include <boost/context/detail/fcontext.hpp>

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

namespace {

using namespace pinwheel;

void bareSwitch(benchmark::State& state) {
    using namespace boost::context::detail;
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
            for (;;) {
                const std::uint64_t seen = ball.load(std::memory_order_acquire);
                if (seen == over) return;
                if (seen % 2 == 1) ball.store(seen + 1, std::memory_order_release);
            }
        });
}
BENCHMARK(cacheLineRoundTrip)->Name("roundTrip/cacheLine")->UseRealTime();

class BareSleeper {
public:
    BareSleeper() {
        epoll_event event{.events = EPOLLIN | EPOLLET};
        epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, eventFd_.get(), &event);
    }
    void wake() const noexcept { eventfd_write(eventFd_.get(), 1); }
    void sleep(const timespec* limit = nullptr) const noexcept {
        epoll_event event{};
        if (limit != nullptr) {
            syscall(SYS_epoll_pwait2, epoll_.get(), &event, 1, limit, nullptr, 0);
        } else {
            epoll_wait(epoll_.get(), &event, 1, -1);
        }
    }

private:
    pinwheel::detail::Descriptor epoll_{epoll_create1(0)};
    pinwheel::detail::Descriptor eventFd_{eventfd(0, 0)};
};

void bareWakeUp(benchmark::State& state) {
    const std::array<BareSleeper, 2> sleepers;
    std::atomic<bool> over = false;
    bench::onTwoCores(
        state,
        [&] {
            while (state.KeepRunning()) {
                sleepers[1].wake();
                sleepers[0].sleep();
            }
            over = true;
            sleepers[1].wake();
        },
        [&] {
            for (;;) {
                sleepers[1].sleep();
                if (over) return;
                sleepers[0].wake();
            }
        });
}
BENCHMARK(bareWakeUp)->Name("wake/bare")->UseRealTime();

void bareLateness(benchmark::State& state) {
    const BareSleeper sleeper;
    prctl(PR_SET_TIMERSLACK, 1UL);
    bench::measureLateness(state, [&](Duration length) {
        const timespec limit{0, length.count()};
        sleeper.sleep(&limit);
    });
    prctl(PR_SET_TIMERSLACK, 0UL); // the default
}
BENCHMARK(bareLateness)->Name("lateness/bare")->UseRealTime();

} // namespace
