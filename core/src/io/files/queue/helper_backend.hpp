#pragma once

#include "io/files/queue/transfer_backend.hpp"
#include "io/helper_pool.hpp"

#include <pinwheel/core/detail/loop/inbox.hpp>

#include <vector>

namespace pinwheel::detail {

/// Gives pieces to helper threads, where there is no ring.
///
/// A piece cannot be withdrawn once it is here. So these threads run nothing else, and are given only enough to keep
/// them busy while the reactor finds them more.
class HelperBackend final : public TransferBackend {
public:
    HelperBackend(const Config& config, Inbox& inbox, TransferQueue& queue);

    [[nodiscard]] std::size_t capacity() const noexcept override { return jobs_.size(); }
    Result<void> start(Piece& piece) noexcept override;

private:
    /// One piece's trip to a helper, and back through the inbox.
    struct Job final : InboxItem {
        void run() override { backend->finish(*this); }

        HelperBackend* backend = nullptr;
        Piece* piece = nullptr;
        Result<std::size_t> count;
    };

    void runOnHelper(Job& job) noexcept;
    void finish(Job& job) noexcept;

    FilePlatform& platform_ = filePlatform();
    Inbox& inbox_;
    TransferQueue& queue_;
    std::vector<Job> jobs_;
    List<InboxItem> freeJobs_;
    HelperPool threads_; ///< Last, so that the threads have ended before what they use is destroyed.
};

} // namespace pinwheel::detail
