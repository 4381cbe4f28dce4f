#include "io/helper_pool.hpp"

#include <pinwheel/core/detail/platform/thread_condition.hpp>

#include <mutex>
#include <utility>

namespace pinwheel::detail {

struct HelperPool::Shared {
    explicit Shared(std::size_t maxThreads) noexcept : queue{maxThreads} {}

    void serve() noexcept {
        std::unique_lock lock{mutex};
        for (;;) {
            changed.wait(lock, [this] { return closed || queue.canStart(); });
            if (closed) return;
            HelperQueue::Started started = queue.start();
            if (queue.canStart()) changed.notifyOne(); // the end of this thread's last work may have made room
            lock.unlock();

            thisGroup = started.group;
            const Clock::time_point start = realNow();
            started.work();
            started.work = nullptr; // its captures are destroyed without the lock
            const Duration took = realNow() - start;

            lock.lock();
            queue.finish(started.group, took);
        }
    }

    std::mutex mutex;
    ThreadCondition changed{idleWait};
    HelperQueue queue;
    bool closed = false;
};

HelperPool::~HelperPool() {
    if (!shared_) return;
    std::unique_lock lock{shared_->mutex};
    const auto dropped = shared_->queue.withdrawAll();
    shared_->closed = true;
    shared_->changed.notifyAll();
    lock.unlock();
    for (Thread& thread : threads_) thread.join();
}

HelperTicket HelperPool::submit(Work work) {
    if (!shared_) shared_ = std::make_shared<Shared>(config_.offloadThreads);
    const std::lock_guard lock{shared_->mutex};
    const HelperTicket ticket = shared_->queue.push(thisGroup, std::move(work));
    try {
        if (threads_.size() < shared_->queue.threadsWanted()) addThread();
    } catch (...) {
        (void)shared_->queue.withdraw(ticket); // with the lock held, it cannot have started
        throw;
    }
    shared_->changed.notifyOne();
    return ticket;
}

void HelperPool::addThread() {
    try {
        threads_.reserve(threads_.size() + 1);
        threads_.push_back(startHelperThread(threadName_, config_.helperCpus, [shared = shared_] { shared->serve(); }));
    } catch (const std::system_error&) {
        if (threads_.empty()) throw; // otherwise the threads that there are will do the work
    }
}

bool HelperPool::withdraw(HelperTicket ticket) noexcept {
    const std::lock_guard lock{shared_->mutex};
    return shared_->queue.withdraw(ticket);
}

void HelperPool::abandonIfBusy() noexcept {
    if (!shared_) return;
    const std::lock_guard lock{shared_->mutex};
    if (shared_->queue.running() == 0) return;
    for (Thread& thread : threads_) thread.detach();
    threads_.clear();
}

} // namespace pinwheel::detail
