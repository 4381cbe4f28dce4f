#include "status_line.hpp"

#include <unistd.h>

#include <cstdio>

namespace pinwheel::cli {

bool StatusLine::isVisible() noexcept { return isatty(STDERR_FILENO) != 0; }

void StatusLine::show(std::string_view text) const noexcept {
    if (!isVisible()) return;
    // A terminal that has gone is no reason to end a run.
    (void)std::fprintf(stderr, "\r%.*s\033[K", static_cast<int>(text.size()), text.data());
}

} // namespace pinwheel::cli
