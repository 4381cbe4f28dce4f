#pragma once

#include <pinwheel/core/detail/io/descriptor.hpp>
#include <pinwheel/core/time.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace pinwheel {

/// A file whose calls hold up only the fiber that makes them. The calls go through `offload`, and follow its rule for
/// deadlines.
///
/// Every call waits; fibers only. Several may be under way at once. The destructor closes the file in place.
///
///     const File file = PINWHEEL_TRY(File::open("data.bin"));
///     const std::size_t count = PINWHEEL_TRY(file.readAt(0, buffer));
class File {
public:
    /// What `open` allows, and what it does to the file.
    enum class Mode : std::uint8_t {
        Read,      ///< The file must exist.
        ReadWrite, ///< Creates the file if it is missing.
        Truncate,  ///< As ReadWrite, and empties it.
    };

    /// Opens the file. A path with a NUL in it gives `std::errc::invalid_argument`.
    [[nodiscard]] static Result<File> open(const std::string& path, Mode mode = Mode::Read, Deadline deadline = {});

    /// Fills the buffer unless the file ends first, and gives the count.
    [[nodiscard]] Result<std::size_t> readAt(std::uint64_t offset, std::span<char> buffer,
                                             Deadline deadline = {}) const;
    /// Writes all the bytes, or gives an error.
    [[nodiscard]] Result<void> writeAt(std::uint64_t offset, std::string_view bytes, Deadline deadline = {}) const;
    /// Returns when what was written has reached the device, as `fsync` does.
    [[nodiscard]] Result<void> sync(Deadline deadline = {}) const;
    /// The file's length in bytes.
    [[nodiscard]] Result<std::uint64_t> size(Deadline deadline = {}) const;

private:
    explicit File(detail::Descriptor fd) noexcept : fd_{std::move(fd)} {}

    detail::Descriptor fd_;
};

} // namespace pinwheel
