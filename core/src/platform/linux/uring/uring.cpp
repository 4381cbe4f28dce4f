// The ring is set up with DEFER_TASKRUN. A completion then does not interrupt the reactor's thread. The kernel notes
// that it has work to finish, signals an eventfd, and finishes that work only inside `io_uring_get_events`.
//
// That call has two traps. It may finish only some of the work, and then leaves no sign of the rest. And it signals the
// eventfd for what it has finished, which would end the next sleep at once. So the eventfd is off during the call, and
// if anything is still in flight afterwards, the ring's own descriptor is asked whether work remains.

#include "platform/linux/cpu_mask.hpp"
#include "platform/linux/linux_file_platform.hpp"

#include <pinwheel/core/detail/diag/misuse.hpp>
#include <pinwheel/core/detail/loop/waker.hpp>
#include <pinwheel/core/detail/non_copyable.hpp>
#include <pinwheel/core/detail/platform/platform.hpp>

#include <liburing.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>
#include <utility>

namespace pinwheel::detail {
namespace {

/// The `errno` of a failed set-up, with a message that names the usual cause.
class RefusalCategory final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "io_uring"; }

    [[nodiscard]] std::string message(int code) const override {
        return "the kernel refuses an io_uring: " + std::system_category().message(code) + usualCause(code);
    }

    [[nodiscard]] std::error_condition default_error_condition(int code) const noexcept override {
        return std::system_category().default_error_condition(code);
    }

private:
    static const char* usualCause(int code) noexcept {
        switch (code) {
        case EPERM: return " (see the system-call filter, and the sysctl kernel.io_uring_disabled)";
        case ENOMEM: return " (see ulimit -l)";
        case EMFILE: return " (see ulimit -n)";
        case EINVAL:
        case ENOSYS:
        case EOPNOTSUPP: return " (it needs Linux 6.1 or later, built with io_uring)";
        default: return "";
        }
    }
};

std::unexpected<std::error_code> refusal(int number) noexcept {
    static const RefusalCategory category;
    return failure(std::error_code{number, category});
}

/// liburing gives a negative `errno`.
Result<void> refusalIfNegative(int returned) noexcept {
    if (returned < 0) return refusal(-returned);
    return {};
}

/// Commands in flight have their callers' memory, and only the kernel can say when it has let go. So if it will never
/// be asked again, there is no way on.
void stopUnlessTransient(int returned) noexcept {
    const int number = -returned;
    if (returned >= 0 || number == EINTR || number == EAGAIN || number == EBUSY || number == ENOMEM) return;
    misuse("the reactor's io_uring", "failed: " + systemError(number).message() +
                                         "; to filter system calls after files are in use, set Config::fileBackend "
                                         "to Helpers");
}

/// No command is ever cancelled from here. The kernel cancels one that needs a worker, if it cannot start any.
Result<std::size_t> countOf(const io_uring_cqe& entry) noexcept {
    if (entry.res == -ECANCELED) return failure(Error::ThreadLimit);
    if (entry.res < 0) return failure(systemError(-entry.res));
    return static_cast<std::size_t>(entry.res);
}

class Uring final : public IoRing, NonCopyable {
public:
    explicit Uring(unsigned depth) { completions_.reserve(depth); }
    ~Uring() override {
        if (isSetUp_) io_uring_queue_exit(&ring_);
    }

