// Only one simulated thread runs at a time, so a scenario may keep its books in plain variables.

#include "soak.hpp"

#include <map>

namespace pinwheel::test {
namespace {

INSTANTIATE_TEST_SUITE_P(, Soak, testing::Values(2U, 16U, 64U), testing::PrintToStringParamName());

/// Counts how many objects of its kind are alive.
class Counted {
public:
    explicit Counted(int& count) noexcept : count_{&count} { ++count; }
    Counted(Counted&& other) noexcept : count_{std::exchange(other.count_, nullptr)} {}
    ~Counted() {
        if (count_ != nullptr) --*count_;
    }

private:
    int* count_;
};

// ---- Calls

/// Posts and calls from one shard to another, in one group, start in the order sent.
class OrderChecker {
public:
    explicit OrderChecker(Simulation& sim) noexcept : sim_{sim} {}

    /// Gives what the message must call first. It must be sent with no wait in between.
    [[nodiscard]] auto stamp(unsigned to) {
        Lane& lane = lanes_[{thisShard(), to, currentGroup().name()}];
        ++lane.sent;
        return [this, &lane, to, number = lane.sent, group = currentGroup()] {
            ++lane.started;
            check(sim_, number == lane.started, "a message overtook another");
            check(sim_, thisShard() == to && currentGroup() == group, "a message ran in the wrong place");
        };
    }

    [[nodiscard]] bool allStarted() const {
        return std::ranges::all_of(lanes_, [](const auto& each) { return each.second.sent == each.second.started; });
    }

private:
    struct Lane {
        int sent = 0;
        int started = 0;
    };

