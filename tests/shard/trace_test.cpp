// Recording a timeline. tests/programs/test_trace.py reads the JSON as a viewer would.

#include <support/shards.hpp>

#include "trace/timeline.hpp"

#include <pinwheel/shard/trace.hpp>

#include <atomic>

namespace pinwheel::test {
namespace {

using detail::Phase;
using testing::Not;
using Kind = detail::TraceEvent::Kind;

/// Events that the test gives, with a cycle for a nanosecond.
struct Timeline : testing::Test {
    void SetUp() override {
        const auto memory = std::make_shared<detail::TraceMemory>(2);
        for (int i = 0; i < 2; ++i) {
            recording.shards.push_back({.counter = CycleCounter::monotonic(),
                                        .track = std::make_shared<detail::TraceTrack>(memory),
                                        .start = 100,
                                        .end = 5100});
        }
    }
    void add(Kind kind, Cycles offset, std::uint64_t value, unsigned number = 0) {
        detail::ShardRecording& shard = recording.shards[number];
        shard.track->append(kind, shard.start + offset, value);
        shard.eventCount = shard.track->size();
        shard.droppedCount = shard.track->dropped();
    }
    void begin(Phase phase, Cycles offset) { add(Kind::PhaseBegan, offset, std::to_underlying(phase)); }
    void end(const char* name, Cycles offset) {
        add(Kind::ActivityEnded, offset, indexOf(internActivity(detail::ActivityKind::Scope, name)));
    }
    [[nodiscard]] std::vector<std::string> spans() const {
        std::vector<std::string> texts;
        for (const detail::TraceSpan& span : spansOf(recording.shards[0])) {
            const std::string idle = span.phase == Phase::Spin ? "spin" : "sleep";
            texts.push_back((span.phase == Phase::Busy ? nameOf(span.activity) : idle) + " " +
                            std::to_string(span.start.count()) + "-" + std::to_string(span.end.count()));
        }
        return texts;
    }

