// The manual's write-ahead log, through losses of power, kills, disk errors and a full disk.

#include "soak.hpp"

#include <write_ahead_log_1.hpp>

#include <csignal>

namespace pinwheel::test {
namespace {

/// What the store may have for each key. A value is its version, and then padding that follows from that.
class Ledger {
public:
    explicit Ledger(Simulation& sim) noexcept : sim_{sim} {}

    /// Each key has one writer, which waits for each put.
    [[nodiscard]] Result<void> putNext(Store& store, const std::string& key) {
        ++lastVersion_;
        const std::uint64_t version = lastVersion_;
        possible_[key].insert(version);
        PINWHEEL_TRY(store.put(key, valueOf(version)));
        possible_[key] = {version};
        settled_.insert(key);
        ++acknowledgements;
        return {};
    }

    /// What a recovery shows has been seen, so it must be durable from then on, too.
    void audit(const Store& store) {
        for (const std::string& key : settled_) check(sim_, store.table().contains(key), "a durable key is lost");
        for (const auto& [key, value] : store.table()) {
            const std::uint64_t version = std::stoull(value);
            check(sim_, value == valueOf(version), "a value is damaged");
            check(sim_, possible_[key].contains(version), "a durable value was replaced by an older one");
            possible_[key].erase(possible_[key].begin(), possible_[key].lower_bound(version));
            settled_.insert(key);
        }
    }

    int acknowledgements = 0;

private:
    static std::string valueOf(std::uint64_t version) {
        return std::to_string(version) + ' ' + std::string(version * 37 % 400, 'x');
    }

    Simulation& sim_;
    std::uint64_t lastVersion_ = 0;
    std::map<std::string, std::set<std::uint64_t>> possible_;
    std::set<std::string> settled_;
};

/// Returns at the store's first error.
Result<void> recoverAndWrite(Simulation& sim, Ledger& ledger, int putsForEachWriter) {
    const Result<void> made = makeDirectory("/var/store");
    if (!made && made.error() != std::errc::file_exists) return made;
    Store store{"/var/store", 1000};
    PINWHEEL_TRY(store.open());
    ledger.audit(store);

    Scope writers;
    for (const std::string writer : {"a", "b", "c"}) {
        writers.spawn([&, writer]() -> Result<void> {
            for (int i = 0; i < putsForEachWriter; ++i)
                PINWHEEL_TRY(ledger.putNext(store, writer + std::to_string(sim.random(3))));
            return {};
        });
    }
    return writers.join();
}

SimulatedFaults randomDiskFaults(Simulation& sim) {
    SimulatedFaults faults{.diskErrors = std::array{0.0, 0.01, 0.05}[sim.random(3)]};
    if (oneIn(sim, 4)) faults.diskSize = 2000 + sim.random(10'000);
    return faults;
}

TEST(SoakOfWriteAheadLog, LosesNothingThatItHasAcknowledged) {
    const CapturedLog compactionsThatFail;
    int acknowledgements = 0;
    const std::uint64_t seeds = seedsToSoak(sanitized ? 40 : 150);
    expectAllPass(seeds, [&](Simulation& sim) {
        Ledger ledger{sim};
        Result<void> outcome;
        const SimulatedHost db = reactorHost(sim, "db", [&] { outcome = recoverAndWrite(sim, ledger, 8); });
        for (int life = 0; life < 5; ++life) {
            sim.setFaults(randomDiskFaults(sim));
            db.restart();
            (void)db.join(randomDelay(sim, 200ms));
            if (oneIn(sim, 3)) {
                db.signal(SIGKILL);
            } else {
                db.crash();
            }
        }
        sim.setFaults({});
        db.restart();
        db.join().value();
        check(sim, outcome.has_value(), "the store does not recover on a sound disk");
        db.crash();
        db.restart();
        db.join().value();
        acknowledgements += ledger.acknowledgements;
    });
    EXPECT_GT(acknowledgements, 50 * seeds);
}

} // namespace
} // namespace pinwheel::test
