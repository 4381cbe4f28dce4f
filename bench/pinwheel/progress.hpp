#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>
#include <pinwheel/shard/runtime.hpp>

#include <string>
#include <string_view>
#include <thread>

namespace pinwheel::cli {

/// A line on stderr that each update replaces, and that is erased at the end. It shows only on a terminal.
class StatusLine : detail::NonCopyable {
public:
    StatusLine() = default;
    ~StatusLine() { show(""); }

    [[nodiscard]] static bool isVisible() noexcept;
    void show(std::string_view text) const noexcept;
};

/// Follows a run from its own thread, and wakes no shard. If stderr is a terminal, it keeps a line of progress there.
class Progress {
public:
    /// If `recording` is given, about `samples` windows are added to it. Read them only once the Progress is destroyed.
    Progress(const Runtime& runtime, const std::string& title, Duration length, std::vector<Utilization>* recording,
             int samples);

private:
    std::jthread thread_;
};

} // namespace pinwheel::cli
