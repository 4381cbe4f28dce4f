#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <array>
#include <span>
#include <string_view>

namespace pinwheel::detail {

/// One of a thread's files in /proc, for other threads to read again and again.
class ThreadFile {
public:
    /// Reads as empty.
    ThreadFile() = default;
    /// Of the calling thread.
    explicit ThreadFile(const char* name) noexcept;

    /// Takes a descriptor, so that it can be read at the descriptor limit, unless half of that limit is used already.
    /// Before other threads read.
    void keepOpen() noexcept;

    /// The start of the file, in `buffer`; empty if it cannot be read. Any thread.
    [[nodiscard]] std::string_view read(std::span<char> buffer) const noexcept;

private:
    [[nodiscard]] Descriptor open() const noexcept;

    std::array<char, 64> path_{};
    Descriptor kept_;
};

} // namespace pinwheel::detail
