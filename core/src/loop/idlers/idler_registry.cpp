#include "loop/idlers/idler_registry.hpp"

#include <map>
#include <mutex>

namespace pinwheel::detail {
namespace {

/// One label for each type of idler, which lives for ever.
const Label& labelOfIdler(const WaitableIdler& idler) {
    static std::mutex mutex;
    static auto* const labels = new std::map<const std::type_info*, Label>;
    const std::lock_guard lock{mutex};
    const std::type_info* type = &typeid(idler);
    labels->try_emplace(type, Label{WorkKind::Idler, nullptr, type});
    return labels->at(type);
}

} // namespace

IdlerId IdlerRegistry::newId() noexcept {
    ++lastId_;
    return IdlerId{lastId_};
}

void IdlerRegistry::addEpollIdler(IdleCallback callback) {
    static constexpr Label label{WorkKind::Idler, "epoll"};
    callbacks_.add({{epollIdlerId, label}, std::move(callback)});
}

IdlerId IdlerRegistry::add(IdleCallback callback, const Label& label) {
    const IdlerId id = newId();
    callbacks_.add({{id, label}, std::move(callback)});
    veto_.raise();
    return id;
}

IdlerId IdlerRegistry::add(WaitableIdler& idler) {
    const int fd = idler.fd();
    const Result<void> added = poller_ != nullptr ? poller_->addWakeUp(fd) : failure(Error::NoEpollIdler);
    if (!added) throw std::system_error{added.error(), "cannot register an idler on descriptor " + std::to_string(fd)};

    const IdlerId id = newId();
    try {
        waitables_.add({{id, labelOfIdler(idler)}, &idler, nullptr, fd});
    } catch (...) {
        poller_->remove(fd);
        throw;
    }
    veto_.raise();
    return id;
}

IdlerId IdlerRegistry::add(QueueIdler& idler) {
    const IdlerId id = add(static_cast<WaitableIdler&>(idler));
    waitables_.find(id)->queue = &idler;
    return id;
}

void IdlerRegistry::remove(IdlerId id) noexcept {
    if (CallbackEntry* callback = callbacks_.find(id)) callbacks_.remove(*callback);
    if (WaitableEntry* waitable = waitables_.find(id)) {
        poller_->remove(waitable->fd);
        waitables_.remove(*waitable);
    }
}

void IdlerRegistry::removeAllBut(std::initializer_list<const WaitableIdler*> kept) noexcept {
    waitables_.forEach([&](WaitableEntry& entry) {
        if (std::ranges::find(kept, entry.idler) == kept.end()) remove(entry.id);
    });
    callbacks_.forEach([&](CallbackEntry& entry) {
        if (entry.id != epollIdlerId) callbacks_.remove(entry);
    });
}

bool IdlerRegistry::hasUserIdlerOutside(GroupId group) const noexcept {
    const auto isSuchCallback = [&](const CallbackEntry& each) {
        return each.id != epollIdlerId && each.group != group;
    };
    const auto isSuchWaitable = [&](const WaitableEntry& each) { return each.queue == nullptr && each.group != group; };
    return callbacks_.anyOf(isSuchCallback) || waitables_.anyOf(isSuchWaitable);
}

Poll IdlerRegistry::pollWaitables() noexcept {
    Poll any = Poll::Idle;
    waitables_.forEach([&](WaitableEntry& entry) {
        // A QueueIdler's poll is quick, and claims the step and the activity for its own work.
        const bool isUsers = entry.queue == nullptr;
        if (isUsers) {
            steps_.claimForPoll();
            thisScheduler->activities().beginPoll(entry.label.activity());
        }
        Poll polled = Poll::Idle;
        callGuarded(entry, [&] { polled = entry.idler->poll(); });
        if (polled == Poll::Worked) any = Poll::Worked;
        if (!isUsers) return;

        if (polled == Poll::Worked) {
            steps_.chargeToLoopIfUnclaimed(); // now, or the next idler would get this one's busy time
            thisScheduler->activities().pollFoundWork();
        } else if (any == Poll::Idle) {
            thisScheduler->activities().relabel(ActivityId::Loop); // it is not worth a reading of the counter
        }
    });
    return any;
}

} // namespace pinwheel::detail
