#pragma once

#include <pinwheel/core/detail/sched/wait.hpp>

#include <boost/intrusive/set_hook.hpp>

#include <cstdint>

namespace pinwheel {
namespace detail {

struct SuspensionEntry : boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
    std::uint64_t id = 0; ///< Never reused in its reactor.
    Waiter waiter;
};

} // namespace detail

/// The right to end one Suspension, once. However late a token is used, it does nothing to any other wait.
///
/// Any thread may copy one. No call waits.
class ResumeToken {
public:
    /// A token that resumes nothing.
    ResumeToken() = default;

    /// Ends the wait, whether it has begun or not. Gives false if the Suspension has been resumed already, or has gone.
    /// Its reactor's thread only.
    bool resume() const noexcept;

private:
    friend class Suspension;
    explicit ResumeToken(std::uint64_t id) noexcept : id_{id}, reactor_{detail::thisReactorSerial} {}

    std::uint64_t id_ = 0;
    detail::ReactorSerial reactor_ = detail::ReactorSerial::None;
};

/// One wait of a fiber for an idler or a callback, which may answer after the fiber has given up.
///
/// A local variable of the fiber that waits. Unless a call says otherwise it never waits.
///
///     Suspension suspension;
///     idler.whenDone([token = suspension.token()] { token.resume(); });
///     PINWHEEL_TRY(suspension.wait(1s));
class Suspension : detail::NonCopyable {
public:
    Suspension() noexcept;

    /// For whoever is to end the wait.
    [[nodiscard]] ResumeToken token() const noexcept { return token_; }

    /// Returns once the token has been used. After a timeout the fiber can wait again. Waits.
    Result<void> wait(Deadline deadline = {});

private:
    const detail::FiberControl* fiber_;
    detail::SuspensionEntry entry_;
    ResumeToken token_;
};

} // namespace pinwheel
