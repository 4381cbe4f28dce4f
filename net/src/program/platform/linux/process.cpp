#include "process.hpp"

#include <sys/resource.h>

#include <csignal>
#include <cstdio>

namespace pinwheel::detail {

void raiseDescriptorLimit() noexcept {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &limit); // the program can still run, with fewer connections
}

void announce(std::string_view text) noexcept {
    // A server whose stdout is closed or full can still serve.
    (void)std::fwrite(text.data(), 1, text.size(), stdout);
    (void)std::fflush(stdout);
}

int stallBacktraceSignal() noexcept { return SIGRTMIN; }

} // namespace pinwheel::detail
