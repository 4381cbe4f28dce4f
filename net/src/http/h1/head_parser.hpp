#pragma once

#include "http/h1/body_decoder.hpp"
#include "http/h1/head_splitter.hpp"
#include "http/h1/request_terms.hpp"

#include <pinwheel/net/http_request.hpp>

#include <memory>

namespace pinwheel::detail {

/// Turns bytes into one request after another, with no I/O. Beast splits the head into its parts, once all of it is
/// there; the limits, and what the parts mean, are decided here. However the bytes are divided between calls, the work
/// is in proportion to their number. Its memory is reused, so a steady server allocates none.
class RequestParser : NonCopyable {
public:
    enum class State : std::uint8_t { Head, Body, Complete, Refused };

    RequestParser(const RequestLimits& limits, BodyBudget& budget);
    ~RequestParser();

    /// Forgets the last request, and gives its body back to the budget.
    void reset() noexcept;
    /// Gives how much of `bytes` it took. The next call must offer the rest again, and more.
    [[nodiscard]] std::size_t feed(std::string_view bytes);
    /// Gives up on the request, and gives what has come of its body back to the budget.
    void refuse(Refusal refusal) noexcept;

    [[nodiscard]] State state() const noexcept { return state_; }
    [[nodiscard]] Refusal refusal() const noexcept { return refusal_; }
    /// Whether the method is HEAD. This is known even if the rest of the head is refused.
    [[nodiscard]] bool isHead() const noexcept { return isHead_; }
    /// These are known once the head has been read.
    [[nodiscard]] HttpRequest& request() noexcept { return request_; }
    [[nodiscard]] const RequestTerms& terms() const noexcept { return terms_; }

    /// The bytes of blank lines before the request. They are skipped, up to `maxHeaderBytes`.
    [[nodiscard]] std::size_t blankBytes() const noexcept { return blankBytes_; }
    /// For those that another parser has skipped before the same request.
    void setBlankBytes(std::size_t count) noexcept { blankBytes_ = count; }

    /// The memory that `reset` keeps for heads.
    [[nodiscard]] std::size_t retainedBytes() const noexcept;

private:
    /// These remove what they take from `bytes`.
    [[nodiscard]] Refusable<> takeBlankLines(std::string_view& bytes) noexcept;
    [[nodiscard]] Refusable<> takeHead(std::string_view& bytes);
    [[nodiscard]] Refusable<> takeBody(std::string_view& bytes) noexcept;

    /// The length of the head, or zero while it is incomplete.
    [[nodiscard]] Refusable<std::size_t> findEndOfHead(std::string_view bytes);

    RequestLimits limits_;
    HttpRequest request_;
    HeadSplitter splitter_{request_.head_};
    BodyBuffer body_;
    BodyReader bodyReader_{limits_, body_};
    std::size_t blankBytes_ = 0;
    std::size_t lineStart_ = 0;
    std::size_t scanned_ = 0;
    State state_ = State::Head;
    Refusal refusal_;
    RequestTerms terms_;
    bool isHead_ = false;
};

} // namespace pinwheel::detail