    Simulation& sim_;
    std::map<std::tuple<unsigned, unsigned, std::string_view>, Lane> lanes_;
};

void sendSomething(Simulation& sim, OrderChecker& order, int depth) {
    // Half go to the first two shards, so that their rings fill.
    const unsigned to = oneIn(sim, 2) ? randomShard(sim) : static_cast<unsigned>(sim.random(2));
    const auto begin = order.stamp(to);
    if (oneIn(sim, 2)) {
        postTo(to, begin).value();
        return;
    }
    const std::uint64_t token = sim.random(5);
    const auto serve = [&] {
        begin();
        dawdle(sim);
        if (depth > 0) sendSomething(sim, order, depth - 1);
        if (token == 0) throw std::range_error{"as planned"};
        return token;
    };
    try {
        check(sim, submitTo(to, serve) == token, "a call got another's result");
    } catch (const std::range_error&) {
        check(sim, token == 0, "a call got another's exception");
    }
}

TEST_P(Soak, Calls) {
    soak([](Simulation& sim, unsigned shards) {
        OrderChecker order{sim};
        Runtime runtime{randomRuntime(sim, shards)};
        runtime.run([&] {
            runWorkers(sim, 8, [&] {
                for (int i = 0; i < 6; ++i) sendSomething(sim, order, 2);
            });
            const std::vector<unsigned> numbers = invokeOnAll(thisShard);
            check(sim, numbers.size() == shards && std::ranges::is_sorted(numbers), "invokeOnAll missed a shard");
        });
        runtime.stop();
        check(sim, order.allStarted(), "a post was lost");
    });
}

// ---- Cancellation

/// A chain of calls, any link of which may be cancelled. Gives true if the far end finished.
bool callDownAChain(Simulation& sim, int& alive, int depth) {
    const Counted link{alive};
    dawdle(sim);
    if (depth == 0) {
        if (oneIn(sim, 4)) offload([&] { sim.sleepFor(randomDelay(sim, 1ms)); });
        return true;
    }

    int aliveBelow = 0;
    bool hasReturned = false;
    const AtExit audit{[&] { check(sim, aliveBelow == 0, "a call outlived its caller's wait"); }};
    const auto next = [&] {
        const bool finished = callDownAChain(sim, aliveBelow, depth - 1);
        hasReturned = true;
        return finished;
    };
    const Deadline deadline = randomDelay(sim, 4ms);
    Result<bool> result;
    switch (sim.random(4)) {
    case 0: result = submitTo(randomShard(sim), next, deadline); break;
    case 1: result = withTimeout(deadline, [&] { return submitTo(randomShard(sim), next); }); break;
    case 2: result = theRuntime().submitTo(randomShard(sim), next, deadline); break;
    default: result = runIn(randomGroup(sim), [&] { return submitTo(randomShard(sim), next); }); break;
    }
    check(sim, result.has_value() == hasReturned, "a completed call lost to its deadline");
    check(sim, result || (result.error() == std::errc::timed_out && now() >= deadline.when()), "a timeout came early");
    return result.value_or(false);
}

TEST_P(Soak, Cancellation) {
    soak([](Simulation& sim, unsigned shards) {
        int alive = 0;
        Runtime runtime{randomRuntime(sim, shards)};
        const auto cancelChains = [&] {
            for (int i = 0; i < 3; ++i) {
                const Fiber<void> doomed = spawn([&] {
                    callDownAChain(sim, alive, 3);
                    invokeOn(std::array{randomShard(sim), randomShard(sim)}, waitForEver);
                });
                sleepFor(randomDelay(sim, 4ms));
            }
        };
        const SimulatedThread outsider = sim.thread([&] {
            const Result<void> ended = runtime.submitTo(shards - 1, cancelChains, randomDelay(sim, 8ms));
            check(sim, ended || ended.error() == std::errc::timed_out, "an outside call failed");
        });
        runtime.run([&] { runWorkers(sim, 4, cancelChains); });
        outsider.join().value();
        check(sim, alive == 0, "a cancelled fiber lives on");
    });
}

// ---- The stop

struct StopBooks {
    int alive = 0;
    int postsAccepted = 0;
    int postsRun = 0;
    int cleanUpsOwed = 0;
};

void workUntilStopped(Simulation& sim, StopBooks& books) {
    ++books.cleanUpsOwed;
    const AtExit cleanUp{[&] {
        const CancelShield shield;
        submitTo(randomShard(sim), [&] {
            spawn([&] { dawdle(sim); }).join();
            submitTo(randomShard(sim), [&] { --books.cleanUpsOwed; });
        });
        postTo(randomShard(sim), [&] { ++books.postsRun; }).value();
        ++books.postsAccepted;
    }};
    for (;;) {
        ForeignPtr<Counted> object = submitTo(randomShard(sim), [&] { return makeForeign<Counted>(books.alive); });
        const Result<void> posted =
            postTo(randomShard(sim), [&books, object = std::move(object)] { ++books.postsRun; });
        if (posted) ++books.postsAccepted;
        dawdle(sim);
        yield();
    }
}

TEST_P(Soak, Stop) {
    soak([](Simulation& sim, unsigned shards) {
        StopBooks books;
        Runtime runtime{randomRuntime(sim, shards)};
        const SimulatedThread poster = sim.thread([&] {
            const auto post = [&] {
                return runtime.postTo(static_cast<unsigned>(sim.random(shards)), [&] { ++books.postsRun; });
            };
            while (runIn(randomGroup(sim), post)) {
                ++books.postsAccepted;
                sim.sleepFor(randomDelay(sim, 1ms));
            }
        });
        const SimulatedThread stopper = sim.thread([&] {
            sim.sleepFor(randomDelay(sim, 5ms));
            if (oneIn(sim, 2)) {
                runtime.stop();
            } else {
                runtime.postTo(static_cast<unsigned>(sim.random(shards)), [] { shutdown(); }).value();
            }
        });

        const std::error_code end =
            codeOf([&] { runtime.run([&] { runWorkers(sim, 6, [&] { workUntilStopped(sim, books); }); }); });
        check(sim, end == Error::Stopped || end == std::errc::operation_canceled, "the run ended otherwise");
        runtime.wait();
        poster.join().value();
        check(sim, books.postsRun == books.postsAccepted, "an accepted post did not run");
        check(sim, books.cleanUpsOwed == 0, "a clean-up was cut short");
        check(sim, books.alive == 0, "a ForeignPtr's object was leaked");
    });
}

// ---- Sharded<T>

struct ShardedBooks {
    Simulation& sim;
    unsigned failingShard;
    int alive = 0;
    int stopped = 0;
    int built = 0;
    int postsOwed = 0;
};

class Part {
public:
    explicit Part(ShardedBooks* books) : books_{*books} {
        dawdle(books_.sim);
        if (home_ == books_.failingShard) throw std::range_error{"as planned"};
        ++books_.built;
    }

