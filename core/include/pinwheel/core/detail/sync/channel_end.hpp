#pragma once

#include <pinwheel/core/detail/sync/local_channel.hpp>

#include <memory>
#include <stdexcept>
#include <utility>

namespace pinwheel::detail {

/// One counted reference to an end of a LocalChannel or a SharedChannel. `channel.hpp` documents the ends' calls.
template <typename Channel, End Which>
class ChannelEnd {
public:
    ChannelEnd() = default;
    explicit ChannelEnd(std::shared_ptr<Channel> channel) noexcept : channel_{std::move(channel)} {
        if (channel_) channel_->attach(Which);
    }
    ChannelEnd(const ChannelEnd& other) noexcept : ChannelEnd{other.channel_} {}
    ChannelEnd(ChannelEnd&&) noexcept = default;
    ChannelEnd& operator=(ChannelEnd other) noexcept {
        channel_.swap(other.channel_);
        return *this;
    }
    ~ChannelEnd() {
        if (channel_) channel_->detach(Which);
    }

    void close() const noexcept { inside().close(); }

protected:
    [[nodiscard]] Channel& inside() const noexcept {
        if (!channel_) misuse("a channel's end", "was used while it was empty or moved from");
        return *channel_;
    }

private:
    std::shared_ptr<Channel> channel_;
};

template <typename Channel>
class SendingEnd : public ChannelEnd<Channel, End::Sending> {
public:
    using Value = typename Channel::Value;
    using ChannelEnd<Channel, End::Sending>::ChannelEnd;

    [[gnu::always_inline]] Result<void> send(Value&& value, Deadline deadline = {}) const {
        return this->inside().send(value, deadline);
    }
    [[gnu::always_inline]] Result<void> send(const Value& value, Deadline deadline = {}) const {
        return send(Value(value), deadline);
    }

    [[nodiscard]] Result<bool> trySend(Value&& value) const { return this->inside().trySend(value); }
    [[nodiscard]] Result<bool> trySend(const Value& value) const { return trySend(Value(value)); }
};

template <typename Channel>
class ReceivingEnd : public ChannelEnd<Channel, End::Receiving> {
public:
    using Value = typename Channel::Value;
    using ChannelEnd<Channel, End::Receiving>::ChannelEnd;

    [[nodiscard, gnu::always_inline]] Result<Value> receive(Deadline deadline = {}) const {
        return this->inside().receive(deadline);
    }

    [[nodiscard]] Result<std::optional<Value>> tryReceive() const { return this->inside().tryReceive(); }

    [[nodiscard]] bool isReadable() const { return this->inside().isReadable(); }
};

template <typename Channel>
[[nodiscard]] std::pair<SendingEnd<Channel>, ReceivingEnd<Channel>> makeChannel(std::size_t capacity) {
    if (capacity == 0) throw std::invalid_argument{"a channel's capacity is 0; it must be at least 1"};
    const auto inside = std::make_shared<Channel>(capacity);
    return {SendingEnd<Channel>{inside}, ReceivingEnd<Channel>{inside}};
}

} // namespace pinwheel::detail
