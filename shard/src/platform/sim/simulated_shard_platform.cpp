#include "platform/sim/simulated_shard_platform.hpp"

#include "platform/sim/world.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/placement/cpu_list.hpp>

#include <algorithm>

namespace pinwheel::detail::sim {
namespace {

std::vector<unsigned> cpusIn(const std::optional<std::string>& list, std::string_view setting) {
    return list ? parseCpuList(*list, setting) : std::vector<unsigned>{};
}

unsigned cpusNeededFor(const RuntimeOptions& options) {
    const std::size_t keptFree = cpusIn(options.keepFree, "keepFree").size();
    unsigned count = std::min(options.shards.value_or(1), maxShards) + static_cast<unsigned>(keptFree);
    for (const unsigned cpu : cpusIn(options.cpus, "cpus")) count = std::max(count, cpu + 1);
    for (const unsigned cpu : cpusIn(options.helperCpus, "helperCpus")) count = std::max(count, cpu + 1);
    return count;
}

class SimulatedMachine final : public Machine {
public:
    explicit SimulatedMachine(std::size_t cpuCount) noexcept : cpuCount_{cpuCount} {}

    [[nodiscard]] Topology topology() const override {
        Topology topology;
        for (unsigned id = 0; id < cpuCount_; ++id) topology.cpus.push_back({.id = id, .core = id});
        return topology;
    }

    [[nodiscard]] Result<void> pinThisThread(const Cpu& cpu) const override { return confineThisThread({&cpu.id, 1}); }
    [[nodiscard]] Result<void> keepMemoryNear(const Cpu& /*cpu*/) const override { return {}; }

private:
    std::size_t cpuCount_;
};

class NoSteal final : public StealClock {
public:
    [[nodiscard]] Duration read() const noexcept override { return {}; }
    void keepFileOpen() noexcept override {}
};

class SimulatedProbe final : public ThreadProbe {
public:
    [[nodiscard]] Duration cpuTime() const noexcept override {
        const SystemCall call;
        return thread_.cpuTime;
    }

    [[nodiscard]] bool isBlocked() const noexcept override {
        const SystemCall call;
        return thread_.state == Thread::State::Blocked;
    }

    void keepFileOpen() noexcept override {}
    std::vector<std::string> backtrace(int /*signal*/) override { return {}; }

private:
    const Thread& thread_ = *thisThread;
};

class SimulatedShardPlatform final : public ShardPlatform {
public:
    const char* environmentVariable(const char* /*name*/) noexcept override { return nullptr; }

    std::unique_ptr<Machine> inspectMachine(const RuntimeOptions& wanted) override {
        return std::make_unique<SimulatedMachine>(std::max<std::size_t>(thisWorld->cpus.size(), cpusNeededFor(wanted)));
    }

    std::unique_ptr<StealClock> stealClockOfThisThread() override { return std::make_unique<NoSteal>(); }
    std::unique_ptr<ThreadProbe> probeThisThread() override { return std::make_unique<SimulatedProbe>(); }
    void enableBacktraces(int /*signal*/) override {}
};

constinit SimulatedShardPlatform shardPlatformOfSimulations;

} // namespace

ShardPlatform& simulatedShardPlatform() noexcept { return shardPlatformOfSimulations; }

} // namespace pinwheel::detail::sim
