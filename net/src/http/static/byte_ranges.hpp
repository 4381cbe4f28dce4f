#pragma once

// The `Range` header, of RFC 9110, section 14.

#include <cstdint>
#include <string_view>
#include <vector>

namespace pinwheel::detail {

/// Each range costs a read and a head of its own, so a request for more than this gets the whole file.
inline constexpr std::size_t mostByteRanges = 64;

/// A part of a file. It is never empty.
struct ByteRange {
    std::uint64_t offset;
    std::uint64_t length;

    [[nodiscard]] std::uint64_t last() const noexcept { return offset + length - 1; }
    bool operator==(const ByteRange&) const = default;
};

/// What to send of a file.
struct RangeSelection {
    enum class Kind : std::uint8_t {
        Whole,         ///< 200: the header is ignored.
        Parts,         ///< 206.
        Unsatisfiable, ///< 416: the header is malformed, or names no byte of the file.
    };

    Kind kind = Kind::Whole;
    /// For `Parts`, in the order asked for. They lie within the file, and add up to no more than its size.
    std::vector<ByteRange> parts = {};

    bool operator==(const RangeSelection&) const = default;
};

/// Applies the value of a `Range` header to a file of `size` bytes. Where the RFC leaves a choice, this makes nginx's.
[[nodiscard]] RangeSelection selectRanges(std::string_view header, std::uint64_t size);

} // namespace pinwheel::detail
