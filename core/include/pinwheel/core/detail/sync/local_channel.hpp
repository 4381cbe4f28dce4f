#pragma once

#include <pinwheel/core/detail/fifo.hpp>
#include <pinwheel/core/detail/sched/wait_set_queue.hpp>

#include <array>
#include <exception>

namespace pinwheel::detail {

enum class End : std::uint8_t { Sending, Receiving };

/// The inside of a `channel`. Values pass straight to and from waiting fibers, so none can be overtaken.
///
/// Receivers wait only while the buffer is empty, and senders only while it is full.
template <std::move_constructible T>
class LocalChannel : NonCopyable {
public:
    using Value = T;

    explicit LocalChannel(std::size_t capacity) noexcept : capacity_{capacity} {}

    void attach(End end) noexcept {
        checkThread();
        ++ends_[std::to_underlying(end)];
    }

    void detach(End end) noexcept {
        checkThread();
        unsigned& copies = ends_[std::to_underlying(end)];
        --copies;
        if (copies != 0) return;
        close();
        if (end == End::Sending) return;
        // A value may hold a promise that its sender waits for, so values that nobody can receive are destroyed now.
        const Fifo<T> unreceivable = std::exchange(buffer_, {});
    }

    void close() noexcept {
        checkThread();
        closed_ = true;
        senders_.wakeAll();
        receivers_.wakeAll();
        waitSetsForRoom_.wakeAll();
        waitSetsForValues_.wakeAll();
    }

    [[nodiscard]] Result<bool> trySend(T& value) {
        checkThread();
        const bool ready = waitSetsForRoom_.noteReadiness(closed_ || buffer_.size() < capacity_);
        if (!ready) return false;
        if (closed_) return failure(Error::Closed);
        put(value);
        return true;
    }

    [[nodiscard, gnu::always_inline]] Result<void> send(T& value, Deadline deadline) {
        const MaybeYieldAfter fairness{"Sender::send", Cost::Memory};
        checkThread();
        if (closed_) return failure(Error::Closed);
        if (buffer_.size() == capacity_) return waitToSend(value, deadline);
        put(value);
        return {};
    }

    [[nodiscard]] bool isReadable() {
        checkThread();
        return waitSetsForValues_.noteReadiness(closed_ || !buffer_.empty());
    }

    [[nodiscard]] Result<std::optional<T>> tryReceive() {
        if (!isReadable()) return std::optional<T>{};
        if (buffer_.empty()) return failure(Error::Closed);
        return std::optional<T>{std::in_place, take()};
    }

    [[nodiscard, gnu::always_inline]] Result<T> receive(Deadline deadline) {
        maybeYieldBefore("Receiver::receive", Cost::Memory);
        checkThread();
        if (!buffer_.empty()) return Result<T>{std::in_place, take()};
        if (closed_) return failure(Error::Closed);
        WaitingReceiver receiver;
        receivers_.push(receiver);
        const Result<void> woken = wait(receiver, deadline, "channel receive");
        if (!woken) return failure(woken.error());
        if (!receiver.value) return failure(Error::Closed);
        return Result<T>{std::in_place, std::move(*receiver.value)};
    }

private:
    struct WaitingSender : Waiter {
        T* value = nullptr;       ///< Null once taken.
        std::exception_ptr error; ///< What moving the value threw.
    };
    struct WaitingReceiver : Waiter {
        std::optional<T> value;
    };

    void checkThread() const noexcept { threadChecker_.check("a channel (only a threadChannel can cross threads)"); }

    void put(T& value) {
        if (receivers_.empty()) {
            buffer_.push(std::move(value));
            waitSetsForValues_.offer();
        } else {
            auto& receiver = static_cast<WaitingReceiver&>(receivers_.front());
            receiver.value.emplace(std::move(value));
            receiver.complete();
        }
    }

    [[nodiscard]] T take() {
        T value = buffer_.pop();
        while (!senders_.empty() && buffer_.size() < capacity_) admitSender();
        if (buffer_.size() < capacity_) waitSetsForRoom_.offer();
        return value;
    }

    void admitSender() noexcept {
        auto& sender = static_cast<WaitingSender&>(senders_.front());
        try {
            buffer_.push(std::move(*sender.value));
            sender.value = nullptr;
        } catch (...) {
            sender.error = std::current_exception();
        }
        sender.complete();
    }

    [[nodiscard]] Result<void> waitToSend(T& value, Deadline deadline) {
        WaitingSender sender;
        sender.value = std::addressof(value);
        senders_.push(sender);
        const Result<void> woken = wait(sender, deadline, "channel send");
        if (sender.error) std::rethrow_exception(sender.error);
        const bool wokenByClose = woken && sender.value != nullptr;
        if (wokenByClose) return failure(Error::Closed);
        return woken;
    }

    ThreadChecker threadChecker_;
    Fifo<T> buffer_;
    std::size_t capacity_;
    WaitQueue senders_;
    WaitQueue receivers_;
    WaitSetQueue waitSetsForRoom_;
    WaitSetQueue waitSetsForValues_;
    std::array<unsigned, 2> ends_{};
    bool closed_ = false;
};

} // namespace pinwheel::detail
