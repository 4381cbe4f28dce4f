// A tick task and `waitAny` know what to sleep on only because each `try...` call and `isReadable` notes, by hand,
// whether it was ready or would block. A missing note makes a task spin, or sleep for ever. These tests hold every
// source to that rule. To add a source, add a case to source_cases_core.cpp or source_cases_net.cpp.

#include "source_conformance.hpp"

namespace pinwheel::test::conformance {
namespace {

/// Lets the reactor run until `condition` holds. False if it still does not after far more time than that needs.
template <std::predicate Condition>
[[nodiscard]] bool eventually(Condition condition) {
    const Clock::time_point end = Clock::now() + 20s;
    while (!condition() && Clock::now() < end) yield();
    return condition();
}

/// Runs a task that uses a source in each tick, until the answer is not "would block". The tick after that is its last.
class Probe : detail::NonCopyable {
public:
    enum class Company : std::uint8_t { Alone, BesideABlockedSource };

    Probe(const Subject& subject, Company company) {
        schedule(ProbeTask{state_, subject.use, company});
        yield(); // for the first tick
    }
    ~Probe() { finishAtNextTick(); }

    /// The task then leaves the source alone.
    void finishAtNextTick() noexcept { state_->finishing = true; }

    [[nodiscard]] int ticks() const noexcept { return state_->ticks; }
    [[nodiscard]] Answer answer() const noexcept { return state_->answer; }
    [[nodiscard]] bool finished() const noexcept { return state_->finished; }
    [[nodiscard]] bool getsAnAnswer() const {
        return eventually([&] { return answer() != Answer::WouldBlock; });
    }

private:
    struct State {
        Event neverSet;
        int ticks = 0;
        Answer answer = Answer::WouldBlock;
        bool finishing = false;
        bool finished = false;
    };

    struct ProbeTask {
        Tick tick() {
            ++state->ticks;
            if (state->finishing) {
                state->finished = true;
                return Tick::Final;
            }
            if (company == Company::BesideABlockedSource) {
                EXPECT_FALSE(state->neverSet.tryWait());
            }
            state->answer = use();
            state->finishing = state->answer != Answer::WouldBlock;
            return Tick::WouldBlock;
        }

        std::shared_ptr<State> state;
        std::function<Answer()> use;
        Company company;
    };

    std::shared_ptr<State> state_ = std::make_shared<State>();
};

using enum Probe::Company;

void expectAsleep(const Probe& probe) {
    settle(); // spurious ticks are allowed, but must come to an end
    const int ticks = probe.ticks();
    settle();
    EXPECT_GT(ticks, 0);
    EXPECT_EQ(probe.ticks(), ticks) << "the task spins: \"would block\" was not noted";
    EXPECT_EQ(probe.answer(), Answer::WouldBlock);
}

void expectOneMoreTick(const Probe& probe) {
    ASSERT_TRUE(probe.getsAnAnswer());
    settle();
    EXPECT_TRUE(probe.finished()) << "the task sleeps: the source's answer was not noted as ready";
}

/// `waitAny` must wait for the subject's source, until `change` makes it readable.
void expectWaitAnyEndsAt(const Subject& subject, const std::function<void()>& change) {
    Event neverSet;
    std::optional<Result<std::size_t>> index;
    const Fiber<void> waiter = spawn([&] { index = waitAny({neverSet, *subject.readable}); });
    settle();
    EXPECT_FALSE(index);
    change();
    ASSERT_TRUE(eventually([&] { return index.has_value(); }));
    EXPECT_EQ(*index, 1U);
}

struct EverySource : testing::TestWithParam<Usage> {
    static void withSubject(const std::function<void(Subject&)>& body) {
        ManualClock clock;
        testClock = &clock;
        const auto makeAndRun = [&] {
            Subject subject = GetParam().make();
            body(subject);
        };
        inFiber(makeAndRun, {.clock = &clock});
        testClock = nullptr;
    }
};
struct ClosableSource : EverySource {};
struct ReadableSource : EverySource {};
struct ClosableReadableSource : EverySource {};

TEST_P(EverySource, ATaskSleepsUntilItIsReady) {
    withSubject([](Subject& subject) {
        const Probe probe{subject, Alone};
        expectAsleep(probe);
        subject.makeReady();
        EXPECT_TRUE(probe.getsAnAnswer());
        EXPECT_EQ(probe.answer(), Answer::Success);
    });
}

TEST_P(EverySource, ATaskThatFindsItReadyBesideABlockedSourceRunsAgain) {
    withSubject([](Subject& subject) {
        subject.makeReady();
        const Probe probe{subject, BesideABlockedSource};
        expectOneMoreTick(probe);
        EXPECT_EQ(probe.answer(), Answer::Success);
    });
}

TEST_P(EverySource, DestroyingItWakesATask) {
    withSubject([](Subject& subject) {
        Probe probe{subject, Alone};
        expectAsleep(probe);
        probe.finishAtNextTick();
        subject.owner.reset();
        EXPECT_TRUE(eventually([&] { return probe.finished(); }));
    });
}

TEST_P(ClosableSource, ClosingItWakesATask) {
    withSubject([](Subject& subject) {
        const Probe probe{subject, Alone};
        expectAsleep(probe);
        subject.close();
        EXPECT_TRUE(probe.getsAnAnswer());
    });
}

TEST_P(ClosableSource, ATaskThatFindsItClosedBesideABlockedSourceRunsAgainUnlessItIsASocket) {
    withSubject([](Subject& subject) {
        subject.close();
        const Probe probe{subject, BesideABlockedSource};
        if (!GetParam().closedCountsAsUnused) {
            expectOneMoreTick(probe);
            return;
        }
        settle();
        EXPECT_EQ(probe.answer(), Answer::Failure);
        EXPECT_EQ(probe.ticks(), 1);
    });
}

TEST_P(ReadableSource, WaitAnyWaitsUntilItIsReady) {
    withSubject([](Subject& subject) { expectWaitAnyEndsAt(subject, subject.makeReady); });
}

TEST_P(ClosableReadableSource, WaitAnyWaitsUntilItIsClosed) {
    withSubject([](Subject& subject) { expectWaitAnyEndsAt(subject, subject.close); });
}

[[nodiscard]] std::vector<Usage> allUsages() {
    std::vector<Usage> usages;
    addCoreSources(usages);
    addNetSources(usages);
    return usages;
}

template <std::predicate<const Usage&> Condition>
[[nodiscard]] auto usagesWhere(Condition condition) {
    std::vector<Usage> usages = allUsages();
    std::erase_if(usages, std::not_fn(condition));
    return testing::ValuesIn(usages);
}

bool isClosableAndReadable(const Usage& usage) { return usage.canClose && usage.asksIsReadable; }

constexpr testing::PrintToStringParamName byName;
INSTANTIATE_TEST_SUITE_P(Conformance, EverySource, testing::ValuesIn(allUsages()), byName);
INSTANTIATE_TEST_SUITE_P(Conformance, ClosableSource, usagesWhere(&Usage::canClose), byName);
INSTANTIATE_TEST_SUITE_P(Conformance, ReadableSource, usagesWhere(&Usage::asksIsReadable), byName);
INSTANTIATE_TEST_SUITE_P(Conformance, ClosableReadableSource, usagesWhere(isClosableAndReadable), byName);

} // namespace
} // namespace pinwheel::test::conformance
