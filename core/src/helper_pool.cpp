#include "helper_pool.hpp"

#include <pinwheel/core/detail/threads.hpp>
#include <utility>

namespace pinwheel::detail {

HelperPool::Ticket HelperPool::submit(Work work) {
    const std::lock_guard lock{mutex_};
    if (queue_.size() + working_ >= threads_.size() && threads_.size() < config_.offloadThreads) {
        try {
            threads_.reserve(threads_.size() + 1);
            threads_.push_back(startHelperThread("pinwheel-helper", config_.helperCpus, [this] { serve(); }));
        } catch (const std::system_error&) {
            if (threads_.empty()) throw;
        }
    }
    const Ticket ticket{++lastTicket_};
    queue_.emplace(ticket, std::move(work));
    changed_.notify_one();
    return ticket;
}

bool HelperPool::withdraw(Ticket ticket) noexcept {
    const std::lock_guard lock{mutex_};
    return queue_.erase(ticket) != 0;
}

void HelperPool::close() noexcept {
    std::unique_lock lock{mutex_};
    const auto dropped = std::exchange(queue_, {});
    closing_ = true;
    changed_.notify_all();
    lock.unlock();
    for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

void HelperPool::serve() noexcept {
    for (std::unique_lock lock{mutex_};; --working_) {
        changed_.wait(lock, [this] { return closing_ || !queue_.empty(); });
        if (closing_) return;
        auto work = queue_.extract(queue_.begin());
        ++working_;
        lock.unlock();
        work.mapped()();
        work = {};
        lock.lock();
    }
}

} // namespace pinwheel::detail
