#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace pinwheel::detail {

/// A line may arrive in many pieces, and searching it from its start after each would take quadratic time. This
/// remembers how far a search has got, even across calls that time out.
class DelimiterSearch {
public:
    /// The position of `delimiter` in `bytes`, or `npos`. `bytes` must begin with those of the last search, less what
    /// has been consumed.
    [[nodiscard]] std::size_t find(std::string_view bytes, std::string_view delimiter) {
        const std::size_t from = searched_ != 0 && delimiter == delimiter_ ? searched_ : 0;
        const std::size_t found = bytes.find(delimiter, from);
        if (found == std::string_view::npos) {
            delimiter_ = delimiter;
            searched_ = bytes.size() - std::min(bytes.size(), delimiter.size() - 1);
        }
        return found;
    }

    /// After a search that found nothing: the delimiter begins nowhere before this position.
    [[nodiscard]] std::size_t searched() const noexcept { return searched_; }

    /// The first `count` bytes have been taken away.
    void consume(std::size_t count) noexcept { searched_ -= std::min(count, searched_); }

private:
    std::string delimiter_;
    std::size_t searched_ = 0;
};

} // namespace pinwheel::detail
