#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <wslay/wslay.h>

#include <memory>
#include <new>

namespace pinwheel::detail {

/// wslay's state for framing, whose callbacks reach an `Owner`. It takes over 4 KiB, which is too much for a silent
/// socket to keep, and too slow to make for each message. So a socket borrows one only while it is inside a frame.
template <typename Owner>
class FrameContext : NonCopyable {
public:
    /// Keeps one context that is between frames, for the next borrower.
    class Spare {
    public:
        [[nodiscard]] std::unique_ptr<FrameContext> lend(Owner& owner, const wslay_frame_callbacks& callbacks) {
            if (!context_) context_ = std::make_unique<FrameContext>(callbacks);
            context_->owner_ = &owner;
            return std::move(context_);
        }
        void takeBack(std::unique_ptr<FrameContext> context) noexcept { context_ = std::move(context); }

    private:
        std::unique_ptr<FrameContext> context_;
    };

    explicit FrameContext(const wslay_frame_callbacks& callbacks) {
        if (wslay_frame_context_init(&native_, &callbacks, this) != 0) throw std::bad_alloc{};
    }
    ~FrameContext() { wslay_frame_context_free(native_); }

    [[nodiscard]] wslay_frame_context* native() const noexcept { return native_; }
    /// From what wslay gives a callback.
    [[nodiscard]] static Owner& ownerOf(void* data) noexcept { return *static_cast<FrameContext*>(data)->owner_; }

private:
    wslay_frame_context* native_ = nullptr;
    Owner* owner_ = nullptr;
};

} // namespace pinwheel::detail
