#include "support/support.hpp"

#include <memory>
#include <string>

namespace pinwheel::test {
namespace {

Result<int> numberOrTimeout(int number) {
    if (number < 0) return failure(std::errc::timed_out);
    return number;
}

TEST(Try, GivesTheValueOrReturnsTheErrorAtOnce) {
    int stepsAfter = 0;
    const auto describe = [&](int number) -> Result<std::string> {
        const int value = PINWHEEL_TRY(numberOrTimeout(number));
        ++stepsAfter;
        return std::to_string(value);
    };
    EXPECT_EQ(describe(7), "7");
    EXPECT_EQ(describe(-1).error(), std::errc::timed_out);
    EXPECT_EQ(stepsAfter, 1);
}

TEST(Try, NestsAndEvaluatesItsArgumentOnce) {
    int calls = 0;
    const auto count = [&](int number) {
        ++calls;
        return numberOrTimeout(number);
    };
    const auto twice = [&](int number) -> Result<int> { return PINWHEEL_TRY(count(PINWHEEL_TRY(count(number)) - 1)); };
    EXPECT_EQ(twice(1), 0);
    EXPECT_EQ(calls, 2);
    EXPECT_FALSE(twice(0));
    EXPECT_FALSE(twice(-1));
    EXPECT_EQ(calls, 5);
}

TEST(Try, TakesVoidMoveOnlyValuesAndCommas) {
    const auto run = [](Result<void> first) -> Result<int> {
        PINWHEEL_TRY(first);
        const auto [one, two] = PINWHEEL_TRY(Result<std::pair<int, int>>{std::in_place, 1, 2});
        const std::unique_ptr<int> four = PINWHEEL_TRY(Result<std::unique_ptr<int>>{std::make_unique<int>(4)});
        return one + two + *four;
    };
    EXPECT_EQ(run({}), 7);
    EXPECT_EQ(run(failure(Error::Closed)).error(), Error::Closed);
}

TEST(Try, LeavesAnLvalueAsItWasAndUnwindsOnAnError) {
    const auto held = std::make_shared<int>();
    const auto run = [&]() -> Result<void> {
        Result<std::shared_ptr<int>> local = held;
        const std::shared_ptr<int> copy = PINWHEEL_TRY(local);
        EXPECT_EQ(held.use_count(), 3);
        PINWHEEL_TRY(numberOrTimeout(-1));
        return {};
    };
    EXPECT_FALSE(run());
    EXPECT_EQ(held.use_count(), 1);
}

TEST(Try, OnANestedResultGivesTheInnerOne) {
    const auto run = [](Result<Result<int>> nested) -> Result<int> { return 1 + PINWHEEL_TRY(PINWHEEL_TRY(nested)); };
    EXPECT_EQ(run(Result<Result<int>>{std::in_place, 1}), 2);
    EXPECT_EQ(run(Result<Result<int>>{std::in_place, failure(Error::Closed)}).error(), Error::Closed);
}

TEST(Flatten, GivesTheValueOrWhicheverErrorThereWas) {
    using Nested = Result<Result<int>>;
    EXPECT_EQ(flatten(Nested{std::in_place, 3}), 3);
    EXPECT_EQ(flatten(Nested{std::unexpect, Error::Stopped}).error(), Error::Stopped);
    EXPECT_EQ(flatten(Nested{std::in_place, failure(Error::Closed)}).error(), Error::Closed);
}

TEST(Flatten, TakesWhatACallWithADeadlineGives) {
    inFiber([] {
        EXPECT_EQ(flatten(offload([] { return numberOrTimeout(5); }, 1h)), 5);
        EXPECT_EQ(flatten(offload([]() -> Result<void> { return failure(Error::Closed); }, 1h)).error(), Error::Closed);
        EXPECT_EQ(
            *flatten(spawn([] { return Result<std::unique_ptr<int>>{std::make_unique<int>(6)}; }).join(1h)).value(), 6);
    });
}

} // namespace
} // namespace pinwheel::test

namespace user {

using namespace pinwheel;

template <typename T>
std::string flatten(const Result<Result<T>>&) {
    return "the user's own";
}

TEST(Flatten, YieldsToAUsersOwn) { EXPECT_EQ(flatten(Result<Result<int>>{std::in_place, 1}), "the user's own"); }

} // namespace user
