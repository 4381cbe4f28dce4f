#include "platform/sim/polling.hpp"

#include "platform/sim/world.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace pinwheel::detail::sim {
namespace {

class SimulatedPoller final : public Poller, NonCopyable {
public:
    ~SimulatedPoller() override {
        const KernelEntry entry;
        registrations_.clear();
    }

    Result<void> add(int fd, Interest interest, void* token) noexcept override {
        const SystemCall call;
        const std::shared_ptr<Description> description = call.world.findDescription(fd);
        if (!description) return systemFailure(DescriptorTable::isReal(fd) ? EOPNOTSUPP : EBADF);
        if (!description->canBePolled()) return systemFailure(EPERM);
        const auto [place, isNew] = registrations_.try_emplace(fd, *this, description, interest, token);
        if (!isNew) return systemFailure(EEXIST);
        place->second.edgeCame();
        return {};
    }

    void remove(int fd) noexcept override {
        const SystemCall call;
        const auto found = registrations_.find(fd);
        if (found == registrations_.end()) return;
        if (found->second.isListed) std::erase(readyList_, &found->second);
        registrations_.erase(found);
    }

    Batch wait(Duration timeout) noexcept override {
        const SystemCall call;
        const Clock::time_point until = saturatingAdd(kernel_.timeline.now(), timeout);
        const bool wasKilled = call.process.isKilled;
        for (;;) {
            fetch();
            const bool isInterrupted = call.process.isKilled != wasKilled;
            if (!events_.empty() || isInterrupted || kernel_.timeline.now() >= until) break;
            kernel_.block(call.thread, this, until, idleWait);
        }
        return {.events = events_, .complete = readyList_.empty()};
    }

private:
    static constexpr std::size_t capacity = 256;

    struct Registration final : Watch {
        Registration(SimulatedPoller& itsPoller, std::shared_ptr<Description> watched, Interest itsInterest,
                     void* itsToken) noexcept
            : poller{itsPoller}, description{std::move(watched)}, interest{itsInterest}, token{itsToken} {
            description->watch(*this);
        }
        ~Registration() { unlink(); }

        void edgeCame() override {
            if (isListed) return;
            isListed = true;
            poller.readyList_.push_back(this);
            poller.kernel_.wakeAll(&poller);
        }

        SimulatedPoller& poller;
        const std::shared_ptr<Description> description;
        const Interest interest;
        void* const token;
        bool isListed = false;
    };

    void fetch() {
        events_.clear();
        while (!readyList_.empty() && events_.size() < capacity) {
            Registration& registration = *readyList_.front();
            readyList_.pop_front();
            registration.isListed = false;

            const PollState state = registration.description->poll();
            const bool writable = state.writable && registration.interest == Interest::InputAndOutput;
            if (!state.readable && !writable) continue;
            const bool hungUp = state.exceptional; // no simulated socket has urgent data
            events_.push_back({registration.token, state.readable, writable, state.exceptional, hungUp});
        }
    }

    Kernel& kernel_ = thisThread->kernel;
    std::map<int, Registration> registrations_;
    std::deque<Registration*> readyList_;
    std::vector<Event> events_;
};

} // namespace

std::unique_ptr<Poller> makeSimulatedPoller() { return std::make_unique<SimulatedPoller>(); }

} // namespace pinwheel::detail::sim
