#include "support/support.hpp"

#include <pinwheel/core/detail/host.hpp>

namespace pinwheel::test {
namespace {

using detail::CancelRequest;
using detail::OperationEnd;

/// The other side lets go ten seconds after the start, whether or not it was asked to cancel.
struct SlowOperation {
    explicit SlowOperation(CancelRequest itsAnswer) : answer{itsAnswer} { otherSide.arm(10s); }

    Result<void> waitForEnd(Deadline deadline) { return released.wait(deadline); }
    CancelRequest requestCancel() noexcept {
        ++cancelRequests;
        return answer;
    }

    CancelRequest answer;
    int cancelRequests = 0;
    Event released;
    Alarm otherSide{[this] { released.set(); }};
};

TEST(Operation, ThatEndsInTimeIsNotAskedToCancel) {
    inSimulatedTime([] {
        SlowOperation operation{CancelRequest::Pending};
        EXPECT_EQ(detail::awaitOperation(operation, 20s), OperationEnd::Ended);
        EXPECT_EQ(operation.cancelRequests, 0);
    });
}

TEST(Operation, StaysPastItsDeadlineUntilTheOtherSideLetsGo) {
    inSimulatedTime([] {
        const Clock::time_point start = now();
        SlowOperation operation{CancelRequest::Pending};
        EXPECT_EQ(detail::awaitOperation(operation, 1s), OperationEnd::Ended);
        EXPECT_EQ(operation.cancelRequests, 1);
        EXPECT_EQ(now() - start, 10s);
    });
}

TEST(Operation, ThatIsWithdrawnReturnsAtItsDeadline) {
    inSimulatedTime([] {
        const Clock::time_point start = now();
        SlowOperation operation{CancelRequest::Withdrawn};
        EXPECT_EQ(detail::awaitOperation(operation, 1s), OperationEnd::Withdrawn);
        EXPECT_EQ(now() - start, 1s);
    });
}

TEST(Operation, StaysThroughACancellationAndLeavesItStanding) {
    inSimulatedTime([] {
        SlowOperation operation{CancelRequest::Pending};
        Fiber<bool> waiter = spawn([&] {
            detail::awaitOperation(operation, {});
            return operation.released.tryWait() && isCancelled();
        });
        sleepFor(1s);
        waiter.cancel();
        EXPECT_TRUE(waiter.join());
        EXPECT_EQ(operation.cancelRequests, 1);
    });
}

TEST(StopPolicy, ExemptsOnlyTheOrdinaryFibersThatCleanUpStarts) {
    std::vector<bool> cancelled;
    inSimulatedTime([&] {
        shutdown();
        const auto record = [&] { cancelled.push_back(isCancelled()); };
        detail::startFiber(record);
        const CancelShield cleanUp;
        detail::startFiber(record);
        detail::startFiber(record, {.stopRole = detail::StopRole::Service});
        detail::startFiber(record, {.stopRole = detail::StopRole::Delegated});
        sleepFor(1s);
    });
    EXPECT_THAT(cancelled, testing::ElementsAre(true, false, true, false));
}

} // namespace
} // namespace pinwheel::test
