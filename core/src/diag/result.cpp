#include <pinwheel/core/result.hpp>

#include <cerrno>
#include <string>

namespace pinwheel {
namespace {

class Category final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "pinwheel"; }

    [[nodiscard]] std::string message(int code) const override {
        switch (static_cast<Error>(code)) {
        case Error::Stopped: return "stopped, or stopping";
        case Error::Closed: return "closed";
        case Error::NoEpollIdler: return "this needs the epoll idler; set Config::registerDefaultIdler";
        case Error::TooManyFibers: return "too many fibers; raise Config::maxFibers";
        case Error::TooManyMappings:
            return "no mapping is left for a stack's guard; raise the sysctl vm.max_map_count, or use Linux 6.13 or "
                   "later";
        case Error::DescriptorLimit: return "too many open descriptors; raise RLIMIT_NOFILE (ulimit -n)";
        case Error::BrokenPromise: return "the promise was dropped unfulfilled";
        case Error::EndOfStream: return "the stream ended too soon";
        case Error::InvalidAddress: return "not an address such as 127.0.0.1:80, [::1]:80, :80 or unix:/path";
        case Error::NulInPath: return "the path has a NUL character in it";
        case Error::Misaligned:
            return "misaligned direct I/O; the offset, the length and the buffer's address must be multiples of "
                   "File::alignment()";
        case Error::NoDirectIo: return "the file system has no direct I/O for this file; open it without `direct`";
        case Error::FileLocked: return "the file is locked, by another process or another File";
        case Error::BuiltWithoutUring: return "this build of Pinwheel has no io_uring; build it with liburing";
        case Error::ThreadLimit: return "no thread can be started for the read or write; see ulimit -u and pids.max";
        case Error::Lagged: return "the subscriber fell too far behind; see SubscriptionOptions::backlog";
        }
        return "unknown error";
    }

    [[nodiscard]] std::error_condition default_error_condition(int code) const noexcept override {
        switch (static_cast<Error>(code)) {
        case Error::TooManyFibers:
        case Error::ThreadLimit: return std::errc::resource_unavailable_try_again;
        case Error::TooManyMappings: return std::errc::not_enough_memory;
        case Error::DescriptorLimit: return std::errc::too_many_files_open;
        case Error::InvalidAddress:
        case Error::NulInPath:
        case Error::Misaligned:
        case Error::NoDirectIo: return std::errc::invalid_argument;
        case Error::FileLocked: return std::errc::operation_would_block;
        case Error::BuiltWithoutUring: return std::errc::function_not_supported;
        default: return {code, *this};
        }
    }
};

} // namespace

std::error_code make_error_code(Error error) noexcept {
    static const Category category;
    return {static_cast<int>(error), category};
}

std::error_code detail::systemError(int number) noexcept {
    if (number == EMFILE) return Error::DescriptorLimit;
    return {number, std::system_category()};
}

} // namespace pinwheel
