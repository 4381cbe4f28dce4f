// Every source that is not a socket, as a case of the conformance test. source_conformance.hpp says what a case is.
//
// `tryPostTo` is not among them: a ring is no source, and a task that finds one full gives `Tick::Yield`.

#include "source_conformance.hpp"

#include <sys/eventfd.h>

#include <csignal>

namespace pinwheel::test::conformance {
namespace {

struct SourceInput {
    Source source = Source::inMemory();
    auto tryUse() const { return source.isReadable(); }
    void makeReady() { source.setReadable(); }
    void close() { source.close(); }
    auto& readable() { return source; }
};

struct SourceOutput {
    Source source = Source::inMemory();
    auto tryUse() const { return source.isWritable(); }
    void makeReady() { source.setWritable(); }
    void close() { source.close(); }
};

/// Tries first and asks afterwards, so that only `unsetReadable` can note "would block".
struct RegisteredDescriptor {
    detail::Descriptor counter{eventfd(0, EFD_NONBLOCK)};
    Source source = registerSource(counter.get()).value();
    bool tryUse() {
        eventfd_t value = 0;
        const bool hasRead = eventfd_read(counter.get(), &value) == 0;
        if (hasRead) return source.isReadable();
        source.unsetReadable();
        return false;
    }
    void makeReady() {
        EXPECT_EQ(eventfd_write(counter.get(), 1), 0);
        EXPECT_TRUE(source.waitReadable());
    }
};

struct EventCase {
    Event event;
    auto tryUse() const { return event.tryWait(); }
    void makeReady() { event.set(); }
    auto& readable() { return event; }
};

struct LatchCase {
    Latch latch{1};
    auto tryUse() const { return latch.tryWait(); }
    void makeReady() { latch.countDown(); }
    auto& readable() { return latch; }
};

struct SemaphoreCase {
    Semaphore semaphore{0};
    auto tryUse() { return semaphore.tryAcquire(); }
    void makeReady() { semaphore.release(); }
    auto& readable() { return semaphore; }
};

struct SemaphoreWithTooFew {
    Semaphore semaphore{1};
    auto tryUse() { return semaphore.tryAcquire(2); }
    void makeReady() { semaphore.release(); }
};

template <typename Lock>
struct Locking {
    Locking() { mutex.lock(); }
    Lock mutex;
    auto tryUse() { return mutex.try_lock(); }
    void makeReady() { mutex.unlock(); }
};

struct SharedLocking : Locking<SharedMutex> {
    auto tryUse() { return mutex.try_lock_shared(); }
};

template <auto MakeChannel>
struct Receiving {
    decltype(MakeChannel(1)) ends = MakeChannel(1);
    auto tryUse() const { return ends.second.tryReceive(); }
    void makeReady() const { EXPECT_TRUE(ends.first.send(1)); }
    void close() const { ends.first.close(); }
    auto& readable() { return ends.second; }
};

template <auto MakeChannel>
struct Sending {
    Sending() { EXPECT_TRUE(ends.first.send(1)); }
    decltype(MakeChannel(1)) ends = MakeChannel(1);
    auto tryUse() const { return ends.first.trySend(2); }
    void makeReady() const { EXPECT_EQ(ends.second.receive(), 1); }
    void close() const { ends.second.close(); }
};

struct FutureCase {
    Promise<int> promise;
    Future<int> future = promise.future();
    auto tryUse() { return future.tryReceive(); }
    void makeReady() { promise.setValue(1); }
    void close() { promise = {}; }
    auto& readable() { return future; }
};

struct AwaitQueueCase {
    AwaitQueueCase() { queue.push(promise.future()); }
    Promise<int> promise;
    AwaitQueue<int> queue;
    auto tryUse() { return queue.tryReceive(); }
    void makeReady() { promise.setValue(1); }
    void close() { promise = {}; }
    auto& readable() { return queue; }
};

struct TimerCase {
    Timer timer = Timer::every(1h);
    auto tryUse() { return timer.tryReceive(); }
    static void makeReady() { testClock->advance(1h); }
    void close() { timer.close(); }
    auto& readable() { return timer; }
};

struct SignalsCase {
    Signals signals{SIGUSR1};
    auto tryUse() { return signals.tryReceive(); }
    static void makeReady() { EXPECT_EQ(std::raise(SIGUSR1), 0); }
    auto& readable() { return signals; }
};

} // namespace

void addCoreSources(std::vector<Usage>& usages) {
    add<SourceInput>(usages, "SourceInput");
    add<SourceOutput>(usages, "SourceOutput");
    add<RegisteredDescriptor>(usages, "RegisteredDescriptor");
    add<EventCase>(usages, "Event");
    add<LatchCase>(usages, "Latch");
    add<SemaphoreCase>(usages, "Semaphore");
    add<SemaphoreWithTooFew>(usages, "SemaphoreWithTooFew");
    add<Locking<Mutex>>(usages, "Mutex");
    add<Locking<SharedMutex>>(usages, "SharedMutex");
    add<SharedLocking>(usages, "SharedMutexForReading");
    add<Receiving<channel<int>>>(usages, "Receiver");
    add<Sending<channel<int>>>(usages, "Sender");
    add<Receiving<threadChannel<int>>>(usages, "ThreadReceiver");
    add<Sending<threadChannel<int>>>(usages, "ThreadSender");
    add<FutureCase>(usages, "Future");
    add<AwaitQueueCase>(usages, "AwaitQueue");
    add<TimerCase>(usages, "Timer");
    add<SignalsCase>(usages, "Signals");
}

} // namespace pinwheel::test::conformance
