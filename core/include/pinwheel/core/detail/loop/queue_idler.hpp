#pragma once

#include <pinwheel/core/idler.hpp>

namespace pinwheel::detail {

/// An idler with a queue that may take several polls to serve. A deadline waits for what was in it at the time.
class QueueIdler : public WaitableIdler {
public:
    /// Marks the present end of the queue.
    virtual void recordBacklog() noexcept = 0;
    /// Whether anything ahead of the latest mark has yet to be served.
    [[nodiscard]] virtual bool backlogRemains() noexcept = 0;
};

} // namespace pinwheel::detail
