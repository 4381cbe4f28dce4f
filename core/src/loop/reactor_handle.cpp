#include <pinwheel/core/reactor_handle.hpp>

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/reactor.hpp>

namespace pinwheel {

Result<void> ReactorHandle::send(std::unique_ptr<detail::TaskControl> task) const {
    if (!inbox_) return failure(Error::Stopped);
    auto start = [task = std::move(task)]() mutable { detail::TaskControl::start(std::move(task), detail::thisGroup); };
    return inbox_->postInGroup(detail::Inbox::Accepts::Work, std::move(start));
}

Result<void> ReactorHandle::shutdown() const {
    if (!inbox_) return failure(Error::Stopped);
    return inbox_->post(detail::Inbox::Accepts::Work, detail::shutDownAfterDeferredWork,
                        detail::Inbox::Accepts::WakeUps);
}

} // namespace pinwheel
