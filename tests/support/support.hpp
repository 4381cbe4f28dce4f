#pragma once

#include <pinwheel/core.hpp>

#include <gmock/gmock.h>

#include <sys/resource.h>

#include <concepts>
#include <cstdlib>
#include <mutex>
#include <source_location>
#include <string>
#include <vector>

namespace pinwheel::test {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

#if defined(PINWHEEL_ASAN) || defined(PINWHEEL_TSAN)
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

/// Under qemu-user, where memory and its flags are the emulator's.
[[nodiscard]] inline bool emulated() { return secure_getenv("PINWHEEL_EMULATED") != nullptr; }

/// A count of repetitions, lowered where a sanitizer makes each one far slower.
[[nodiscard]] constexpr int scaled(int count) { return sanitized ? count / 20 : count; }

/// Runs `body` as the first fiber of a new reactor.
template <std::invocable F>
void inFiber(F body, const Config& config = {}) {
    Reactor{config}.run(body);
}

/// As `inFiber`, with time that jumps to each timer as soon as nothing else can run.
template <std::invocable F>
void inSimulatedTime(F body) {
    ManualClock clock{ManualClock::Mode::SkipWhenIdle};
    inFiber(body, {.clock = &clock});
}

/// Empty for success.
template <typename T>
[[nodiscard]] std::error_code errorOf(const Result<T>& result) {
    return result ? std::error_code{} : result.error();
}

/// The message of the `Exception` that `function` throws.
template <typename Exception = std::exception, std::invocable F>
[[nodiscard]] std::string messageOf(F function) {
    try {
        (void)function();
    } catch (const Exception& exception) {
        return exception.what();
    }
    return "nothing was thrown";
}

/// The code of the `std::system_error` that `function` throws.
template <std::invocable F>
[[nodiscard]] std::error_code codeOf(F function) {
    try {
        (void)function();
    } catch (const std::system_error& error) {
        return error.code();
    }
    return {};
}

template <std::invocable F>
struct AtExit {
    F function;
    ~AtExit() { function(); }
};

/// Looks until `condition` holds, from a fiber or an ordinary thread. After `limit` of real time it says what it waited
/// for, and where, and stops the program, since the rest of the test would only hang.
void waitUntil(const std::function<bool()>& condition, std::string_view what = "the condition holds",
               Duration limit = 60s, std::source_location where = std::source_location::current());

/// Gives everything that is runnable several turns.
void settle();

void waitForEver();
void computeFor(Duration duration);

/// Keeps the library's warnings and errors, while it lives.
class CapturedLog {
public:
    CapturedLog();
    ~CapturedLog();
    [[nodiscard]] std::vector<std::string> lines() const;

private:
    mutable std::mutex mutex_;
    std::vector<std::string> lines_;
    LogSink previous_;
};

/// From now on, the calling thread and those that it starts get `error` from a system call; if `third` is given, only
/// when that is the third argument. False where the kernel cannot do that, as under an emulator.
[[nodiscard]] bool refuseSystemCall(long number, int error, std::optional<unsigned> third = {});

/// For the death tests that follow. At an exit, LeakSanitizer does not see the stacks of fibers that are parked, nor a
/// thread's own while it runs a fiber.
void skipLeakCheckInChildren();

/// While it lives, the process can open no more descriptors.
class NoDescriptorsLeft {
public:
    NoDescriptorsLeft();
    ~NoDescriptorsLeft();

private:
    rlimit previous_{};
    std::vector<detail::Descriptor> fillers_;
};

[[nodiscard]] std::size_t entriesIn(const char* directory);
[[nodiscard]] std::size_t residentBytes();

} // namespace pinwheel::test
