#pragma once

#include <pinwheel/core/config.hpp>
#include <pinwheel/net/detail/program/values.hpp>

#include <array>
#include <string_view>
#include <utility>

namespace pinwheel::cli {

/// For flags and JSON, in the order of `Config::FileBackend`.
inline constexpr std::array<std::string_view, 3> fileBackendNames{"automatic", "uring", "helpers"};

[[nodiscard]] inline std::string_view nameOf(Config::FileBackend backend) noexcept {
    return fileBackendNames[std::to_underlying(backend)];
}

[[nodiscard]] inline Config::FileBackend parseFileBackend(std::string_view text) {
    return static_cast<Config::FileBackend>(detail::parseChoice(text, fileBackendNames));
}

} // namespace pinwheel::cli