    detail::Recording recording;
};

TEST(TraceMemory, LetsOtherFibersRunWhileItIsTouched) {
    inFiber([] {
        bool otherHasRun = false;
        const Fiber<void> other = spawn([&] { otherHasRun = true; });
        const detail::TraceMemory memory{2000};
        EXPECT_TRUE(otherHasRun);
    });
}

TEST_F(Timeline, CutsActivitiesToTheBusyTimeAndTakesCorrections) {
    begin(Phase::Busy, 10);
    end("a", 20);
    begin(Phase::Spin, 25);
    begin(Phase::Sleep, 40);
    begin(Phase::Busy, 90);
    begin(Phase::Sleep, 90);
    begin(Phase::Busy, 95);
    end("b", 99);
    end("after the end", 6000);
    EXPECT_THAT(spans(),
                ElementsAre("a 10-20", "b 20-25", "spin 25-40", "sleep 40-95", "b 95-99", "after the end 99-5000"));
}

TEST_F(Timeline, BeginsWithWhatHeldTheShardAtTheStart) {
    recording.shards[0].firstPhase = Phase::Busy;
    recording.shards[0].firstActivity = internActivity(detail::ActivityKind::Scope, "holder");
    begin(Phase::Busy, 4000);
    end("next", 4100);
    begin(Phase::Sleep, 4100);
    EXPECT_THAT(spans(), ElementsAre("holder 0-4000", "next 4000-4100", "sleep 4100-5000"));
}

TEST_F(Timeline, EndsAtTheLastWholeSpanWhenTheMemoryIsUsedUp) {
    begin(Phase::Busy, 0);
    for (Cycles time = 1; time <= 2000; ++time) end("a", time);
    EXPECT_EQ(spans().size(), 1023U);
    EXPECT_EQ(spans().back(), "a 1022-1023");
    EXPECT_EQ(recording.shards[0].droppedCount, 2000U - 1023);
}

TEST_F(Timeline, HasOnlyTheArrowsOfWhichBothEndsWereRecorded) {
    add(Kind::FlowEnded, 5, 64, 1);
    add(Kind::FlowBegan, 10, 64);
    add(Kind::FlowEnded, 12, 64, 1);
    add(Kind::FlowBegan, 13, 65, 1);
    add(Kind::FlowEnded, 15, 65);
    add(Kind::FlowBegan, 20, 64);
    const std::vector<detail::TraceArrow> arrows = arrowsOf(recording);
    ASSERT_EQ(arrows.size(), 2U);
    EXPECT_EQ(std::tuple(arrows[0].from.time, arrows[0].to.shard, arrows[0].isReply), std::tuple(10ns, 1U, false));
    EXPECT_EQ(std::tuple(arrows[1].to.time, arrows[1].to.shard, arrows[1].isReply), std::tuple(15ns, 0U, true));
}

/// A recording is as long as was asked, however slow the machine. So this records until there is what is looked for.
std::string recordUntilItHas(const Runtime& runtime, const std::string& text) {
    std::string json;
    waitUntil([&] {
        json = recordTrace(runtime, {.duration = 20ms, .maxEvents = 4096}).value().toJson();
        return json.contains(text);
    });
    return json;
}

TEST(Traces, ShowCallsAndKeepNamesAsText) {
    Runtime runtime{unpinned(2)};
    runtime.run([&] {
        const Fiber<void> caller = spawn([] {
            const ActivityScope scope{"a \"name\"\n\xff"};
            for (;;) {
                submitTo(1, [] { computeFor(10us); });
                sleepFor(1ms);
            }
        });
        const std::string json = recordUntilItHas(runtime, R"("name":"reply")");
        EXPECT_THAT(json, HasSubstr("\"name\":\"a \\\"name\\\"\\n\ufffd\"}"));
        EXPECT_THAT(json, HasSubstr(R"("args":{"name":"shard 1"})"));
    });
}

TEST(Traces, OfAStuckShardShowWhatHoldsIt) {
    Runtime runtime{unpinned(1)};
    std::atomic<bool> isStuck = false;
    std::future<void> held = runtime.submitAsync(0, [&] {
        const ActivityScope scope{"holder"};
        isStuck = true;
        isStuck.wait(true);
    });
    waitUntil([&] { return isStuck.load(); });
    const Trace trace = recordTrace(runtime, {.duration = 1ms}).value();
    isStuck = false;
    isStuck.notify_one();
    held.get();
    EXPECT_EQ(trace.eventCount(), 0U);
    EXPECT_THAT(trace.toJson(), HasSubstr(R"("cat":"busy","name":"holder")"));
}

TEST(Traces, AreBoundedAndReportWhatWasDropped) {
    Runtime runtime{unpinned(1)};
    runtime.run([&] {
        Scope storm;
        for (int i = 0; i < 2; ++i) {
            storm.spawn([] {
                for (;;) yield();
            });
        }
        const std::string json = recordUntilItHas(runtime, "the trace is full");
        EXPECT_THAT(json, testing::StartsWith(R"({"otherData":{"events":4096,"dropped":)"));
        EXPECT_THAT(json, Not(HasSubstr(R"("dropped":0)")));
    });
}

TEST(Traces, AreOneAtATimeAndEndWithACancellation) {
    Runtime runtime{unpinned(2)};
    runtime.run([&] {
        Fiber<Result<Trace>> first = spawn([&] { return recordTrace(runtime, {.duration = 60s, .maxEvents = 1}); });
        yield();
        EXPECT_EQ(errorOf(recordTrace(runtime)), std::errc::device_or_resource_busy);
        first = {};
        EXPECT_TRUE(recordTrace(runtime, {.duration = 1ms}));
    });
}

TEST(Traces, LeaveAnIdleRuntimeAsleep) {
    Runtime runtime{unpinned(2)};
    EXPECT_TRUE(recordTrace(runtime, {.duration = 100ms}));
    EXPECT_LE(runtime.utilization().total.numWakeups, 2U * 2);
}

TEST(Traces, RefuseOptionsBeyondTheirLimits) {
    const Runtime runtime{unpinned(1)};
    EXPECT_THAT(messageOf([&] { return recordTrace(runtime, {.duration = 61s}); }), HasSubstr("at most 60s"));
    EXPECT_THAT(messageOf([&] { return recordTrace(runtime, {.duration = 0s}); }), HasSubstr("above 0"));
    EXPECT_THAT(messageOf([&] { return recordTrace(runtime, {.maxEvents = SIZE_MAX}); }), HasSubstr("maxEvents"));
}

TEST(Traces, StopWritingAtTheFirstError) {
    const Runtime runtime{unpinned(1)};
    const Trace trace = recordTrace(runtime, {.duration = 1ms}).value();
    const auto refuse = [](std::string_view) -> Result<void> { return failure(std::errc::no_space_on_device); };
    EXPECT_EQ(errorOf(trace.writeJson(refuse)), std::errc::no_space_on_device);
}

} // namespace
} // namespace pinwheel::test
