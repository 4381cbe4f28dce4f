#include "platform/sim/linux/thread_census.hpp"

#include "platform/linux/linux_platform.hpp"
#include "platform/sim/linux/real_thread.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

namespace pinwheel::detail::sim {
namespace {

constexpr const char* taskPath = "/proc/self/task";

/// Empty if there is no `/proc`.
std::set<int> listThreads() {
    std::set<int> ids;
    std::error_code error;
    std::filesystem::directory_iterator entry{taskPath, error};
    while (!error && entry != std::filesystem::directory_iterator{}) {
        ids.insert(std::stoi(entry->path().filename()));
        entry.increment(error);
    }
    return ids;
}

} // namespace

ThreadCensus::ThreadCensus()
    : taskDirectory_{open(taskPath, O_PATH | O_CLOEXEC)}, expectedCount_{countThreads()}, accountedFor_{listThreads()},
      strayWakeUpsBefore_{strayWakeUps()} {}

ThreadCensus::~ThreadCensus() {
    if (taskDirectory_ >= 0) close(taskDirectory_);
}

/// The directory has a link for each thread, and a constant number of others.
std::uint64_t ThreadCensus::countThreads() const noexcept {
    struct stat status{};
    return fstat(taskDirectory_, &status) == 0 ? status.st_nlink : 0;
}

bool ThreadCensus::mayHaveForeignThread() noexcept {
    const std::uint64_t count = countThreads();
    return count > std::exchange(expectedCount_, count) || strayWakeUps() != strayWakeUpsBefore_;
}

std::optional<ForeignThread> ThreadCensus::findForeignThread(std::span<const int> own) const {
    for (const int id : listThreads()) {
        const bool isKnown = std::ranges::count(own, id) != 0 || accountedFor_.contains(id);
        if (isKnown) continue;
        const std::optional<RealThreadStatus> status = statusOfRealThread(id);
        if (!status || !status->name.starts_with(markOfSimulatedThread)) continue;
        return ForeignThread{status->name.substr(markOfSimulatedThread.size())};
    }
    if (strayWakeUps() != strayWakeUpsBefore_) return ForeignThread{};
    return std::nullopt;
}

} // namespace pinwheel::detail::sim
