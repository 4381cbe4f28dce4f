// Planted faults, inside fibers. A sanitizer that had lost track of the stacks would miss them, or report others.

#include <support/shards.hpp>

#include <atomic>
#include <thread>

namespace pinwheel::test {
namespace {

#ifdef PINWHEEL_ASAN

TEST(Sanitizer, ReportsAUseAfterFreeAcrossASwitch) {
    const auto planted = [] {
        auto owner = std::make_unique<int>();
        Fiber<int> reader = spawn([value = static_cast<volatile int*>(owner.get())] {
            yield();
            return +*value;
        });
        yield();
        owner.reset();
        reader.join();
    };
    EXPECT_DEATH(inFiber(planted), "heap-use-after-free");
}

TEST(Sanitizer, ReportsAnOverflowOnARecycledStack) {
    const auto planted = [] {
        spawn(yield).join();
        spawn([] {
            std::array<volatile char, 8> small{};
            const volatile std::size_t past = small.size();
            yield();
            *(small.data() + past) = 1;
        }).join();
    };
    EXPECT_DEATH(inFiber(planted), "stack-buffer-overflow");
}

#endif
#ifdef PINWHEEL_TSAN

TEST(Sanitizer, ReportsARaceBetweenFibersOfTwoShards) {
    const auto planted = [] {
        long shared = 0;
        std::atomic<unsigned> turn = 0; // relaxed, so it orders nothing
        const auto waitFor = [&](unsigned wanted) {
            while (turn.load(std::memory_order_relaxed) < wanted) std::this_thread::yield();
        };
        invokeOnAll([&] {
            yield();
            turn.fetch_add(1, std::memory_order_relaxed);
            waitFor(2 + thisShard());
            ++shared;
            turn.fetch_add(1, std::memory_order_relaxed);
            waitFor(4);
        });
    };
    EXPECT_DEATH((onShards(2, planted), std::abort()), "ThreadSanitizer: data race");
}

#endif

} // namespace
} // namespace pinwheel::test
