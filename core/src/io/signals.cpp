#include <pinwheel/core/signals.hpp>

#include <pinwheel/core/detail/platform/platform.hpp>
#include <pinwheel/core/source.hpp>

namespace pinwheel {

struct Signals::State {
    std::unique_ptr<detail::SignalQueue> queue;
    Source source; ///< Last, so that it is deregistered while the queue's descriptor is still open.
};

Signals::Signals(std::initializer_list<int> numbers) : state_{std::make_unique<State>()} {
    state_->queue = detail::platform().catchSignals(numbers);
    Result<Source> source = registerSource(state_->queue->fd());
    if (!source) throw std::system_error{source.error(), "cannot wait for signals"};
    state_->source = std::move(*source);
}

Signals::Signals(Signals&&) noexcept = default;
Signals& Signals::operator=(Signals&&) noexcept = default;
Signals::~Signals() = default;

Result<std::optional<int>> Signals::tryReceive() {
    const std::optional<int> number = state_->queue->tryPop();
    if (number) {
        detail::noteReady();
    } else {
        state_->source.unsetReadable();
    }
    return number;
}

Result<int> Signals::receive(Deadline deadline) {
    detail::requireFiber("Signals::receive");
    for (;;) {
        const std::optional<int> number = PINWHEEL_TRY(tryReceive());
        if (number) return *number;
        PINWHEEL_TRY(state_->source.waitReadable(deadline));
    }
}

bool Signals::isReadable() const {
    if (state_->queue->empty()) state_->source.unsetReadable();
    return state_->source.isReadable();
}

} // namespace pinwheel
