// Locks, events, channels and futures.

#include <pinwheel/core.hpp>

#include <gtest/gtest.h>

#include <mutex>
#include <shared_mutex>
#include <variant>

using namespace pinwheel;
using namespace std::chrono_literals;

namespace {

/// The channel must have room for four.
template <typename SendingEnd, typename ReceivingEnd>
void useBothEnds(SendingEnd sender, ReceivingEnd receiver) {
    const typename SendingEnd::Value kept = 1;
    EXPECT_TRUE(sender.send(kept));
    EXPECT_TRUE(sender.send(2, 1h));
    EXPECT_TRUE(sender.trySend(kept) == true);
    EXPECT_TRUE(sender.trySend(4) == true);
    EXPECT_TRUE(sender.trySend(5) == false);

    EXPECT_TRUE(receiver.isReadable());
    const Result<typename ReceivingEnd::Value> first = receiver.receive();
    EXPECT_TRUE(first == 1);
    EXPECT_TRUE(receiver.receive(1h) == 2);
    const Result<std::optional<int>> third = receiver.tryReceive();
    EXPECT_TRUE(third.value() == 1);

    SendingEnd otherSender;
    ReceivingEnd otherReceiver;
    otherSender = sender;
    otherReceiver = std::move(receiver);
    otherSender.close();
    otherReceiver.close();
    EXPECT_TRUE(sender.send(kept, {}).error() == Error::Closed);
}

} // namespace

TEST(Sync, Channels) {
    Reactor{}.run([] {
        auto [sender, receiver] = channel<int>(4);
        useBothEnds<Sender<int>, Receiver<int>>(sender, receiver);
        auto [threadSender, threadReceiver] = threadChannel<int>(4);
        useBothEnds<ThreadSender<int>, ThreadReceiver<int>>(threadSender, threadReceiver);
    });
}

TEST(Sync, Mutex) {
    Reactor{}.run([] {
        Mutex mutex;
        mutex.lock();
        EXPECT_FALSE(mutex.try_lock());
        mutex.unlock();
        EXPECT_TRUE(mutex.lock(1h));
        const std::lock_guard guard{mutex, std::adopt_lock};
    });
}

TEST(Sync, SharedMutex) {
    Reactor{}.run([] {
        SharedMutex mutex;
        mutex.lock_shared();
        EXPECT_TRUE(mutex.lock_shared(1h));
        EXPECT_FALSE(mutex.try_lock());
        mutex.unlock_shared();
        mutex.unlock_shared();

        mutex.lock();
        EXPECT_FALSE(mutex.try_lock_shared());
        mutex.unlock();
        EXPECT_TRUE(mutex.lock(1h));
        mutex.unlock();
        const std::shared_lock guard{mutex};
    });
}

TEST(Sync, ConditionVariable) {
    Reactor{}.run([] {
        Mutex mutex;
        ConditionVariable changed;
        std::unique_lock lock{mutex};
        Fiber<void> notifier = spawn([&] { changed.notifyOne(); });
        EXPECT_TRUE(changed.wait(lock));
        EXPECT_TRUE(changed.wait(lock, 1us).error() == std::errc::timed_out);

        bool ready = false;
        notifier = spawn([&] {
            ready = true;
            changed.notifyAll();
        });
        EXPECT_TRUE(changed.wait(lock, [&] { return ready; }));
        EXPECT_TRUE(changed.wait(lock, [&] { return ready; }, 1h));
    });
}

TEST(Sync, Semaphore) {
    Reactor{}.run([] {
        Semaphore permits{9};
        EXPECT_TRUE(permits.acquire());
        EXPECT_TRUE(permits.acquire(2));
        EXPECT_TRUE(permits.acquire(2, 1h));
        EXPECT_TRUE(permits.acquire(1h));
        EXPECT_TRUE(permits.tryAcquire());
        EXPECT_TRUE(permits.tryAcquire(2));
        EXPECT_FALSE(permits.isReadable());
        permits.release();
        permits.release(2);
        permits.lock();
        EXPECT_TRUE(permits.available() == 2);
        permits.unlock();
    });
}

TEST(Sync, EventAndLatch) {
    Reactor{}.run([] {
        Event event;
        event.set();
        EXPECT_TRUE(event.wait());
        EXPECT_TRUE(event.isReadable());
        event.reset();
        EXPECT_FALSE(event.tryWait());
        EXPECT_TRUE(event.wait(1us).error() == std::errc::timed_out);

        Latch latch{3};
        latch.countDown();
        EXPECT_FALSE(latch.tryWait());
        latch.countDown(2);
        EXPECT_TRUE(latch.isReadable());
        EXPECT_TRUE(latch.wait());
        EXPECT_TRUE(latch.wait(1h));
    });
}

TEST(Sync, Futures) {
    Promise<int> promise;
    Future<int> future = std::as_const(promise).future();
    EXPECT_FALSE(future.tryReceive().value());
    promise.setValue(1);
    EXPECT_TRUE(future.isReadable());
    EXPECT_TRUE(future.receive() == 1);

    promise = {};
    future = promise.future();
    promise.setError(Error::Stopped);
    EXPECT_TRUE(future.receive(1h).error() == Error::Stopped);

    Promise<> done;
    Future<> whenDone = done.future();
    done.setValue();
    const Result<std::optional<std::monostate>> nothing = whenDone.tryReceive();
    EXPECT_TRUE(nothing.value());
}

TEST(Sync, AwaitQueue) {
    AwaitQueue<> queue;
    EXPECT_FALSE(queue.tryReceive().value());
    Promise<> kept;
    queue.push(kept.future());
    queue.push(Promise<>{}.future());
    kept.setValue();
    EXPECT_TRUE(queue.isReadable());
    EXPECT_TRUE(queue.receive().error() == Error::BrokenPromise);
    EXPECT_TRUE(queue.receive(1h));
}