    ~Part() {
        check(books_.sim, thisShard() == home_, "an instance ended on another shard");
        check(books_.sim, books_.stopped == books_.built, "an instance ended before every stop had returned");
    }

    void stop() {
        if (oneIn(books_.sim, 4)) {
            dawdle(books_.sim);
            submitTo(randomShard(books_.sim), [this] { dawdle(books_.sim); });
        }
        check(books_.sim, loans == 0, "a ForeignPtr that was dropped before the end came home after the stop");
        hasStopped = true;
        ++books_.stopped;
    }

    bool hasStopped = false;
    int loans = 0;

private:
    ShardedBooks& books_;
    const unsigned home_ = thisShard();
    const Counted counted_{books_.alive};
};

/// Refers to the Part of its home shard, so it must be destroyed first.
struct Loan {
    explicit Loan(Part* lender) noexcept : part{*lender} { ++part.loans; }
    ~Loan() { --part.loans; }

    Part& part;
};

void useSharded(Simulation& sim, ShardedBooks& books) {
    const Sharded<Part> parts{&books};
    const int count = parts.mapReduce([](Part&) { return 1; }, 0, std::plus{});
    check(sim, count == static_cast<int>(shardCount()), "mapReduce missed an instance");
    std::vector<ForeignPtr<Loan>> loans;
    for (std::uint64_t left = sim.random(12); left != 0; --left) {
        loans.push_back(parts.invokeOn(0, [](Part& part) { return makeForeign<Loan>(&part); }));
    }
    for (int i = 0; i < 12; ++i) {
        const auto arrive = [&](Part& part) {
            check(sim, !part.hasStopped, "a post that was sent before the end came after the stop");
            --books.postsOwed;
        };
        const Result<void> posted = runIn(randomGroup(sim), [&] { return parts.postTo(randomShard(sim) / 8, arrive); });
        if (posted) ++books.postsOwed;
    }
    runIn(randomGroup(sim), [&] { loans.clear(); });
}

TEST_P(Soak, Sharded) {
    soak([](Simulation& sim, unsigned shards) {
        ShardedBooks books{.sim = sim, .failingShard = static_cast<unsigned>(sim.random(5 * shards))};
        Runtime runtime{randomRuntime(sim, shards)};
        const SimulatedThread stopper = sim.thread([&] {
            sim.sleepFor(randomDelay(sim, 1ms * shards));
            if (oneIn(sim, 3)) runtime.requestStop();
        });
        const Deadline deadline = oneIn(sim, 3) ? Deadline{randomDelay(sim, 1ms * shards)} : Deadline{};
        try {
            (void)runtime.submitTo(
                shards - 1, [&] { runIn(randomGroup(sim), [&] { useSharded(sim, books); }); }, deadline);
        } catch (const std::range_error&) {
            check(sim, books.failingShard < shards, "a constructor's exception came from nowhere");
        } catch (const std::system_error& error) {
            check(sim, error.code() == Error::Stopped || error.code() == std::errc::operation_canceled, error.what());
        }
        check(sim, books.alive == 0 && books.stopped == books.built, "an instance was not ended");
        check(sim, books.postsOwed == 0, "a post that was sent before the end was dropped");
    });
}

} // namespace
} // namespace pinwheel::test
