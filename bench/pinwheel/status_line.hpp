#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>

#include <string_view>

namespace pinwheel::cli {

/// A line on stderr that each update replaces, and that is erased at the end. It shows only on a terminal.
class StatusLine : detail::NonCopyable {
public:
    StatusLine() = default;
    ~StatusLine() { show(""); }

    [[nodiscard]] static bool isVisible() noexcept;
    void show(std::string_view text) const noexcept;
};

} // namespace pinwheel::cli
