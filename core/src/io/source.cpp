#include <pinwheel/core/source.hpp>

#include "loop/reactor_state.hpp"

namespace pinwheel {

Result<std::unique_ptr<detail::SourceState>> detail::registerDescriptor(int fd) {
    SourcePoller* poller = reactorFor("registerSource, or opening a socket,").poller.get();
    if (poller == nullptr) return failure(Error::NoEpollIdler);
    auto state = std::make_unique<SourceState>();
    state->fd = fd;
    state->threadChecker.check("registerSource");
    PINWHEEL_TRY(poller->add(*state));
    return state;
}

void detail::deregister(std::unique_ptr<SourceState> state) noexcept {
    if (!state) return;
    state->threadChecker.check("closing a source or a socket");
    state->input.set();
    state->output.set();
    deregisterAndOrphan(std::move(state));
}

void detail::deregisterAndOrphan(std::unique_ptr<SourceState> state) noexcept {
    if (!state) return;
    state->threadChecker.check("closing a source or a socket");
    if (state->is_linked()) thisReactor->poller->remove(state->fd); // otherwise the reactor has gone
}

bool detail::reallyReadable(SourceState* source) {
    if (source != nullptr && source->input.ready) {
        source->input.ready = platform().isReadableNow(source->fd);
    }
    return readyOrClosed(source, input);
}

Result<Source> registerSource(int fd) { return Source{PINWHEEL_TRY(detail::registerDescriptor(fd))}; }

Source& Source::operator=(Source&& other) noexcept {
    if (this == &other) return *this;
    close();
    state_ = std::move(other.state_);
    return *this;
}

Source::~Source() { detail::deregisterAndOrphan(std::move(state_)); }

void Source::close() noexcept { detail::deregister(std::move(state_)); }

bool Source::isReady(Direction direction) const {
    if (state_) state_->threadChecker.check("Source");
    return detail::readyOrClosed(state_.get(), direction);
}

void Source::set(Direction direction) noexcept {
    if (!state_) return;
    state_->threadChecker.check("Source");
    (*state_.*direction).set();
}

void Source::unset(Direction direction) noexcept {
    if (!state_) return;
    state_->threadChecker.check("Source");
    (*state_.*direction).ready = false;
    detail::noteWouldBlock((*state_.*direction).waiters);
}

Result<void> Source::waitFor(Direction direction, Deadline deadline, const char* what) {
    detail::requireFiber(what);
    if (isReady(direction)) {
        detail::maybeYieldBefore(what, detail::Cost::SystemCall);
    } else {
        detail::prepareToWait(what, detail::Cost::SystemCall);
    }
    while (!isReady(direction)) PINWHEEL_TRY((*state_.*direction).waiters.wait(deadline, what));
    if (!state_) return failure(Error::Closed);
    return {};
}

} // namespace pinwheel
