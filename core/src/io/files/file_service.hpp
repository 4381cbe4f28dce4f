#pragma once

#include "io/files/queue/ring_backend.hpp"
#include "io/files/queue/transfer_queue.hpp"
#include "io/helper_pool.hpp"

#include <memory>
#include <optional>

namespace pinwheel::detail {

struct ReactorState;

/// All that one reactor has for files. A reactor that uses none makes no ring and no thread. Its reactor's thread only.
class FileService : NonCopyable {
public:
    FileService(ReactorState& reactor, const Config& config) noexcept
        : reactor_{reactor}, helpers_{config, "pinwheel-file"} {}

    /// Chooses the back end, the first time. Fails only if `Config::fileBackend` insists on a ring, and there is none.
    [[nodiscard]] Result<void> start() { return transfers_ ? Result<void>{} : chooseBackend(); }

    /// After `start`.
    [[nodiscard]] TransferQueue& transfers() noexcept { return *transfers_; }
    /// For the calls that the kernel can make only by blocking a thread. A ring would hand them to a thread too.
    [[nodiscard]] HelperPool& helpers() noexcept { return helpers_; }

    /// Whether a system-call filter was in force when this was first asked. It might kill for an unusual call.
    [[nodiscard]] bool isFiltered() noexcept {
        if (!isFiltered_) isFiltered_ = filePlatform().hasSystemCallFilter();
        return *isFiltered_;
    }

    /// Null if there is no ring. It must stay registered for as long as a fiber can wait for it.
    [[nodiscard]] const WaitableIdler* idler() const noexcept { return ring_; }
    [[nodiscard]] bool waitsForRing() const noexcept { return ring_ != nullptr && ring_->hasPieces(); }

private:
    [[nodiscard]] Result<void> chooseBackend();

    ReactorState& reactor_;
    HelperPool helpers_;
    std::unique_ptr<TransferQueue> transfers_;
    RingBackend* ring_ = nullptr; ///< Owned by `transfers_`.
    std::optional<bool> isFiltered_;
};

} // namespace pinwheel::detail
