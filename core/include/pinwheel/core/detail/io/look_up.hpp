#pragma once

#include <pinwheel/core/detail/io/helper_ticket.hpp>
#include <pinwheel/core/detail/time/timers.hpp>

#include <functional>

namespace pinwheel::detail {

/// Blocking work that its caller can walk away from, such as `getaddrinfo`. Look-ups run on threads of their own,
/// which neither `offload` nor the reactor's end waits for. So the work must own all that it uses. A reactor's thread
/// only.
class LookUp : NonCopyable {
public:
    /// The work must not throw. Throws `std::system_error` if no thread will start.
    explicit LookUp(std::move_only_function<void()> work);
    /// Drops the work if it has not started. Never waits.
    ~LookUp();

private:
    HelperTicket ticket_;
    ExternalWork externalWork_;
};

} // namespace pinwheel::detail
