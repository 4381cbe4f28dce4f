#pragma once

#include <pinwheel/core/detail/sync/local_channel.hpp>
#include <pinwheel/core/detail/sync/shared_wait_list.hpp>

namespace pinwheel::detail {

/// The inside of a `threadChannel`: LocalChannel's calls, for any thread. The mutex is never held across a switch.
template <std::move_constructible T>
class SharedChannel : NonCopyable {
public:
    using Value = T;

    explicit SharedChannel(std::size_t capacity) noexcept : capacity_{capacity} {}

    void attach(End end) noexcept {
        const Lock lock{mutex_};
        ++ends_[std::to_underlying(end)];
    }
    void detach(End end) noexcept {
        Lock lock{mutex_};
        unsigned& copies = ends_[std::to_underlying(end)];
        --copies;
        if (copies != 0) return;
        lock.unlock();
        close();
        if (end == End::Sending) return;
        lock.lock();
        const Fifo<T> unreceivable = std::exchange(buffer_, {});
        lock.unlock(); // first, since a value's destructor may use this channel
    }

    void close() noexcept {
        const Lock lock{mutex_};
        closed_ = true;
        forRoom_.notifyAll();
        forValues_.notifyAll();
    }

    /// Sets memory aside for one `sendReserved`, whatever the capacity.
    void reserve() {
        const Lock lock{mutex_};
        buffer_.reserve(buffer_.size() + reserved_ + 1);
        ++reserved_;
    }

    /// A tick that calls this has not used a source. Throws only if moving the value does, and the reservation then
    /// stands.
    void sendReserved(T& value) {
        const Lock lock{mutex_};
        (void)put(value); // a closed channel has no receiver to miss the value
        --reserved_;
    }

    [[nodiscard]] Result<bool> trySend(T& value) {
        const Lock lock{mutex_};
        const bool ready = forRoom_.noteReadiness(canSend());
        if (!ready) return false;
        PINWHEEL_TRY(put(value));
        return true;
    }

    [[nodiscard]] Result<void> send(T& value, Deadline deadline) {
        const MaybeYieldAfterIfFiber fairness{"ThreadSender::send"};
        return sendWithoutYield(value, deadline);
    }

    /// For a caller that has a MaybeYieldAfter of its own.
    [[nodiscard]] Result<void> sendWithoutYield(T& value, Deadline deadline) {
        Lock lock{mutex_};
        PINWHEEL_TRY(forRoom_.wait(lock, [this] { return canSend(); }, deadline, "threadChannel send"));
        return put(value);
    }

    [[nodiscard]] bool isReadable() {
        const Lock lock{mutex_};
        return forValues_.noteReadiness(canReceive());
    }

    [[nodiscard]] Result<std::optional<T>> tryReceive() {
        const Lock lock{mutex_};
        const bool ready = forValues_.noteReadiness(canReceive());
        if (!ready) return std::optional<T>{};
        if (buffer_.empty()) return failure(Error::Closed);
        return std::optional<T>{std::in_place, take()};
    }

    [[nodiscard]] Result<T> receive(Deadline deadline) {
        maybeYieldBeforeIfFiber("receiving from another thread");
        Lock lock{mutex_};
        const Result<void> woken = forValues_.wait(lock, [this] { return canReceive(); }, deadline, "another thread");
        if (!woken) return failure(woken.error());
        if (buffer_.empty()) return failure(Error::Closed);
        return Result<T>{std::in_place, take()};
    }

private:
    using Lock = SharedWaitList::Lock;

    [[nodiscard]] bool canSend() const noexcept { return closed_ || buffer_.size() < capacity_; }
    [[nodiscard]] bool canReceive() const noexcept { return closed_ || !buffer_.empty(); }

    [[nodiscard]] Result<void> put(T& value) {
        if (closed_) return failure(Error::Closed);
        try {
            buffer_.push(std::move(value));
        } catch (...) {
            forRoom_.notifyOne(); // the room is still there
            throw;
        }
        forValues_.notifyOne();
        return {};
    }

    [[nodiscard]] T take() {
        forRoom_.notifyOne();
        try {
            return buffer_.pop();
        } catch (...) {
            forValues_.notifyOne(); // the value is still there
            throw;
        }
    }

    std::mutex mutex_;
    Fifo<T> buffer_;
    std::size_t capacity_;
    std::size_t reserved_ = 0;
    SharedWaitList forRoom_;
    SharedWaitList forValues_;
    std::array<unsigned, 2> ends_{};
    bool closed_ = false;
};

} // namespace pinwheel::detail
