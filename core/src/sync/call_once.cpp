#include <pinwheel/core/call_once.hpp>

namespace pinwheel {

Result<void> detail::callOnceInTurn(OnceFlag& flag, const std::function<void()>& function, Deadline deadline) {
    const OnceFlag::Caller self{std::this_thread::get_id(), currentFiberOrNull()};
    std::unique_lock lock{flag.mutex_};
    if (flag.running_ == self) misuse("callOnce", "was called by its own function, and would wait for ever");
    PINWHEEL_TRY(flag.waiters_.wait(lock, [&] { return !flag.running_; }, deadline, "callOnce"));
    if (flag.done_.load(std::memory_order_relaxed)) return {};

    flag.running_ = self;
    lock.unlock();
    try {
        function();
    } catch (...) {
        lock.lock();
        flag.running_.reset();
        flag.waiters_.notifyOne();
        throw;
    }
    lock.lock();
    flag.running_.reset();
    flag.done_.store(true, std::memory_order_release);
    flag.waiters_.notifyAll();
    return {};
}

} // namespace pinwheel
