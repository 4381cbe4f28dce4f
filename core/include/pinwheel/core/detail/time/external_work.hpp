#pragma once

#include <pinwheel/core/detail/sched/scheduler.hpp>

namespace pinwheel::detail {

/// While it lives, another thread is working for this thread's reactor. That takes real time, so a ManualClock must
/// not skip to a deadline meanwhile. Its reactor's thread only.
class ExternalWork : NonCopyable {
public:
    ExternalWork() noexcept { thisScheduler->beginWorkElsewhere(); }
    ~ExternalWork() { thisScheduler->endWorkElsewhere(); }
};

} // namespace pinwheel::detail
