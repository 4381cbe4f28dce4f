#include "platform/sim/disk/ring.hpp"

#include "platform/sim/disk/file_description.hpp"

#include <cerrno>

namespace pinwheel::detail::sim {
namespace {

struct CompletionQueue final : Description {
    [[nodiscard]] bool survivesKill() const noexcept override { return true; }
    [[nodiscard]] PollState pollOpen() const noexcept override { return {.readable = !completions.empty()}; }

    std::vector<IoRing::Completion> completions;
};

/// Its reactor waits for every command, so none is in flight when the ring is destroyed.
class SimulatedRing final : public IoRing, NonCopyable {
public:
    SimulatedRing() {
        const SystemCall call;
        fd_ = Descriptor{world_.descriptors().add(call.process, queue_)};
    }

    [[nodiscard]] int fd() const noexcept override { return fd_.get(); }

    void prepare(const IoCommand& command, void* token) noexcept override { prepared_.emplace_back(command, token); }

    bool submit() noexcept override {
        const SystemCall call;
        for (const auto& [command, token] : prepared_) start(command, token);
        prepared_.clear();
        return true;
    }

    [[nodiscard]] bool hasCompletions() const noexcept override {
        const KernelEntry entry;
        return !queue_->completions.empty();
    }

    std::span<const Completion> takeCompletions() noexcept override {
        const SystemCall call;
        taken_ = std::exchange(queue_->completions, {});
        return taken_;
    }

private:
    void start(const IoCommand& command, void* token) {
        const Result<std::shared_ptr<FileDescription>> file = FileDescription::find(world_, command.fd);
        if (!file) {
            completeLater({token, failure(file.error())});
            return;
        }
        world_.kernel.timeline.after(halfOfDelay(), [this, file = *file, command, token] {
            const bool wasKilled = file->isClosed();
            completeLater({token, wasKilled ? systemFailure(EIO) : file->transfer(command)});
        });
    }

    void completeLater(const Completion& completion) {
        world_.kernel.timeline.after(halfOfDelay(), [queue = queue_, completion] {
            queue->completions.push_back(completion);
            queue->raiseEdge();
        });
    }

    [[nodiscard]] Duration halfOfDelay() noexcept {
        return world_.kernel.choices.delayUpTo(world_.diskConditions.longestDelay / 2);
    }

    World& world_ = *thisWorld;
    const std::shared_ptr<CompletionQueue> queue_ = std::make_shared<CompletionQueue>();
    Descriptor fd_;
    std::vector<std::pair<IoCommand, void*>> prepared_;
    std::vector<Completion> taken_;
};

} // namespace

std::unique_ptr<IoRing> makeSimulatedRing() { return std::make_unique<SimulatedRing>(); }

} // namespace pinwheel::detail::sim
