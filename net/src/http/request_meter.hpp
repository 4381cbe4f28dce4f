#pragma once

#include "http/exchange.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/host.hpp>

#include <concepts>
#include <optional>

namespace pinwheel::detail {

/// Counts the responses of one connection, whose requests follow each other on one fiber.
///
/// A reading of the counter costs a few percent of a pipelined request, so a request gets only one. The reading at its
/// end also starts the next request, and serves the check for fairness between them. Likewise the fiber stays in a
/// route's activity until the connection next uses its socket.
class RequestMeter {
public:
    /// Before a request's head is parsed. Gives that moment.
    [[nodiscard]] Cycles beginRequest() noexcept {
        if (!start_) start_ = counter_.read();
        return *start_;
    }

    /// Before the connection uses its socket outside a request's handler. That time is the connection's own.
    void pause() noexcept {
        resetCurrentActivity();
        start_.reset();
    }
    /// After a yield, or when more of a head has come.
    void restart() noexcept { start_ = counter_.read(); }

    /// Calls `dispatch`, and ends the request with the outcome that it gives. A request that is cancelled
    /// throws, and counts too.
    template <std::invocable F>
    [[nodiscard]] Exchange::Outcome count(const Exchange& exchange, F dispatch) {
        try {
            const Exchange::Outcome outcome = dispatch();
            endRequest(exchange, outcome);
            return outcome;
        } catch (...) {
            endRequest(exchange, exchange.outcome());
            throw;
        }
    }

    /// Before `exchange` is reset.
    void endRequest(const Exchange& exchange, Exchange::Outcome outcome) noexcept {
        const Cycles end = counter_.read();
        const Duration latency = rate_.toDurationQuickly(end - std::min(start_.value_or(end), end));
        start_ = end;
        if (routes_ != nullptr) routes_->count(exchange.activity(), statusToCount(exchange, outcome), latency);
    }

private:
    /// A response that is not whole must not pass for a success, whatever its head said.
    [[nodiscard]] static int statusToCount(const Exchange& exchange, Exchange::Outcome outcome) noexcept {
        if (outcome == Exchange::Outcome::Broken) return Responder::statusOfClientThatLeft;
        return outcome == Exchange::Outcome::CutShort ? 500 : exchange.status();
    }

    const CycleCounter counter_ = cycleCounterOfReactor();
    const CycleRate rate_{counter_};
    RouteAccounts* const routes_ = routesOfThisShard();
    std::optional<Cycles> start_; ///< Of the next request, or of the present one.
};

} // namespace pinwheel::detail
