#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace pinwheel::detail {

/// Appends all the parts. It grows `text` once, which is quicker than an append for each part. If that throws, `text`
/// is as it was.
///
/// Most parts are literals. With all of this inlined their lengths are constants, and each copy is a few moves.
template <std::convertible_to<std::string_view>... Parts>
[[gnu::always_inline, gnu::flatten]] inline void appendAll(std::string& text, const Parts&... parts) {
    const std::size_t oldSize = text.size();
    const std::size_t newSize = (oldSize + ... + std::string_view{parts}.size());
    text.resize_and_overwrite(newSize, [&](char* start, std::size_t) {
        char* end = start + oldSize;
        const auto append = [&end](std::string_view part) { end += part.copy(end, part.size()); };
        (append(parts), ...);
        return newSize;
    });
}

} // namespace pinwheel::detail
