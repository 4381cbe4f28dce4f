#pragma once

/// @file
/// Deterministic simulation: `simulate` and `explore`. Link to `pinwheel::sim`.

#include <pinwheel/net.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace pinwheel {

namespace detail::sim {
class EndNotice;
class Run;
struct Host;
} // namespace detail::sim

/// What goes wrong in a simulation, on every host. By default nothing does. A chance is from 0 to 1. A plain value.
///
///     sim.setFaults({.connectionResets = 0.01, .diskErrors = 0.001});
struct SimulatedFaults {
    /// The chance that a TCP segment with data resets its connection, at both ends.
    double connectionResets = 0;
    /// The chance that a datagram is lost.
    double lostDatagrams = 0;
    /// The chance that a datagram arrives twice.
    double duplicatedDatagrams = 0;
    /// The chance that a call that goes to the disk fails with `std::errc::io_error`. A write that fails may have been
    /// done in part, and a sync that fails loses some of what it was to save.
    double diskErrors = 0;
    /// What each host's files may take together, in bytes. Past it, a write gives `std::errc::no_space_on_device`.
    std::optional<std::uint64_t> diskSize = {};
};

/// The settings of one simulated run. A plain value.
struct SimulationOptions {
    /// Chooses all that varies: which thread runs, for how long, and each delay and fault.
    std::uint64_t seed = 1;
    /// The faults that the run starts with.
    SimulatedFaults faults = {};
    /// A run that takes more steps fails. A step is a system call or a reading of the clock, and takes a microsecond or
    /// two of simulated time. Simulated time ends only after 200 years.
    std::uint64_t maxSteps = 20'000'000;
    /// How many shards a runtime gets if it does not say. One that asks for more CPUs gets them.
    unsigned cpus = 4;
    /// The longest that a packet takes from one host to another, up to an hour. Most seeds stay well below it.
    Duration maxNetworkDelay = std::chrono::milliseconds{2};
    /// The longest that a call on a disk takes, likewise.
    Duration maxDiskDelay = std::chrono::milliseconds{5};
    /// A run fails if a thread blocks for real, or computes with no switch, for this long in real time.
    Duration stuckAfter = std::chrono::seconds{5};
    /// Writes each switch of threads, and each call on a socket or a disk, to stderr. The run is the same either way.
    bool logEvents = false;
};

/// How a simulated run went. A plain value.
struct SimulationResult {
    /// The seed, which replays the run.
    std::uint64_t seed = 0;
    /// A hash of every choice made. Two runs of one seed differ in it only if something that is not simulated steers
    /// them.
    std::uint64_t fingerprint = 0;
    /// The simulated time, up to the failure or the body's end.
    Duration elapsed{};
    /// Empty if the run passed. Otherwise what happened, and how to replay it.
    std::string failure = {};
    /// How many steps the run took until then, as `SimulationOptions::maxSteps` counts them.
    std::uint64_t steps = 0;
};

/// A simulated machine, with its own addresses, disk, signals and scheduling groups.
///
/// A copyable handle, valid until its run ends. Any thread of the simulation may make any call. A call that waits parks
/// a fiber, and blocks any other caller.
///
///     SimulatedHost db = sim.host("db", serveDatabase);
///     sim.sleepFor(1s);
///     db.crash();
///     db.restart();
class SimulatedHost {
public:
    /// @cond
    explicit SimulatedHost(detail::sim::Host& host) noexcept : host_{&host} {}
    /// @endcond

    /// What `resolve` and `TcpStream::connect` know it by. Never waits.
    [[nodiscard]] const std::string& name() const noexcept;
    /// Its IPv4 address, with that port. Never waits.
    [[nodiscard]] Address address(std::uint16_t port) const noexcept;
    /// Whether its `main` has neither returned nor been killed. Never waits.
    [[nodiscard]] bool running() const noexcept;

    /// Cuts the power. Each sector and directory entry that was not synced is old or new, and peers hear nothing. The
    /// host's reactors are then stopped, so that its stacks unwind, but all its calls on files and sockets fail. Waits
    /// until it has unwound.
    void crash() const;
    /// Runs its `main` again, on the same disk. A host that is still running is crashed first. Waits until the last
    /// `main` has unwound.
    void restart() const;
    /// Sends a signal, which a `Signals` on the host receives. Otherwise it does what it would by default: SIGKILL and
    /// SIGTERM end the process, whose sockets are closed and whose unsynced data is kept, and SIGSTOP pauses it until
    /// SIGCONT. Throws `std::invalid_argument` if there is no such signal. Never waits.
    void signal(int number) const;
    /// Returns once its `main` has returned, or has been killed and has unwound. Waits.
    Result<void> join(Deadline deadline = {}) const;

    /// Whether both are the same host.
    bool operator==(const SimulatedHost&) const = default;

private:
    friend class Simulation;

    detail::sim::Host* host_;
};

/// An ordinary thread in a simulation, in place of a `std::jthread`. `Simulation::thread` starts one.
class [[nodiscard]] SimulatedThread {
public:
    /// @cond
    explicit SimulatedThread(std::shared_ptr<detail::sim::EndNotice> ended) noexcept : ended_{std::move(ended)} {}
    /// @endcond

