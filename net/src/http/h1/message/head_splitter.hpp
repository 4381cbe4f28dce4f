#pragma once

#include "http/refusal.hpp"
#include "http/syntax.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/detail/http/request_head.hpp>

#include <memory>
#include <string>
#include <vector>

namespace pinwheel::detail {

/// Has Beast check the syntax of a whole head, and split it into the method, the target and the headers.
///
/// Beast has rules of its own for three headers, and they refuse valid requests: it takes `Proxy-Connection` for
/// `Connection`, and does not join several lines of `Transfer-Encoding` into one list. So those names are hidden from
/// Beast, and `applyHeaderRules` alone judges the headers.
class HeadSplitter : NonCopyable {
public:
    /// Fills in `head`, with views that last until `reset`.
    explicit HeadSplitter(RequestHead& head);
    ~HeadSplitter();

    /// Must be shown each line before `split`, with the line's offset in the head.
    void noteLine(std::string_view line, std::size_t offset) {
        const auto isNamed = [line](std::string_view name) {
            return line.size() >= name.size() && isKeyword({line.data(), name.size()}, name);
        };
        if (isNamed("connection:") || isNamed("proxy-connection:") || isNamed("transfer-encoding:"))
            linesToHide_.push_back(offset);
    }
    /// `text` runs from the request line to the blank line, and is copied. The body's length is set from
    /// `Content-Length` alone.
    [[nodiscard]] Refusable<> split(std::string_view text);

    /// Gets ready for another head.
    void reset() noexcept;
    /// The memory that `reset` keeps.
    [[nodiscard]] std::size_t retainedBytes() const noexcept {
        return text_.capacity() + linesToHide_.capacity() * sizeof(std::size_t);
    }

private:
    class BeastParser;

    RequestHead& head_;
    std::unique_ptr<BeastParser> beast_;
    std::string text_;
    std::vector<std::size_t> linesToHide_; ///< Their offsets in `text_`.
};

} // namespace pinwheel::detail
