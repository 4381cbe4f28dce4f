#include "platform/sim/linux/death_notice.hpp"
#include "platform/sim/run.hpp"
#include "platform/sim/tls_randomness.hpp"
#include "platform/sim/watchdog.hpp"

#include <pinwheel/core/detail/text.hpp>

#include <fmt/format.h>

#include <cstdlib>
#include <mutex>
#include <stdexcept>

namespace pinwheel {
namespace {

using detail::sim::Run;

/// The user's statics and the handlers of fatal signals are the whole process's, so only one run exists at a time.
constinit std::mutex oneRunAtATime;

std::string howToReplay(std::uint64_t seed) {
    return fmt::format("To replay it, run the same build with PINWHEEL_SEED={0}, or give simulate the seed {0}.", seed);
}

/// Threads that will never end still point into their run.
void keepForEver(std::unique_ptr<Run> run) {
    static auto* const kept = new std::vector<std::unique_ptr<Run>>;
    kept->push_back(std::move(run));
}

SimulationResult resultOf(Run& run) {
    const std::unique_lock lock = run.world.kernel.lock();
    const auto [elapsed, steps, fingerprint] = run.world.progress();
    SimulationResult result{.seed = run.seed, .fingerprint = fingerprint, .elapsed = elapsed, .steps = steps};
    if (run.world.failure().empty()) return result;
    result.failure =
        fmt::format("{}\nThis was seed {}, after {:.6f} s of simulated time. {}", run.world.failure(), run.seed,
                    std::chrono::duration<double>{result.elapsed}.count(), howToReplay(run.seed));
    return result;
}

std::optional<std::uint64_t> seedFromEnvironment() {
    const char* value = std::getenv("PINWHEEL_SEED"); // NOLINT(concurrency-mt-unsafe): Pinwheel never sets one
    const std::string_view text = detail::trimmed(value != nullptr ? value : "");
    if (text.empty()) return std::nullopt;
    const std::optional<std::uint64_t> seed = detail::parseNumber<std::uint64_t>(text);
    if (seed) return seed;
    throw std::invalid_argument{fmt::format("PINWHEEL_SEED is {:?}; it must be a seed, as a decimal number", text)};
}

std::string describeDivergence(const SimulationResult& first, const SimulationResult& second) {
    return fmt::format("\nA second run of this seed differed, and {}: the fingerprints are {:016x} and {:016x}. So "
                       "something that is not simulated steers it, such as Clock::now(), real randomness, an address, "
                       "or state that is left from an earlier run.",
                       second.failure.empty() ? "passed" : "failed too", first.fingerprint, second.fingerprint);
}

} // namespace

SimulationResult simulate(const SimulationOptions& options, const std::function<void(Simulation&)>& body) {
    if (detail::sim::thisThread != nullptr) {
        throw std::logic_error{"simulate was called inside a simulation; use Simulation::host for another machine"};
    }
    const std::lock_guard turn{oneRunAtATime};
    detail::sim::routeTlsRandomness();
    auto run = std::make_unique<Run>(options);
    const detail::sim::DeathNotice notice{fmt::format(
        "pinwheel: the program is ending in the simulation of seed {}. {}\n", run->seed, howToReplay(run->seed))};
    const auto callBody = [&body, &simulation = run->simulation] { body(simulation); };
    {
        const std::unique_lock lock = run->world.kernel.lock();
        run->world.addHost("body", std::make_shared<std::function<void()>>(callBody));
    }

    const bool hasUnwound = detail::sim::runUnderWatch(run->world, options.stuckAfter);
    SimulationResult result = resultOf(*run);
    if (!hasUnwound) keepForEver(std::move(run));
    return result;
}

std::optional<SimulationResult> explore(const ExplorationOptions& options,
                                        const std::function<void(Simulation&)>& body) {
    if (options.seeds == 0) throw std::invalid_argument{"ExplorationOptions::seeds is 0; it must be at least 1"};
    if (options.simulation.seed != SimulationOptions{}.seed) {
        throw std::invalid_argument{"explore chooses the seeds; set ExplorationOptions::firstSeed, and not the seed"};
    }
    SimulationOptions simulation = options.simulation;

    if (const std::optional<std::uint64_t> seed = seedFromEnvironment()) {
        simulation.seed = *seed;
        simulation.logEvents = true;
        const SimulationResult result = simulate(simulation, body);
        return result.failure.empty() ? std::nullopt : std::optional{result};
    }

    for (std::uint64_t tried = 0; tried < options.seeds; ++tried) {
        simulation.seed = options.firstSeed + tried;
        SimulationResult result = simulate(simulation, body);
        if (result.failure.empty()) continue;
        const SimulationResult again = simulate(simulation, body);
        if (again.fingerprint != result.fingerprint || again.failure.empty()) {
            result.failure += describeDivergence(result, again);
        }
        return result;
    }
    return std::nullopt;
}

} // namespace pinwheel
