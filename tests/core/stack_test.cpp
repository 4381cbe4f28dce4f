#include <support/support.hpp>

#include <pinwheel/core/detail/host.hpp>

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>

namespace pinwheel::test {
namespace {

bool faults(const std::byte* address) {
    return syscall(SYS_clock_gettime, CLOCK_MONOTONIC, address) != 0 && errno == EFAULT;
}

const std::byte* bottomOfCurrentStack() {
    return detail::thisFiberPool->stacks().bottomOf(detail::thisScheduler->current()->stack);
}

bool currentStackIsGuarded() { return faults(bottomOfCurrentStack() - 64) && faults(bottomOfCurrentStack() - 65536); }

bool kernelHasGuardRegions() {
    constexpr int guardInstall = 102;
    constexpr std::size_t size = 65536;
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const AtExit unmap{[&] { munmap(memory, size); }};
    return madvise(memory, size, guardInstall) == 0 && faults(static_cast<std::byte*>(memory));
}

std::ptrdiff_t mappingCount() {
    std::ifstream mappings{"/proc/self/maps"};
    return std::count(std::istreambuf_iterator<char>{mappings}, {}, '\n');
}

/// Every fiber that starts has a guard. With guard regions all start, and share their mappings.
void parkMany(bool useGuardRegions) {
    const int count = sanitized ? 1000 : 100'000;
    inFiber(
        [&] {
            const std::ptrdiff_t mappingsBefore = mappingCount();
            int guarded = 0;
            std::vector<Fiber<void>> fibers;
            fibers.reserve(static_cast<std::size_t>(count));
            try {
                for (int i = 0; i < count; ++i) {
                    fibers.push_back(spawn([&] {
                        guarded += currentStackIsGuarded() ? 1 : 0;
                        (void)suspendCurrentFiber();
                    }));
                }
            } catch (const std::system_error& error) {
                EXPECT_THAT(error.what(), HasSubstr("vm.max_map_count"));
            }
            yield();
            EXPECT_EQ(guarded, std::ssize(fibers));
            if (useGuardRegions) {
                EXPECT_EQ(guarded, count);
                EXPECT_TRUE(sanitized || mappingCount() - mappingsBefore < count / 10); // a sanitizer maps for each
            }
            for (const Fiber<void>& fiber : fibers) resumeFiber(fiber.handle());
        },
        {.useGuardRegions = useGuardRegions});
}

TEST(Stacks, AreAllGuardedByGuardRegions) {
    if (!kernelHasGuardRegions()) GTEST_SKIP() << "guard regions came with Linux 6.13";
    parkMany(true);
}

TEST(Stacks, HaveAGuardOfTheSizeThatIsAskedFor) {
    constexpr std::size_t size = 1 << 20;
    const auto everyPageFaults = [] {
        for (std::size_t below = 4096; below <= size; below += 4096)
            EXPECT_TRUE(faults(bottomOfCurrentStack() - below));
    };
    inFiber([&] { spawn(everyPageFaults).join(); }, {.guardSize = size});
    EXPECT_THAT(messageOf([] { inFiber([] {}, {.guardSize = 0}); }), HasSubstr("Config::guardSize is 0"));
}

TEST(Stacks, AreAllGuardedByMprotect) { parkMany(false); }

TEST(Stacks, StayGuardedWhenGuardRegionsAreRefused) {
    std::jthread{[] {
        if (!refuseSystemCall(SYS_madvise, EINVAL, 102)) GTEST_SKIP() << "no seccomp";
        inFiber([] { EXPECT_TRUE(currentStackIsGuarded()); });
    }};
}

TEST(Stacks, StayGuardedAfterTheirMemoryWasGivenBack) {
    ManualClock clock; // so that it goes back at once
    inFiber(
        [] {
            for (int round = 0; round < 3; ++round) {
                std::vector<Fiber<bool>> fibers(300);
                for (auto& fiber : fibers) fiber = spawn(currentStackIsGuarded);
                const FiberHandle stale = fibers[200].handle();
                for (auto& fiber : fibers) EXPECT_TRUE(fiber.join());
                EXPECT_FALSE(stale.alive());
            }
        },
        {.cachedStacks = 2, .clock = &clock});
}

/// Runs `count` fibers at once, and gives an address on the stack of each, in order.
std::vector<std::byte*> stacksOfBurst(std::size_t count, bool leavesSurplus = false) {
    std::vector<Fiber<std::byte*>> fibers(count);
    for (auto& fiber : fibers) {
        fiber = spawn([=] {
            if (leavesSurplus) detail::leaveStackAsSurplus();
            return detail::thisScheduler->current()->stack.top - 1;
        });
    }
    std::vector<std::byte*> stacks;
    stacks.reserve(count);
    for (auto& fiber : fibers) stacks.push_back(fiber.join());
    std::ranges::sort(stacks);
    return stacks;
}

std::ptrdiff_t countResident(std::span<std::byte* const> addresses) {
    const auto pageSize = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    return std::ranges::count_if(addresses, [&](std::byte* address) {
        unsigned char state = 0;
        EXPECT_EQ(mincore(address - reinterpret_cast<std::uintptr_t>(address) % pageSize, 1, &state), 0);
        return (state & 1U) != 0;
    });
}

TEST(Stacks, PastTheCacheAreReusedAndGoBackAfterASecondUnused) {
    if (emulated()) GTEST_SKIP() << "the memory is the emulator's";
    inFiber(
        [] {
            const std::vector<std::byte*> stacks = stacksOfBurst(100);
            const Clock::time_point released = now(); // no timer fires until this fiber waits
            EXPECT_EQ(countResident(stacks), 100);
            EXPECT_EQ(stacksOfBurst(100), stacks);
            waitUntil([&] { return countResident(stacks) == 10; });
            EXPECT_GE(now() - released, 1s);
            EXPECT_FALSE(detail::thisTimers->wheel().hasPending());

            const std::vector<std::byte*> givenUp = stacksOfBurst(5, /*leavesSurplus=*/true);
            waitUntil([&] { return countResident(givenUp) == 0; });
        },
        {.cachedStacks = 10});
}

TEST(Stacks, InUseKeepTheirContentsAndAllKeepTheirGuardsWhenTheirNeighboursGoBack) {
    if (emulated()) GTEST_SKIP() << "the memory is the emulator's";
    inFiber(
        [] {
            Event mayEnd;
            std::vector<Fiber<bool>> keepers;
            std::vector<Fiber<std::byte*>> leavers;
            for (int i = 0; i < 200; ++i) {
                const bool keeps = i % 7 == 0 || i % 9 == 0; // so that the runs between them have many lengths
                if (keeps) {
                    keepers.push_back(spawn([&mayEnd, i] {
                        const volatile int onStack = i + 1;
                        return mayEnd.wait() && onStack == i + 1;
                    }));
                } else {
                    leavers.push_back(spawn([] { return detail::thisScheduler->current()->stack.top - 1; }));
                }
            }
            std::vector<std::byte*> left;
            left.reserve(leavers.size());
            for (auto& leaver : leavers) left.push_back(leaver.join());
            waitUntil([&] { return countResident(left) == 1; });

            std::vector<Fiber<bool>> successors(left.size());
            for (auto& successor : successors) successor = spawn(currentStackIsGuarded);
            for (auto& successor : successors) EXPECT_TRUE(successor.join());
            mayEnd.set();
            for (auto& keeper : keepers) EXPECT_TRUE(keeper.join());
        },
        {.cachedStacks = 1});
}

TEST(Stacks, PastTheCacheNeedNoTimerUnderAManualClockOrBetweenRuns) {
    if (emulated()) GTEST_SKIP() << "the memory is the emulator's";
    ManualClock clock{ManualClock::Mode::SkipWhenIdle};
    inFiber(
        [] {
            EXPECT_EQ(countResident(stacksOfBurst(100)), 11);
            EXPECT_FALSE(detail::thisTimers->wheel().hasPending());
        },
        {.cachedStacks = 10, .clock = &clock});

    Reactor reactor{{.cachedStacks = 10}};
    std::vector<std::byte*> stacks;
    reactor.run([&] { stacks = stacksOfBurst(100); });
    EXPECT_EQ(countResident(stacks), 10);
}

TEST(Stacks, AreNeverBackedByHugePages) {
    if (emulated() || access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0) GTEST_SKIP() << "no huge pages";
    inFiber([] {
        const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
        std::ifstream mappings{"/proc/self/smaps"};
        bool ours = false;
        std::string line;
        while (std::getline(mappings, line) && !(ours && line.starts_with("VmFlags"))) {
            char* dash = nullptr;
            const std::uintptr_t start = std::strtoull(line.c_str(), &dash, 16);
            if (*dash == '-') ours = start <= here && here < std::strtoull(dash + 1, nullptr, 16);
        }
        EXPECT_THAT(line, HasSubstr(" nh"));
    });
}

TEST(Stacks, ARefusedMappingIsAClearErrorAndHarmsNothing) {
    std::jthread{[] {
        inFiber([] {
            if (sanitized) GTEST_SKIP() << "the sanitizer needs mmap itself";
            if (!refuseSystemCall(SYS_mmap, ENOMEM, PROT_READ | PROT_WRITE)) GTEST_SKIP() << "no seccomp";
            std::vector<Fiber<void>> fibers;
            const auto spawnForEver = [&] {
                for (;;) fibers.push_back(spawn(waitForEver));
            };
            EXPECT_THAT(messageOf(spawnForEver), HasSubstr("cannot map fiber stacks"));
            fibers.pop_back();
            EXPECT_EQ(spawn([] { return 1; }).join(), 1);
        });
    }};
}

} // namespace
} // namespace pinwheel::test
