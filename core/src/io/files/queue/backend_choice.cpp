#include "io/files/queue/backend_choice.hpp"

#include <pinwheel/core/detail/platform/threads.hpp>
#include <pinwheel/core/detail/sched/outcome.hpp>
#include <pinwheel/core/file_system.hpp>

#include <algorithm>

namespace pinwheel {

detail::RingChoice detail::chooseRing(const Config& config) {
    if (config.fileBackend == Config::FileBackend::Helpers) return {.whyNotTried = "helper threads were asked for"};
    if (config.fileBackend == Config::FileBackend::Automatic && filePlatform().hasSystemCallFilter()) {
        return {.whyNotTried = "a system-call filter is in force, and might kill a thread that asks for an io_uring"};
    }

    const std::vector<unsigned> cpus = cpusForHelpers(config.helperCpus);
    const std::size_t workers = std::min(config.offloadThreads, config.maxFileOperations);
    Result<std::unique_ptr<IoRing>> ring = filePlatform().makeRing({
        .depth = static_cast<unsigned>(config.maxFileOperations),
        .maxWorkers = static_cast<unsigned>(workers),
        .workerCpus = cpus,
    });
    if (!ring) return {.refusal = ring.error()};
    return {.ring = std::move(*ring)};
}

namespace {

Result<FileBackendChoice> probeOnThisThread(const Config& config) {
    const detail::RingChoice choice = detail::chooseRing(config);
    if (choice.ring) return FileBackendChoice{Config::FileBackend::Uring, "the kernel allows an io_uring"};
    if (config.fileBackend == Config::FileBackend::Uring) return failure(choice.refusal);
    const std::string reason = choice.refusal ? choice.refusal.message() : choice.whyNotTried;
    return FileBackendChoice{Config::FileBackend::Helpers, reason};
}

} // namespace

/// The end of a ring interrupts a system call of the thread that made it, so the probe has a thread of its own. That
/// inherits the caller's system-call filter.
Result<FileBackendChoice> probeFileBackend(const Config& config) {
    detail::FilePlatform& platform = detail::filePlatform();
    const auto probe = [&] {
        detail::thisFilePlatform = &platform;
        return probeOnThisThread(config);
    };
    detail::Outcome<Result<FileBackendChoice>> outcome;
    detail::startThread("pinwheel-probe", [&] { outcome.capture(probe); }).join();
    return outcome.take();
}

} // namespace pinwheel
