// Random sequences of operations, checked against models too simple to be wrong. The seed is in support/main.cpp.

#include <support/support.hpp>

#include <rapidcheck.h>

#include <deque>
#include <list>
#include <map>

namespace pinwheel::test {
namespace {

/// What to do, and two numbers to do it with.
using Step = std::tuple<std::uint8_t, std::uint8_t, std::uint32_t>;

/// Runs `play(clock, steps)` in a fiber, for many generated lists of steps.
template <typename F>
void checkModel(F play) {
    EXPECT_TRUE(rc::check([&] {
        const auto steps =
            *rc::gen::scale(2, rc::gen::container<std::vector<Step>>(rc::gen::resize(100, rc::gen::arbitrary<Step>())));
        ManualClock clock;
        inFiber([&] { play(clock, steps); }, {.registerDefaultIdler = false, .clock = &clock});
    }));
}

TEST(Model, TimersFireOnTimeOnceAndInOrder) {
    checkModel([](ManualClock& clock, const std::vector<Step>& steps) {
        std::vector<unsigned> fired;
        std::deque<Alarm> alarms;
        for (unsigned id = 0; id < 40; ++id) alarms.emplace_back([&fired, id] { fired.push_back(id); });
        std::multimap<Clock::time_point, unsigned> model;

        for (const auto& [action, which, amount] : steps) {
            const unsigned id = which % 40U;
            const Duration length{std::int64_t{amount % 70} << (amount / 70 % 8 * 6)}; // of every level, with many ties
            if (action % 4 != 0) std::erase_if(model, [&](const auto& entry) { return entry.second == id; });
            if (action % 4 == 1) alarms[id].cancel();
            if (action % 4 >= 2) {
                alarms[id].arm(length);
                model.emplace(now() + length, id);
            }
            if (action % 4 != 0) continue;

            clock.advance(length);
            settle();
            std::vector<unsigned> due;
            for (; !model.empty() && model.begin()->first <= now(); model.erase(model.begin()))
                due.push_back(model.begin()->second);
            RC_ASSERT(std::exchange(fired, {}) == due);
            const Clock::time_point nearest = model.empty() ? Clock::time_point::max() : model.begin()->first;
            const Clock::time_point told = detail::thisTimers->wheel().nearest();
            RC_ASSERT(told <= nearest);
            if (model.size() <= detail::TimerWheel::exactUpTo) RC_ASSERT(told == nearest);
        }
    });
}

/// Fibers that each make one waiting call. Steps start them, cancel them, move time and let them run, in any order, so
/// hand-overs race with deadlines and cancellations within one turn.
struct Crowd {
    ManualClock& clock;
    std::vector<Fiber<void>> fibers = {};

    /// False if the step is none of its own.
    bool play(const Step& step) {
        const auto& [action, which, amount] = step;
        if (action % 8 == 0) clock.advance(1s);
        if (action % 8 == 1 && !fibers.empty()) fibers[fibers.size() - 1 - which % 4U % fibers.size()].cancel();
        if (action % 8 == 2) {
            if (amount % 2 == 0) {
                yield();
            } else {
                settle();
            }
        }
        return action % 8 <= 2;
    }

    static Deadline deadlineOf(std::uint32_t amount) {
        return amount % 3 == 0 ? Deadline{} : Deadline{1s * (amount % 3)};
    }
};

template <typename Make>
void checkChannel(Make make, bool keepsOrder) {
    EXPECT_TRUE(rc::check([&](const std::vector<Step>& steps) {
        ManualClock clock;
        std::vector<int> sent;
        std::map<int, int> receivedByTurn;
        inFiber(
            [&] {
                const std::size_t capacity = 1 + steps.size() % 3;
                auto [sender, receiver] = make(capacity);
                int values = 0;
                int turns = 0; // both are numbered as the calls begin
                const auto send = [&](Deadline deadline) {
                    if (const int value = values++; sender.send(value, deadline)) sent.push_back(value);
                };
                const auto receive = [&](Deadline deadline) {
                    const int turn = turns++;
                    if (const Result<int> value = receiver.receive(deadline)) receivedByTurn[turn] = *value;
                };
                Crowd crowd{clock};
                for (const Step& step : steps) {
                    const auto& [action, which, amount] = step;
                    if (crowd.play(step)) continue;
                    const Deadline deadline = Crowd::deadlineOf(amount);
                    if (action % 8 <= 4) {
                        crowd.fibers.push_back(spawn([&, deadline] { send(deadline); }));
                    } else if (action % 8 <= 6) {
                        crowd.fibers.push_back(spawn([&, deadline] { receive(deadline); }));
                    } else if (which % 2 == 0) {
                        if (const int value = values++; *sender.trySend(value)) sent.push_back(value);
                    } else if (const std::optional<int> value = *receiver.tryReceive()) {
                        receivedByTurn[turns++] = *value;
                    }
                }
                crowd.fibers.clear();
                RC_ASSERT(sent.size() - receivedByTurn.size() <= capacity);
                while (const std::optional<int> value = *receiver.tryReceive()) receivedByTurn[turns++] = *value;
            },
            {.clock = &clock});

        std::vector<int> received;
        for (const auto& [turn, value] : receivedByTurn) received.push_back(value);
        std::ranges::sort(sent);
        if (!keepsOrder) std::ranges::sort(received);
        RC_ASSERT(received == sent);
    }));
}

TEST(Model, AChannelLosesDoublesAndReordersNothing) { checkChannel(channel<int>, true); }

TEST(Model, AThreadChannelLosesAndDoublesNothing) { checkChannel(threadChannel<int>, false); }

TEST(Model, ASemaphoreKeepsItsPermitsAndStrandsNobody) {
    checkModel([](ManualClock& clock, const std::vector<Step>& steps) {
        Semaphore semaphore{2};
        std::size_t released = 2;
        std::size_t acquired = 0;
        std::list<std::size_t> line;
        Crowd crowd{clock};
        for (const Step& step : steps) {
            const auto& [action, which, amount] = step;
            const std::size_t permits = 1 + which % 3U;
            if (crowd.play(step)) continue;
            if (action % 8 <= 5) {
                crowd.fibers.push_back(spawn([&, permits, deadline = Crowd::deadlineOf(amount)] {
                    const auto place = line.insert(line.end(), permits);
                    const AtExit leave{[&] { line.erase(place); }};
                    if (semaphore.acquire(permits, deadline)) acquired += permits;
                }));
            } else if (action % 8 == 6) {
                semaphore.release(permits);
                released += permits;
            } else {
                settle();
                RC_ASSERT(semaphore.available() == released - acquired);
                if (!line.empty()) RC_ASSERT(line.front() > semaphore.available());
                const bool free = line.empty() && permits <= semaphore.available();
                RC_ASSERT(semaphore.tryAcquire(permits) == free);
                if (free) acquired += permits;
            }
        }
        crowd.fibers.clear();
        RC_ASSERT(semaphore.available() == released - acquired);
    });
}

} // namespace
} // namespace pinwheel::test
