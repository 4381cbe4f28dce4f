#include "observe/heartbeat.hpp"

#include "observe/stall_detector.hpp"

namespace pinwheel::detail {

void Heartbeat::noteWake() noexcept {
    ++count_;
    if (detector_->isParked()) detector_->unpark();
}

bool Heartbeat::sleptSinceLastCheck() noexcept {
    const std::uint64_t count = count_;
    const bool isUnchanged = count == countAtLastCheck_;
    countAtLastCheck_ = count;
    return isUnchanged && count % 2 == 1;
}

} // namespace pinwheel::detail
