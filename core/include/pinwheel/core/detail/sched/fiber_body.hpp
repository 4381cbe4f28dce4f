#pragma once

#include <pinwheel/core/detail/sched/fiber_control.hpp>
#include <pinwheel/core/detail/sched/outcome.hpp>

#include <memory>
#include <new>
#include <optional>

namespace pinwheel::detail {

/// The part of a body that `Fiber<T>` reads, without knowing the type of the function.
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
        function_.reset(); // the destructors of its captures may wait, so they must run on the fiber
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

} // namespace pinwheel::detail
