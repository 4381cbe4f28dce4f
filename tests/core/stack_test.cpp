#include <support/support.hpp>

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>
#include <thread>

namespace pinwheel::test {
namespace {

bool currentStackIsGuarded() {
    const detail::Scheduler& scheduler = *detail::thisScheduler;
    const std::byte* guard = scheduler.stacks().guardOf(scheduler.current()->stack).data();
    return syscall(SYS_clock_gettime, CLOCK_MONOTONIC, guard) != 0 && errno == EFAULT;
}

/// Either all fibers start, or the refusal names the remedy. The last has a guard in both cases.
void parkMany(bool useGuardRegions) {
    const int count = sanitized ? 1000 : 100'000;
    inFiber(
        [&] {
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
            for (const Fiber<void>& fiber : fibers) resumeFiber(fiber.handle());
        },
        {.useGuardRegions = useGuardRegions});
}

TEST(Stacks, AreAllGuardedByGuardRegions) { parkMany(true); }

TEST(Stacks, AreAllGuardedByMprotect) { parkMany(false); }

TEST(Stacks, StayGuardedWhenGuardRegionsAreRefused) {
    std::jthread{[] {
        if (!refuseSystemCall(SYS_madvise, EINVAL, 102)) GTEST_SKIP() << "no seccomp";
        inFiber([] { EXPECT_TRUE(currentStackIsGuarded()); });
    }};
}

TEST(Stacks, StayGuardedAfterTheirMemoryWasGivenBack) {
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
        {.cachedStacks = 2});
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
