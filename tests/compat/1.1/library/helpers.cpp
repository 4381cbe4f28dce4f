// Results, and the small parts of core that have headers of their own.

#include <pinwheel/core.hpp>
#include <pinwheel/core/call_once.hpp>
#include <pinwheel/core/helper_cpus.hpp>
#include <pinwheel/core/suspension.hpp>
#include <pinwheel/core/wall_clock.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;
using namespace std::chrono_literals;

TEST(Results, TryAndFlatten) {
    const auto twice = [](Result<Result<int>> nested) -> Result<int> { return 2 * PINWHEEL_TRY(flatten(nested)); };
    EXPECT_TRUE(twice(Result<int>{2}).value() == 4);
    EXPECT_TRUE(twice(failure(Error::Lagged)).error() == Error::Lagged);
}

TEST(Results, NumbersAndStandardCodesOfTheErrors) {
    const auto holds = [](std::error_code code, int number, std::errc standard) {
        return code.value() == number && code == standard;
    };
    EXPECT_TRUE(holds(Error::NulInPath, 10, std::errc::invalid_argument));
    EXPECT_TRUE(holds(Error::Misaligned, 11, std::errc::invalid_argument));
    EXPECT_TRUE(holds(Error::NoDirectIo, 12, std::errc::invalid_argument));
    EXPECT_TRUE(holds(Error::FileLocked, 13, std::errc::operation_would_block));
    EXPECT_TRUE(holds(Error::BuiltWithoutUring, 14, std::errc::function_not_supported));
    EXPECT_TRUE(holds(Error::ThreadLimit, 15, std::errc::resource_unavailable_try_again));
    EXPECT_TRUE(std::error_code{Error::Lagged}.value() == 16);
}

TEST(Helpers, CallOnce) {
    OnceFlag flag;
    int calls = 0;
    callOnce(flag, [&] { ++calls; });
    callOnce(flag, [&] { ++calls; }, 1min).value();
    EXPECT_TRUE(calls == 1);
}

TEST(Helpers, WithHelperCpus) {
    Reactor{}.run([] { EXPECT_TRUE(withHelperCpus([] { return 7; }) == 7); });
}

TEST(Helpers, Suspension) {
    Reactor{}.run([] {
        Suspension suspension;
        ResumeToken token;
        token = suspension.token();
        EXPECT_TRUE(token.resume());
        suspension.wait(1min).value();
    });
}

TEST(Helpers, WallClock) { EXPECT_TRUE(wallClockNow() > std::chrono::system_clock::time_point{}); }
