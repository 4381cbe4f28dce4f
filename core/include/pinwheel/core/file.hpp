#pragma once

#include <pinwheel/core/detail/io/descriptor.hpp>
#include <pinwheel/core/time.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace pinwheel {

/// A file whose calls hold up only the fiber that makes them. They go through `offload`, with its rule for deadlines.
///
/// Every call waits; fibers only. Several may be under way at once. The destructor closes the file in place.
class File {
public:
    enum class Mode : std::uint8_t {
        Read,
        ReadWrite, ///< Creates the file if it is missing.
        Truncate,  ///< As ReadWrite, and empties it.
    };

    [[nodiscard]] static Result<File> open(const std::string& path, Mode mode = Mode::Read, Deadline deadline = {});

    /// Fills the buffer unless the file ends first, and gives the count.
    [[nodiscard]] Result<std::size_t> readAt(std::uint64_t offset, std::span<char> buffer,
                                             Deadline deadline = {}) const;
    /// Writes all of it.
    [[nodiscard]] Result<void> writeAt(std::uint64_t offset, std::string_view bytes, Deadline deadline = {}) const;
    /// `fsync`.
    [[nodiscard]] Result<void> sync(Deadline deadline = {}) const;
    [[nodiscard]] Result<std::uint64_t> size(Deadline deadline = {}) const;

private:
    explicit File(detail::Descriptor fd) noexcept : fd_{std::move(fd)} {}

    detail::Descriptor fd_;
};

} // namespace pinwheel