    /// Leaves the other with no thread.
    SimulatedThread(SimulatedThread&&) noexcept = default;
    /// Joins. Waits, and cannot be cancelled.
    ~SimulatedThread();

    /// Returns once the thread's function has. Parks a fiber, and blocks any other caller; any thread of the
    /// simulation.
    Result<void> join(Deadline deadline = {}) const;

private:
    std::shared_ptr<detail::sim::EndNotice> ended_;
};

/// A run, as its body sees it. Any thread of the simulation may make any call. Unless a call says otherwise, it never
/// waits.
class Simulation {
public:
    /// @cond
    explicit Simulation(detail::sim::Run& run) noexcept : run_{run} {}
    Simulation(const Simulation&) = delete;
    Simulation& operator=(const Simulation&) = delete;
    /// @endcond

    /// Adds a machine, and starts `main` on it. An exception from `main` fails the run, unless the host has been
    /// killed. Throws `std::invalid_argument` if the name is taken, or is not made of letters, digits, `-`, `_` and
    /// `.`.
    ///
    /// A host that outlasts the body is crashed once the body's local variables are gone. So let `main` own what its
    /// clean-up uses, or crash the host before the body ends.
    SimulatedHost host(const std::string& name, std::function<void()> main);
    /// The machine that the body runs on, whose name is "body". To crash it or kill it fails the run.
    [[nodiscard]] SimulatedHost bodyHost() const noexcept;
    /// Runs `function` on a new thread of the caller's host. An exception from it fails the run.
    SimulatedThread thread(std::move_only_function<void()> function);

    /// Lets nothing pass between the two hosts. TCP keeps trying, and times out as on Linux. Throws
    /// `std::invalid_argument` if both are the same.
    void partition(SimulatedHost one, SimulatedHost other);
    /// Ends one partition.
    void heal(SimulatedHost one, SimulatedHost other) noexcept;
    /// Ends every partition.
    void heal() noexcept;
    /// Replaces the faults. Throws `std::invalid_argument` for a chance that is out of range.
    void setFaults(const SimulatedFaults& faults);

    /// Returns after that much simulated time. Parks a fiber, and blocks any other caller.
    template <typename Rep, typename Period>
    void sleepFor(std::chrono::duration<Rep, Period> duration) {
        sleepUntil(duration);
    }
    /// As `sleepFor`, until a moment.
    void sleepUntil(Deadline deadline);

    /// 64 random bits, which follow from the seed.
    [[nodiscard]] std::uint64_t random() noexcept;
    /// A random number from 0 to `bound - 1`. Throws `std::invalid_argument` if `bound` is 0.
    [[nodiscard]] std::uint64_t random(std::uint64_t bound);
    /// This run's seed.
    [[nodiscard]] std::uint64_t seed() const noexcept;

    /// Fails the run, unless it has failed already, or the caller's host has been killed. It is for code whose
    /// exceptions would not reach a `main`, such as a handler. The caller is unwound from its next wait.
    void fail(const std::string& reason);
    /// Adds a line to the log of events, if that is on.
    void log(std::string_view text) const;

private:
    detail::sim::Run& run_;
};

/// Runs `body` on a simulated machine, in simulated time, and tells how it went. One seed always gives one run.
///
/// The run fails if `body` throws, if every thread waits for ever, or if it passes a limit in the options. Either way
/// it is unwound before this returns. An exception that ends a detached fiber or a handler is only reported, as in
/// production. Throws `std::invalid_argument` for an option that is out of range. Blocks; any thread that is not itself
/// simulated. Runs on several threads take turns.
///
///     const SimulationResult result = simulate({.seed = 42}, [](Simulation&) {
///         Runtime{{.shards = 16}}.run([] { sleepFor(24h); });
///     });
///     EXPECT_EQ(result.failure, "");
[[nodiscard]] SimulationResult simulate(const SimulationOptions& options, const std::function<void(Simulation&)>& body);

/// Which runs `explore` tries. A plain value.
struct ExplorationOptions {
    /// How many seeds to try.
    std::uint64_t seeds = 100;
    /// The first of them. The others follow it.
    std::uint64_t firstSeed = 1;
    /// The rest of each run's settings. Its seed must be left as it is.
    SimulationOptions simulation = {};
};

/// Simulates `body` with one seed after another, and gives the first run that fails, or none.
///
/// It runs a failing seed again, and says so in the failure if the two differ. If the environment has `PINWHEEL_SEED`,
/// it runs that seed alone, once, with the log of events. Throws `std::invalid_argument` if that is no number, or an
/// option is out of range. Blocks, as `simulate` does.
///
///     const std::optional<SimulationResult> bad = explore({.seeds = 1000}, body);
///     EXPECT_FALSE(bad) << bad->failure;
[[nodiscard]] std::optional<SimulationResult> explore(const ExplorationOptions& options,
                                                      const std::function<void(Simulation&)>& body);

} // namespace pinwheel
