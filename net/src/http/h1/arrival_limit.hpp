#pragma once

#include <pinwheel/core/time.hpp>

#include <sys/ioctl.h>

#include <algorithm>
#include <optional>

namespace pinwheel::detail {

/// The time by which a head or a body must have arrived.
///
/// A read times out only when it would wait, so a client that always has more ready would never meet the deadline. But
/// what arrived in time is no timeout, however late the shard comes to read it. So once the time is up, only as much
/// more may be read as had been received by then.
class ArrivalLimit {
public:
    ArrivalLimit(Duration timeout, int fd) noexcept : deadline_{timeout}, fd_{fd} {}

    [[nodiscard]] Deadline deadline() const noexcept { return deadline_; }
    void noteRead(std::size_t count) noexcept {
        hasRead_ = true;
        if (lateBytesLeft_) *lateBytesLeft_ -= std::min(count, *lateBytesLeft_);
    }
    [[nodiscard]] bool allowsAnotherRead() noexcept {
        if (!hasRead_) return true; // which spares most requests a look at the clock
        if (!lateBytesLeft_ && now() >= deadline_.when()) lateBytesLeft_ = bytesInKernel() + mostBytesInTls;
        return lateBytesLeft_ != std::size_t{0};
    }

private:
    /// More than OpenSSL takes from the socket ahead of its reader.
    static constexpr std::size_t mostBytesInTls = std::size_t{64} * 1024;

    [[nodiscard]] std::size_t bytesInKernel() const noexcept {
        int count = 0;
        return ioctl(fd_, FIONREAD, &count) == 0 ? static_cast<std::size_t>(count) : 0;
    }

    Deadline deadline_;
    int fd_;
    bool hasRead_ = false;
    std::optional<std::size_t> lateBytesLeft_; ///< Empty until the time is up.
};

} // namespace pinwheel::detail
