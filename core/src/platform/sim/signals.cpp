#include "platform/sim/signals.hpp"

#include "platform/signal_rules.hpp"
#include "platform/sim/world.hpp"

#include <deque>
#include <set>

namespace pinwheel::detail::sim {
namespace {

struct SignalPipe final : Description {
    [[nodiscard]] bool survivesKill() const noexcept override { return true; }
    [[nodiscard]] PollState pollOpen() const noexcept override { return {.readable = !numbers.empty()}; }

    std::deque<int> numbers;
};

class SimulatedSignalQueue final : public SignalQueue, NonCopyable {
public:
    explicit SimulatedSignalQueue(std::span<const int> numbers) {
        const SystemCall call;
        for (const int number : numbers) {
            if (!canBeCaught(number)) refuseUncatchableSignal(number);
            const bool isRepeated = !caught_.insert(number).second;
            if (isRepeated || process_->signalHandlers.contains(number)) refuseClaimedSignal(number);
        }
        fd_ = call.world.descriptors().add(*process_, pipe_);
        for (const int number : caught_) {
            process_->signalHandlers[number] = [pipe = pipe_](int sent) {
                pipe->numbers.push_back(sent);
                pipe->raiseEdge();
            };
        }
    }

    ~SimulatedSignalQueue() override {
        if (thisWorld == nullptr) return; // it has outlived its run
        const SystemCall call;
        for (const int number : caught_) process_->signalHandlers.erase(number);
        call.world.descriptors().close(fd_);
    }

    [[nodiscard]] int fd() const noexcept override { return fd_; }

    [[nodiscard]] bool empty() const noexcept override {
        const SystemCall call;
        return pipe_->numbers.empty();
    }

    std::optional<int> tryPop() noexcept override {
        const SystemCall call;
        if (pipe_->numbers.empty()) return std::nullopt;
        const int number = pipe_->numbers.front();
        pipe_->numbers.pop_front();
        return number;
    }

private:
    const std::shared_ptr<Process> process_ = thisThread->process;
    const std::shared_ptr<SignalPipe> pipe_ = std::make_shared<SignalPipe>();
    std::set<int> caught_;
    int fd_ = -1;
};

} // namespace

std::unique_ptr<SignalQueue> catchSimulatedSignals(std::span<const int> numbers) {
    return std::make_unique<SimulatedSignalQueue>(numbers);
}

} // namespace pinwheel::detail::sim
