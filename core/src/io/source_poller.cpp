#include "io/source_poller.hpp"

namespace pinwheel::detail {
namespace {

void applyEvent(SourceState& source, const Poller::Event& event) noexcept {
    if (event.exceptional) source.exceptional = true;
    if (source.timesInput && event.readable && !source.input.ready) source.inputSince = now();
    if (event.readable) source.input.set();
    if (event.writable) source.output.set();
    if (event.hungUp) source.hangUp.set();
    if (event.readable && source.listener != nullptr) source.listener->onInput();
}

} // namespace

Result<void> SourcePoller::add(SourceState& source) noexcept {
    PINWHEEL_TRY(poller_->add(source.fd, Poller::Interest::InputAndOutput, &source));
    ++descriptorCount_;
    sources_.push_back(source);
    return {};
}

Result<void> SourcePoller::addWakeUp(int fd) noexcept {
    PINWHEEL_TRY(poller_->add(fd, Poller::Interest::Input, nullptr));
    ++descriptorCount_;
    return {};
}

void SourcePoller::remove(int fd) noexcept {
    poller_->remove(fd);
    --descriptorCount_;
}

SourcePoller::Found SourcePoller::wait(Duration timeout) noexcept {
    const Poller::Batch batch = poller_->wait(timeout);
    Found found{.complete = batch.complete};
    for (const Poller::Event& event : batch.events) {
        if (event.token == nullptr) {
            found.wakeUp = true;
        } else {
            applyEvent(*static_cast<SourceState*>(event.token), event);
            ++found.sources;
        }
    }
    return found;
}

SourcePoller::Found SourcePoller::fetchAll() noexcept {
    // The kernel's ready list is first in, first out, and has each descriptor once. So any event beyond the number of
    // descriptors came after this call began, and a flood cannot keep the loop going.
    Found all;
    while (!all.complete && all.sources <= descriptorCount_) {
        const Found more = wait(Duration::zero());
        all.sources += more.sources;
        all.wakeUp |= more.wakeUp;
        all.complete = more.complete;
    }
    return all;
}

} // namespace pinwheel::detail
