#include "io/helper_pool.hpp"

#include <pinwheel/core/detail/platform/thread_condition.hpp>

#include <map>
#include <mutex>
#include <utility>

namespace pinwheel::detail {

struct HelperPool::Queue {
    void serve() noexcept {
        std::unique_lock lock{mutex};
        for (;;) {
            changed.wait(lock, [this] { return closed || !waiting.empty(); });
            if (closed) return;
            auto work = waiting.extract(waiting.begin());
            ++working;
            lock.unlock();
            work.mapped()();
            work = {}; // its captures are destroyed without the lock
            lock.lock();
            --working;
        }
    }

    std::mutex mutex;
    ThreadCondition changed;
    std::map<Ticket, Work> waiting;
    std::size_t working = 0;
    bool closed = false;
};

HelperPool::~HelperPool() {
    if (!queue_) return;
    std::unique_lock lock{queue_->mutex};
    const auto dropped = std::exchange(queue_->waiting, {});
    queue_->closed = true;
    queue_->changed.notifyAll();
    lock.unlock();
    for (Thread& thread : threads_) thread.join();
}

HelperPool::Ticket HelperPool::submit(Work work) {
    if (!queue_) queue_ = std::make_shared<Queue>();
    const std::lock_guard lock{queue_->mutex};
    const bool allAreTaken = queue_->waiting.size() + queue_->working >= threads_.size();
    if (allAreTaken && threads_.size() < config_.offloadThreads) {
        try {
            threads_.reserve(threads_.size() + 1);
            threads_.push_back(
                startHelperThread(threadName_, config_.helperCpus, [queue = queue_] { queue->serve(); }));
        } catch (const std::system_error&) {
            if (threads_.empty()) throw; // otherwise the threads that there are will do the work
        }
    }
    ++lastTicket_;
    const Ticket ticket{lastTicket_};
    queue_->waiting.emplace(ticket, std::move(work));
    queue_->changed.notifyOne();
    return ticket;
}

bool HelperPool::withdraw(Ticket ticket) noexcept {
    const std::lock_guard lock{queue_->mutex};
    return queue_->waiting.erase(ticket) != 0;
}

void HelperPool::abandonIfBusy() noexcept {
    if (!queue_) return;
    const std::lock_guard lock{queue_->mutex};
    if (queue_->working == 0) return;
    for (Thread& thread : threads_) thread.detach();
    threads_.clear();
}

} // namespace pinwheel::detail
