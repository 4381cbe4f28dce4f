#include <pinwheel/net/agent_server.hpp>

#include "admin/agent/audience.hpp"
#include "admin/agent/weight.hpp"
#include "admin/side_server.hpp"
#include "server/server_presence.hpp"

#include <pinwheel/core/mutex.hpp>

#include <fmt/format.h>

#include <optional>
#include <vector>

namespace pinwheel {
namespace {

using detail::AgentWeight;

/// Measures a runtime from one check to the next, so that nothing wakes while nobody asks.
class WeightMeter {
public:
    explicit WeightMeter(const detail::RuntimeView& runtime) : runtime_{runtime} {}

    /// Waits, if the last measurement is too old to say anything about the present.
    [[nodiscard]] long percent() {
        constexpr std::chrono::milliseconds shortestWindow{100};
        const std::lock_guard lock{mutex_};
        const Duration age = now() - last_.time;
        if (!weight_ || age > detail::AgentAudience::longestInterval) {
            last_ = read();
            sleepFor(shortestWindow);
            weight_.emplace(endWindow());
        } else if (age >= shortestWindow) {
            weight_->add(endWindow());
        }
        return weight_->percent();
    }

private:
    struct Reading {
        Clock::time_point time;
        Utilization utilization;
        std::vector<detail::LoadReading> loads = {};
    };

    [[nodiscard]] Reading read() const {
        Reading reading{.time = now(), .utilization = runtime_.utilization()};
        for (unsigned shard = 0; shard < runtime_.shardCount(); ++shard) reading.loads.push_back(runtime_.load(shard));
        return reading;
    }

    [[nodiscard]] AgentWeight::Window endWindow() {
        Reading reading = read();
        const Utilization window = reading.utilization - last_.utilization;
        double sum = 0;
        for (const ShardUtilization& shard : window.shards)
            sum += loadBetween(last_.loads[shard.shard], reading.loads[shard.shard], shard.stealRatio());
        const Duration length = reading.time - last_.time;
        last_ = std::move(reading);
        return {.length = length, .load = sum / runtime_.shardCount(), .steal = window.stealRatio()};
    }

    const detail::RuntimeView& runtime_;
    Mutex mutex_;
    Reading last_;
    std::optional<AgentWeight> weight_;
};

void serveAgent(const Address& address, detail::AgentAudience* audience, const detail::RuntimeView& runtime,
                const detail::SideServer::ServeUntilEnd& serveUntilEnd) {
    WeightMeter meter{runtime};
    const auto answer = [&](TcpStream stream) {
        audience->noteCheck(stream.peerAddress(), now());
        const long percent = meter.percent();
        const bool isReady = detail::isReady(runtime.utilization());

        // HAProxy keeps a drain until it hears "ready", even from the next process.
        const Deadline deadline = std::chrono::seconds{1};
        const Result<void> sent = stream.writeAll(isReady ? fmt::format("ready {}%\n", percent) : "drain\n", deadline);
        if (sent) closeGracefully(stream, deadline); // HAProxy may have sent a line of its own
    };
    const TcpServer server{address, answer, detail::SideServer::serverOptions};
    serveUntilEnd(server);
}

} // namespace

struct AgentServer::Parts {
    Parts(const Runtime& runtime, const Address& address)
        : server{runtime, "pinwheel-agent", std::bind_front(serveAgent, address, &audience)} {}

    detail::AgentAudience audience;
    detail::SideServer server;
};

AgentServer::AgentServer(const Runtime& runtime, const Address& address)
    : parts_{std::make_unique<Parts>(runtime, address)} {}
AgentServer::AgentServer(AgentServer&&) noexcept = default;
AgentServer& AgentServer::operator=(AgentServer&&) noexcept = default;
AgentServer::~AgentServer() = default;

void AgentServer::awaitDrainHeard(Deadline deadline) const {
    constexpr std::chrono::milliseconds timeToAct{100};
    detail::requireFiber("AgentServer::awaitDrainHeard");
    const Duration wait = parts_->audience.timeUntilAllHaveAsked(now());
    if (wait != Duration::zero()) sleepUntil(detail::earlierOf(wait + timeToAct, deadline));
}

const Address& AgentServer::localAddress() const noexcept { return parts_->server.address(); }

} // namespace pinwheel
