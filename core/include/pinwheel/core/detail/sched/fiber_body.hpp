#pragma once

#include <pinwheel/core/detail/sched/outcome.hpp>
#include <pinwheel/core/detail/sched/scheduler.hpp>

#include <memory>
#include <new>
#include <optional>

namespace pinwheel::detail {

template <typename T>
class BodyWithOutcome : public FiberBody {
public:
    Outcome<T> outcome;

protected:
    ~BodyWithOutcome() = default;
};

template <std::invocable F>
class Body final : public BodyWithOutcome<ValueOf<F>> {
public:
    template <typename G>
    Body(std::in_place_t, G&& function) : function_{std::in_place, std::forward<G>(function)} {}

    /// A small body lies on its fiber's stack, so that spawning allocates nothing.
    [[nodiscard]] static constexpr bool fitsOnStack() noexcept {
        return sizeof(Body) <= 2048 && alignof(Body) <= alignof(FiberControl);
    }

    void run() noexcept override {
        this->outcome.capture(*function_);
        function_.reset(); // here, because the destructors of its captures may wait
    }

    std::exception_ptr dispose() noexcept override {
        std::exception_ptr error = std::move(this->outcome.error);
        if constexpr (fitsOnStack()) {
            std::destroy_at(this);
        } else {
            delete this;
        }
        return error;
    }

private:
    std::optional<F> function_;
};

/// Makes a parked fiber that will call `function`.
template <typename F>
[[nodiscard]] FiberControl& createFiber(Scheduler& scheduler, F&& function,
                                        const Label& label = labelOf<WorkKind::Fiber, std::decay_t<F>>,
                                        StopRole role = StopRole::Ordinary) {
    using ItsBody = Body<std::decay_t<F>>;
    FiberControl& fiber = scheduler.reserve(role);
    auto* top = reinterpret_cast<std::byte*>(&fiber);
    try {
        ItsBody* body = nullptr;
        if constexpr (ItsBody::fitsOnStack()) {
            top -= sizeof(ItsBody);
            body = new (top) ItsBody{std::in_place, std::forward<F>(function)};
        } else {
            body = new ItsBody{std::in_place, std::forward<F>(function)};
        }
        scheduler.launch(fiber, *body, top, label);
    } catch (...) {
        scheduler.abandon(fiber);
        throw;
    }
    return fiber;
}

} // namespace pinwheel::detail
