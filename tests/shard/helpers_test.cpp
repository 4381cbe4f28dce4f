#include <support/shards.hpp>

#include <pinwheel/core/detail/platform/threads.hpp>

namespace pinwheel::test {
namespace {

int cpuCountOfThisThread() {
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    return CPU_COUNT(&mask);
}

TEST(Helpers, AreNotConfinedToTheirShardsCpu) {
    Runtime runtime;
    EXPECT_EQ(runtime.run(cpuCountOfThisThread), 1);
    EXPECT_EQ(runtime.run([] { return offload(cpuCountOfThisThread); }), std::ssize(runtime.plan().helperCpus));
    const std::string one = std::to_string(detail::processCpus().back());
    EXPECT_EQ(Runtime{{.helperCpus = one}}.run([] { return offload(cpuCountOfThisThread); }), 1);
}

[[gnu::noinline]] int recurse(int depth) {
    volatile int kept = depth;
    return depth < 0 ? 0 : recurse(depth + 1) + kept;
}

[[gnu::noinline]] void touchTheFarEndOfAHugeFrame() {
    std::array<volatile char, 200'000> frame;
    frame[0] = 1;
}

void onShardOneInAFiberNamedDeep(void (*function)()) {
    Runtime{{.shards = 2, .pin = false, .reactor = {.stackSize = 65536}}}.submitTo(
        1, [&] { spawn("deep", function).join(); });
}

TEST(StackOverflow, NamesTheFiberItsSizeAndTheSetting) {
    constexpr const char* report =
        "stack overflow in fiber \"deep\" on thread \"pinwheel-1\": its stack is 64 KiB; raise Config::stackSize";
    EXPECT_DEATH(onShardOneInAFiberNamedDeep([] { recurse(0); }), report);
    EXPECT_DEATH(onShardOneInAFiberNamedDeep(touchTheFarEndOfAHugeFrame), report);
}

TEST(StackOverflow, IsNotBlamedForOtherFaults) {
    const auto withOwnHandler = [] {
        (void)std::signal(SIGSEGV, [](int) { _exit(7); });
        onShardOneInAFiberNamedDeep([] {
            int* volatile wild = reinterpret_cast<int*>(64);
            *wild = 1;
        });
    };
    EXPECT_EXIT(withOwnHandler(), testing::ExitedWithCode(7), testing::Not(HasSubstr("overflow")));
}

} // namespace
} // namespace pinwheel::test