    [[nodiscard]] Result<void> setUp(const RingOptions& options) noexcept {
        constexpr unsigned flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_TASKRUN_FLAG |
                                   IORING_SETUP_SUBMIT_ALL;
        PINWHEEL_TRY(refusalIfNegative(io_uring_queue_init(options.depth, &ring_, flags)));
        isSetUp_ = true;
        if (!hasOurOpcodes()) return refusal(EOPNOTSUPP);

        eventFd_ = Descriptor{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
        if (eventFd_.get() < 0) return refusal(errno);
        PINWHEEL_TRY(refusalIfNegative(io_uring_register_eventfd(&ring_, eventFd_.get())));
        PINWHEEL_TRY(limitWorkers(options));
        return refusalIfNegative(io_uring_get_events(&ring_)); // a filter may allow the set-up, and not this
    }

    [[nodiscard]] int fd() const noexcept override { return eventFd_.get(); }

    void prepare(const IoCommand& command, void* token) noexcept override {
        io_uring_sqe* entry = io_uring_get_sqe(&ring_);
        const auto size = static_cast<unsigned>(command.memory.size());
        if (command.direction == IoDirection::Read) {
            io_uring_prep_read(entry, command.fd, command.memory.data(), size, command.offset);
        } else {
            io_uring_prep_write(entry, command.fd, command.memory.data(), size, command.offset);
        }
        io_uring_sqe_set_data(entry, token);
        ++inFlight_;
    }

    bool submit() noexcept override {
        // With work pending, liburing also asks the kernel to finish it, which has the first trap.
        stopUnlessTransient(io_uring_submit(&ring_));
        if (inFlight_ > 1) mayHaveUnmarkedWork_ = true;
        return io_uring_sq_ready(&ring_) == 0;
    }

    [[nodiscard]] bool hasCompletions() const noexcept override {
        const bool workIsMarked = (IO_URING_READ_ONCE(*ring_.sq.kflags) & IORING_SQ_TASKRUN) != 0;
        return workIsMarked || mayHaveUnmarkedWork_ || io_uring_cq_ready(&ring_) != 0;
    }

    std::span<const Completion> takeCompletions() noexcept override {
        io_uring_cq_eventfd_toggle(&ring_, false);
        stopUnlessTransient(io_uring_get_events(&ring_));
        io_uring_cq_eventfd_toggle(&ring_, true);

        emptyCompletionQueue();
        fullFence(); // work that the look below misses finds the eventfd on
        mayHaveUnmarkedWork_ = inFlight_ != 0 && platform().isReadableNow(ring_.ring_fd);
        return completions_;
    }

private:
    [[nodiscard]] bool hasOurOpcodes() noexcept {
        const std::unique_ptr<io_uring_probe, decltype(&io_uring_free_probe)> probe{io_uring_get_probe_ring(&ring_),
                                                                                    io_uring_free_probe};
        return probe && io_uring_opcode_supported(probe.get(), IORING_OP_READ) != 0 &&
               io_uring_opcode_supported(probe.get(), IORING_OP_WRITE) != 0;
    }

    /// Left alone, the kernel's workers may run on any CPU, and there can be hundreds.
    [[nodiscard]] Result<void> limitWorkers(const RingOptions& options) noexcept {
        const CpuMask cpus = maskOf(options.workerCpus);
        // As for a helper thread, CPUs that are not allowed make the workers slower, but still right.
        (void)io_uring_register_iowq_aff(&ring_, sizeof cpus, cpus.data());
        std::array boundedAndUnbounded{options.maxWorkers, options.maxWorkers};
        return refusalIfNegative(io_uring_register_iowq_max_workers(&ring_, boundedAndUnbounded.data()));
    }

    void emptyCompletionQueue() noexcept {
        completions_.clear();
        while (io_uring_cq_ready(&ring_) != 0) {
            io_uring_cqe* entry = nullptr;
            io_uring_peek_cqe(&ring_, &entry);
            completions_.push_back({io_uring_cqe_get_data(entry), countOf(*entry)});
            io_uring_cqe_seen(&ring_, entry);
            --inFlight_;
        }
    }

    io_uring ring_{};
    bool isSetUp_ = false;
    bool mayHaveUnmarkedWork_ = false;
    std::size_t inFlight_ = 0;
    Descriptor eventFd_;
    std::vector<Completion> completions_; ///< Never grows beyond the depth.
};

} // namespace

Result<std::unique_ptr<IoRing>> LinuxFilePlatform::makeRing(const RingOptions& options) {
    auto ring = std::make_unique<Uring>(options.depth);
    PINWHEEL_TRY(ring->setUp(options));
    return ring;
}

} // namespace pinwheel::detail
