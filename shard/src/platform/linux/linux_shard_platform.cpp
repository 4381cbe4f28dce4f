#include "platform/linux/machine.hpp"
#include "platform/linux/thread_file.hpp"
#include "platform/linux/thread_probe.hpp"
#include "platform/shard_platform.hpp"

#include <array>
#include <charconv>
#include <cstdlib>
#include <type_traits>

namespace pinwheel::detail {
namespace {

class LinuxStealClock final : public StealClock {
public:
    [[nodiscard]] Duration read() const noexcept override {
        // The file has three numbers: nanoseconds on a CPU, nanoseconds waiting for one, and a count of time slices.
        std::array<char, 96> buffer{};
        const std::string_view text = file_.read(buffer);
        const std::size_t space = text.find(' ');
        Duration::rep waited = 0;
        if (space != std::string_view::npos) std::from_chars(text.begin() + space + 1, text.end(), waited);
        return Duration{waited};
    }

    void keepFileOpen() noexcept override { file_.keepOpen(); }

private:
    ThreadFile file_{"schedstat"};
};

class LinuxShardPlatform final : public ShardPlatform {
public:
    const char* environmentVariable(const char* name) noexcept override {
        return std::getenv(name); // NOLINT(concurrency-mt-unsafe): Pinwheel never sets one
    }
    std::unique_ptr<Machine> inspectMachine(const RuntimeOptions& /*wanted*/) override {
        return std::make_unique<HwlocMachine>();
    }
    std::unique_ptr<StealClock> stealClockOfThisThread() override { return std::make_unique<LinuxStealClock>(); }
    std::unique_ptr<ThreadProbe> probeThisThread() override { return std::make_unique<LinuxThreadProbe>(); }
    void enableBacktraces(int signal) override { LinuxThreadProbe::installHandler(signal); }
};

static_assert(std::is_trivially_destructible_v<LinuxShardPlatform>, "shards run on while static objects are destroyed");
constinit LinuxShardPlatform linuxShardPlatform;

} // namespace

thread_local constinit ShardPlatform* thisShardPlatform = &linuxShardPlatform;

} // namespace pinwheel::detail
