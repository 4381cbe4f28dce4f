#include "http/h1/head_parser.hpp"

#include "http/syntax.hpp"
#include "http/target.hpp"

namespace pinwheel::detail {
namespace {

constexpr auto bareLineFeed = refused(400, "lines must end with CRLF");

} // namespace

RequestParser::RequestParser(const RequestLimits& limits, BodyBudget& budget) : limits_{limits}, body_{budget} {}

RequestParser::~RequestParser() = default;

void RequestParser::reset() noexcept {
    blankBytes_ = lineStart_ = scanned_ = 0;
    state_ = State::Head;
    terms_ = {};
    isHead_ = false;
    body_.clear();
    request_.head_.clear();
    request_.params_.clear();
    request_.body_ = "";
    splitter_.reset();
}

std::size_t RequestParser::retainedBytes() const noexcept {
    return splitter_.retainedBytes() + request_.head_.retainedBytes();
}

void RequestParser::refuse(Refusal refusal) noexcept {
    state_ = State::Refused;
    refusal_ = refusal;
    body_.clear();
}

std::size_t RequestParser::feed(std::string_view bytes) {
    std::string_view rest = bytes;
    Refusable<> outcome;
    if (state_ == State::Head) outcome = takeHead(rest);
    if (state_ == State::Body) outcome = takeBody(rest);
    if (!outcome) refuse(outcome.error());
    return bytes.size() - rest.size();
}

Refusable<> RequestParser::takeBlankLines(std::string_view& bytes) noexcept {
    while (bytes.starts_with(crlf)) {
        bytes.remove_prefix(crlf.size());
        scanned_ = 0;
        blankBytes_ += crlf.size();
        if (blankBytes_ > limits_.maxHeaderBytes) return refused(400, "too many blank lines come before the request");
    }
    return {};
}

Refusable<> RequestParser::takeHead(std::string_view& bytes) {
    if (const Refusable<> skipped = takeBlankLines(bytes); !skipped) return skipped;
    isHead_ = bytes.starts_with("HEAD ");
    const Refusable<std::size_t> length = findEndOfHead(bytes);
    if (!length) return std::unexpected{length.error()};
    if (*length == 0) return {};

    if (const Refusable<> split = splitter_.split(bytes.substr(0, *length)); !split) return split;
    bytes.remove_prefix(*length);
    const Refusable<RequestTerms> terms = applyHeaderRules(request_.head_);
    if (!terms) return std::unexpected{terms.error()};
    terms_ = *terms;
    if (const Refusable<> parsed = parseTarget(request_.head_); !parsed) return parsed;

    if (terms_.isChunked) request_.head_.bodyLength.reset();
    if (const Refusable<> begun = bodyReader_.begin(request_.head_.bodyLength); !begun) return begun;
    state_ = bodyReader_.done() ? State::Complete : State::Body;
    return {};
}

Refusable<> RequestParser::takeBody(std::string_view& bytes) noexcept {
    const Refusable<std::size_t> taken = bodyReader_.feed(bytes);
    if (!taken) return std::unexpected{taken.error()};
    bytes.remove_prefix(*taken);
    if (bodyReader_.done()) {
        request_.body_ = body_.view();
        state_ = State::Complete;
    }
    return {};
}

Refusable<std::size_t> RequestParser::findEndOfHead(std::string_view bytes) {
    bytes = bytes.substr(0, limits_.maxHeaderBytes);
    if (bytes.empty()) return 0;
    if (bytes[0] == '\n') return bareLineFeed;
    if (bytes[0] != '\r' && !isToken(bytes.substr(0, 1))) return refused(400, "this is not plain HTTP");

    for (;;) {
        const std::size_t lineFeed = bytes.find('\n', scanned_);
        if (lineFeed == std::string_view::npos) break;
        if (bytes[lineFeed - 1] != '\r') return bareLineFeed;
        const std::string_view line = bytes.substr(lineStart_, lineFeed - 1 - lineStart_);
        if (line.empty()) return lineFeed + 1;
        if (line[0] == ' ' || line[0] == '\t') return refused(400, "a header is folded");
        splitter_.noteLine(line, lineStart_);
        scanned_ = lineStart_ = lineFeed + 1;
    }
    scanned_ = bytes.size();
    if (scanned_ < limits_.maxHeaderBytes) return 0;
    return lineStart_ == 0 ? refused(414, "the request line is too long") : refused(431, "the headers are too large");
}

} // namespace pinwheel::detail
