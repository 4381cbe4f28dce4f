#include "support.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

namespace pinwheel::test {

void waitUntil(const std::function<bool()>& condition, std::string_view what, Duration limit,
               std::source_location where) {
    const bool inAFiber = detail::thisScheduler != nullptr && detail::thisScheduler->mayWait();
    const Clock::time_point end = Clock::now() + limit;
    while (!condition()) {
        if (Clock::now() > end) {
            std::cerr << where.file_name() << ':' << where.line() << ": gave up waiting until " << what << '\n';
            std::abort();
        }
        if (inAFiber) {
            sleepFor(200us);
        } else {
            std::this_thread::sleep_for(200us);
        }
    }
}

void settle() {
    for (int turn = 0; turn < 200; ++turn) yield();
}

void waitForEver() { sleepUntil({}); }

void computeFor(Duration duration) {
    const Clock::time_point end = Clock::now() + duration;
    while (Clock::now() < end) {
    }
}

CapturedLog::CapturedLog()
    : previous_{setLogSink([this](LogLevel level, std::string_view line) {
          const std::lock_guard lock{mutex_};
          if (level != LogLevel::Info) lines_.emplace_back(line);
      })} {}

CapturedLog::~CapturedLog() { setLogSink(previous_); }

std::vector<std::string> CapturedLog::lines() const {
    const std::lock_guard lock{mutex_};
    return lines_;
}

bool refuseSystemCall(long number, int error, std::optional<unsigned> third) {
    const std::uint8_t skipIfOther = third ? 1 : 0;
    auto program = std::to_array<sock_filter>({
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<unsigned>(number), 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, third.value_or(0), 0, skipIfOther),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | static_cast<unsigned>(error)),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    });
    const sock_fprog filter{program.size(), program.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

void skipLeakCheckInChildren() {
    setenv("LSAN_OPTIONS", "detect_leaks=0", 1); // NOLINT(concurrency-mt-unsafe): the test has started no thread
}

NoDescriptorsLeft::NoDescriptorsLeft() {
    getrlimit(RLIMIT_NOFILE, &previous_);
    const rlimit lower{256, previous_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &lower);
    while (Result<detail::Descriptor> filler = detail::Descriptor::from(eventfd(0, EFD_CLOEXEC))) {
        fillers_.push_back(std::move(*filler));
    }
}

NoDescriptorsLeft::~NoDescriptorsLeft() { setrlimit(RLIMIT_NOFILE, &previous_); }

std::size_t entriesIn(const char* directory) {
    return static_cast<std::size_t>(std::ranges::distance(std::filesystem::directory_iterator{directory}));
}

std::size_t residentBytes() {
    std::size_t pages = 0;
    std::ifstream{"/proc/self/statm"} >> pages >> pages;
    return pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

} // namespace pinwheel::test
