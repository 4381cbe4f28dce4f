#pragma once

#include <string>
#include <string_view>

namespace pinwheel::detail {

/// The headers that a response has been given so far, as the text that `ResponseHead::headers` describes.
///
/// When a handler fails, its headers must not reach the server's own answer, but those of the middleware around it
/// should. So a mark divides the two.
class ResponseHeaders {
public:
    [[nodiscard]] std::string_view text() const noexcept { return text_; }
    /// Whether the content type has been decided, even as none.
    [[nodiscard]] bool hasContentType() const noexcept { return hasContentType_; }
    [[nodiscard]] bool hasUpgrade() const noexcept { return hasUpgrade_; }
    [[nodiscard]] std::size_t retainedBytes() const noexcept { return text_.capacity() + displaced_.capacity(); }

    // These throw `std::invalid_argument` for a header that a handler may not give.
    void add(std::string_view name, std::string_view value);
    void set(std::string_view name, std::string_view value);

    /// Those that are there now are the middleware's.
    void mark() noexcept {
        marked_ = text_.size();
        displaced_.clear();
    }
    /// Goes back to the marked ones, even those that were replaced since, but for those that describe a body.
    void rewindToMark() noexcept;

    void clear() noexcept {
        text_.clear();
        marked_ = 0;
        displaced_.clear();
        hasContentType_ = false;
        hasUpgrade_ = false;
    }

private:
    void append(std::string_view name, std::string_view value);
    /// Keeps the marked lines that it removes in `displaced`, if that is given.
    void remove(std::string_view name, std::string* displaced = nullptr);

    std::string text_;
    std::size_t marked_ = 0; ///< The length of the text before the mark.
    std::string displaced_;  ///< The marked lines that `set` has replaced.
    bool hasContentType_ = false;
    bool hasUpgrade_ = false;
};

} // namespace pinwheel::detail
