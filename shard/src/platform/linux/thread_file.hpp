#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <array>
#include <span>
#include <string_view>

namespace pinwheel::detail {

/// One of a thread's files in /proc, for other threads to read again and again.
class ThreadFile {
public:
    /// The calling thread's file of that name.
    explicit ThreadFile(const char* name) noexcept;

    /// Keeps a descriptor, so that the file can be read at the descriptor limit. Does nothing if half of that limit is
    /// used already. Before other threads read.
    void keepOpen() noexcept;

    /// The start of the file, in `buffer`; empty if it cannot be read. Any thread.
    [[nodiscard]] std::string_view read(std::span<char> buffer) const noexcept;

private:
    [[nodiscard]] Descriptor open() const noexcept;

    std::array<char, 64> path_{};
    Descriptor kept_;
};

} // namespace pinwheel::detail
