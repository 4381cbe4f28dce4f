#pragma once

#include <pinwheel/core/config.hpp>
#include <pinwheel/core/detail/platform/file_platform.hpp>

#include <memory>

namespace pinwheel::detail {

/// The ring that `Config::fileBackend` asks for, for the calling thread, or why there is none.
struct RingChoice {
    std::unique_ptr<IoRing> ring;
    std::error_code refusal;      ///< If a ring was tried.
    const char* whyNotTried = ""; ///< If none was.
};

[[nodiscard]] RingChoice chooseRing(const Config& config);

} // namespace pinwheel::detail
