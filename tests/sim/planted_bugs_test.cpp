// Each program has a bug, which `explore` must find and the seed replay, and is sound without it.

#include "simulated.hpp"

#include <pinwheel/core/detail/loop/waker.hpp>
#include <pinwheel/core/file_system.hpp>

namespace pinwheel::test {
namespace {

using Program = std::function<void(Simulation&, bool hasBug)>;

void expectFoundAndReplayed(const Program& program, const std::string& symptom) {
    const std::optional<SimulationResult> bad =
        explore({.seeds = 200}, std::bind(program, std::placeholders::_1, true));
    ASSERT_TRUE(bad);
    std::cout << "found at seed " << bad->seed << '\n';
    EXPECT_THAT(bad->failure, testing::AllOf(HasSubstr(symptom), testing::Not(HasSubstr("could not be unwound"))));

    const SimulationResult replayed = simulate({.seed = bad->seed}, std::bind(program, std::placeholders::_1, true));
    EXPECT_EQ(replayed.fingerprint, bad->fingerprint);
    EXPECT_EQ(replayed.failure, bad->failure);
    expectAllPass(sanitized ? 30 : 200, std::bind(program, std::placeholders::_1, false));
}

TEST(PlantedBug, ACheckThenActRaceThatNeedsThreeShards) {
    const auto bookTheLastSeat = [](Simulation& sim, bool hasBug) {
        int seats = 1; // shard 0's
        const auto book = [&] {
            // The second buyer has other business first, so the two seldom meet.
            for (unsigned errand = 0; errand < 8 * (thisShard() - 1); ++errand) submitTo(0, [] {});
            if (!hasBug) {
                submitTo(0, [&] { seats = std::max(seats - 1, 0); });
            } else if (submitTo(0, [&] { return seats > 0; })) {
                submitTo(0, [&] { --seats; });
            }
        };
        Runtime{{.shards = 3}}.run([&] { invokeOn(std::array{1U, 2U}, book); });
        check(sim, seats == 0, "the seat was sold twice");
    };
    expectFoundAndReplayed(bookTheLastSeat, "sold twice");
}

/// Runs `work` on a host, cuts the power at some moment, and runs `audit` after the restart.
void crashAndAudit(Simulation& sim, const std::function<void()>& work, const std::function<void()>& audit) {
    bool hasCrashed = false;
    const SimulatedHost db = reactorHost(sim, "db", [&] { hasCrashed ? audit() : work(); });
    sim.sleepFor(randomDelay(sim, 50ms));
    db.crash();
    hasCrashed = true;
    db.restart();
    db.join().value();
}

TEST(PlantedBug, ALogThatAcknowledgesBeforeItSyncs) {
    const auto appendRecords = [](Simulation& sim, bool hasBug) {
        std::size_t acknowledged = 0;
        const auto append = [&] {
            replaceFile("/tmp/log", "").value();
            const File log = File::open("/tmp/log", File::Mode::ReadWrite).value();
            for (std::size_t count = 1; count <= 100; ++count) {
                log.writeAt(count - 1, "r").value();
                if (hasBug) acknowledged = count;
                log.syncData().value();
                acknowledged = count;
            }
        };
        const auto audit = [&] {
            if (acknowledged == 0) return;
            std::string records(acknowledged, '\0');
            File::open("/tmp/log")->readAt(0, records).value();
            check(sim, records == std::string(acknowledged, 'r'), "an acknowledged record is lost");
        };
        crashAndAudit(sim, append, audit);
    };
    expectFoundAndReplayed(appendRecords, "record is lost");
}

TEST(PlantedBug, ARenameWithNoDirectorySync) {
    const auto saveSettings = [](Simulation& sim, bool hasBug) {
        bool isSaved = false;
        const auto save = [&] {
            const File draft = File::open("/tmp/draft", File::Mode::Truncate).value();
            draft.writeAt(0, "settings").value();
            draft.sync().value();
            renameFile("/tmp/draft", "/tmp/settings").value();
            if (!hasBug) syncDirectory("/tmp").value();
            isSaved = true;
        };
        crashAndAudit(sim, save, [&] { check(sim, !isSaved || statFile("/tmp/settings"), "the settings are gone"); });
    };
    expectFoundAndReplayed(saveSettings, "settings are gone");
}

TEST(PlantedBug, AClientThatAssumesWholeReads) {
    const auto askOnce = [](Simulation& sim, bool hasBug) {
        Runtime{{.shards = 2}}.run([&] {
            const TcpServer server{loopback(), [](TcpStream stream) { stream.writeAll("+PONG\r\n").value(); }};
            TcpStream client = TcpStream::connect(server.localAddress()).value();
            std::string reply(7, '\0');
            if (hasBug) {
                reply.resize(client.read(reply).value());
            } else {
                reply = readUpTo(client, reply.size());
            }
            check(sim, reply == "+PONG\r\n", "the reply is cut short");
        });
    };
    expectFoundAndReplayed(askOnce, "cut short");
}

TEST(PlantedBug, ADeadlockBetweenTwoShards) {
    const auto transferBothWays = [](Simulation&, bool hasBug) {
        Runtime{{.shards = 2}}.run([&] {
            const Sharded<Mutex> accounts;
            invokeOnAll([&] {
                for (unsigned errand = 0; errand < thisShard(); ++errand) sleepFor(100us);
                const unsigned first = hasBug ? thisShard() : 0;
                accounts.invokeOn(first, [&](Mutex& one) {
                    const std::lock_guard holdOne{one};
                    accounts.invokeOn(1 - first, [](Mutex& other) { const std::lock_guard holdOther{other}; });
                });
            });
        });
    };
    expectFoundAndReplayed(transferBothWays, "waits for mutex");
}

TEST(PlantedBug, AnIdlerThatDoesNotLookAgainBeforeItSleeps) {
    class Flag final : public WaitableIdler {
    public:
        explicit Flag(bool hasBug) noexcept : hasBug_{hasBug} {}

        void raise() noexcept {
            isRaised_ = true;
            waker_.wake();
        }

        [[nodiscard]] int fd() const override { return waker_.fd(); }
        Poll poll() override {
            if (!std::exchange(isRaised_, false)) return Poll::Idle;
            seen.set();
            return Poll::Worked;
        }
        bool prepareToSleep() override {
            waker_.announceSleep();
            return hasBug_ || !isRaised_;
        }
        void woke() override { waker_.announceAwake(); }

        Event seen;

    private:
        const bool hasBug_;
        bool isRaised_ = false;
        detail::Waker waker_;
    };
    const auto raiseFromAnotherShard = [](Simulation&, bool hasBug) {
        Flag flag{hasBug};
        Runtime{{.shards = 2}}.run([&] {
            theReactor().registerIdler(flag);
            postTo(1, [&] { flag.raise(); }).value();
            flag.seen.wait().value();
        });
    };
    expectFoundAndReplayed(raiseFromAnotherShard, "deadlock");
}

} // namespace
} // namespace pinwheel::test
