#include "io/files/queue/helper_backend.hpp"

#include "io/files/queue/transfer_queue.hpp"

#include <algorithm>

namespace pinwheel::detail {
namespace {

std::size_t jobsFor(const Config& config) noexcept {
    constexpr std::size_t jobsForEachThread = 2;
    const std::size_t threads = std::min(config.offloadThreads, config.maxFileOperations);
    return std::min(jobsForEachThread * threads, config.maxFileOperations);
}

} // namespace

HelperBackend::HelperBackend(const Config& config, Inbox& inbox, TransferQueue& queue)
    : inbox_{inbox}, queue_{queue}, jobs_(jobsFor(config)), threads_{config, "pinwheel-disk"} {
    for (Job& job : jobs_) {
        job.backend = this;
        freeJobs_.push_back(job);
    }
}

Result<void> HelperBackend::start(Piece& piece) noexcept {
    Job& job = static_cast<Job&>(freeJobs_.front());
    freeJobs_.pop_front();
    job.piece = &piece;

    std::error_code error;
    try {
        const ThisGroupGuard group{piece.transfer->group()};
        threads_.submit([this, &job] { runOnHelper(job); });
        return {};
    } catch (const std::system_error&) {
        error = Error::ThreadLimit;
    } catch (const std::bad_alloc&) {
        error = std::make_error_code(std::errc::not_enough_memory);
    }
    freeJobs_.push_front(job);
    return failure(error);
}

void HelperBackend::runOnHelper(Job& job) noexcept {
    job.count = platform_.transfer(job.piece->command);
    (void)inbox_.post(Inbox::Accepts::WakeUps, static_cast<InboxItem&>(job)); // accepted while the reactor has a fiber
}

void HelperBackend::finish(Job& job) noexcept {
    Piece& piece = *job.piece;
    const Result<std::size_t> count = job.count;
    freeJobs_.push_front(job);
    queue_.commandEnded(piece, count);
}

} // namespace pinwheel::detail
