#include "loop/reactor_state.hpp"

namespace pinwheel::detail {

thread_local constinit ReactorState* thisReactor = nullptr;

ReactorState::ReactorState(Reactor& itsOwner, Config itsConfig)
    : owner{itsOwner}, config{std::move(itsConfig)},
      poller{config.registerDefaultIdler ? std::make_unique<SourcePoller>(config.useEpollPwait2) : nullptr},
      inbox{config.registerDefaultIdler ? std::make_shared<Inbox>() : nullptr} {
    if (config.registerDefaultIdler) {
        epollIdler.emplace(*poller, idlers, veto);
        idlers.add(*inbox);
    }
    thisReactorSerial = registerReactor();
    thisReactor = this;
    thisScheduler = &scheduler;
    thisStopPolicy = &stopPolicy;
    thisFiberPool = &fiberPool;
    thisTimers = &timers;
}

ReactorState::~ReactorState() {
    lookUps.abandonIfBusy();
    unregisterReactor(thisReactorSerial);
    thisReactorSerial = ReactorSerial::None;
    thisReactor = nullptr;
    thisScheduler = nullptr;
    thisStopPolicy = nullptr;
    thisFiberPool = nullptr;
    thisTimers = nullptr;
}

const std::shared_ptr<Inbox>& ReactorState::inboxOrThrow() const {
    if (!inbox) throw std::system_error{Error::NoEpollIdler, "no other thread can wake this reactor"};
    return inbox;
}

} // namespace pinwheel::detail
