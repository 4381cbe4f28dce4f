#include "http/h1/request_parser.hpp"

#include "http/syntax.hpp"

#include <boost/beast/http/basic_parser.hpp>

#include <ranges>

namespace pinwheel::detail {
namespace {

namespace http = boost::beast::http;
using BeastError = boost::beast::error_code;
using BeastText = boost::beast::string_view;

constexpr auto bareLineFeed = refused(400, "lines must end with CRLF");

std::string_view viewOf(BeastText text) noexcept { return {text.data(), text.size()}; }

/// Beast has rules of its own for these headers, which refuse valid requests: it takes `Proxy-Connection` for
/// `Connection`, and does not join several lines of `Transfer-Encoding` into one list. So it is not shown their names,
/// and `applyHeaderRules` alone judges them.
bool mustHideFromBeast(std::string_view line) noexcept {
    const auto isNamed = [line](std::string_view name) {
        return line.size() >= name.size() && isKeyword({line.data(), name.size()}, name);
    };
    return isNamed("connection:") || isNamed("proxy-connection:") || isNamed("transfer-encoding:");
}

struct HttpVersion {
    int majorNumber = 0;
    int minorNumber = 0;
};

/// The version that a request line ends with, if that is well formed.
std::optional<HttpVersion> versionOf(std::string_view line) noexcept {
    constexpr std::string_view shape = " HTTP/1.1";
    if (line.size() < shape.size()) return std::nullopt;
    const std::string_view text = line.substr(line.size() - shape.size());
    const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
    if (!text.starts_with(" HTTP/") || !isDigit(text[6]) || text[7] != '.' || !isDigit(text[8])) return std::nullopt;
    return HttpVersion{text[6] - '0', text[8] - '0'};
}

template <typename T>
std::size_t capacityInBytes(const std::vector<T>& vector) noexcept {
    return vector.capacity() * sizeof(T);
}

} // namespace

#ifdef __clang__
#pragma clang diagnostic ignored "-Winconsistent-missing-override"
#endif

class RequestParser::Grammar final : public http::basic_parser<true> {
public:
    explicit Grammar(HttpRequest& request) : request_{request} {
        header_limit(UINT32_MAX);
        body_limit(UINT64_MAX);
    }

    std::size_t take(std::string_view bytes, BeastError& error) {
        return put(boost::asio::const_buffer{bytes.data(), bytes.size()}, error);
    }

private:
    void on_request_impl(http::verb, BeastText method, BeastText target, int version, BeastError&) override {
        request_.method_ = viewOf(method);
        request_.target_ = viewOf(target);
        request_.isHttp11_ = version == 11;
    }
    void on_field_impl(http::field, BeastText name, BeastText value, BeastError&) override {
        request_.headers_.push_back({viewOf(name), viewOf(value)});
    }
    std::size_t on_body_impl(BeastText, BeastError&) override { return 0; }
    void on_chunk_header_impl(std::uint64_t, BeastText, BeastError&) override {}
    std::size_t on_chunk_body_impl(std::uint64_t, BeastText, BeastError&) override { return 0; }
    // NOLINTNEXTLINE(readability-identifier-naming): only later versions of Beast have it to override
    void on_trailer_field_impl(http::field, BeastText, BeastText, BeastError&) {}
    void on_response_impl(int, BeastText, int, BeastError&) override {}
    void on_header_impl(BeastError&) override {}
    void on_body_init_impl(const boost::optional<std::uint64_t>&, BeastError&) override {}
    void on_finish_impl(BeastError&) override {}

    HttpRequest& request_;
};

RequestParser::RequestParser(const RequestLimits& limits, BodyBudget& budget)
    : limits_{limits}, grammar_{std::make_unique<Grammar>(request_)}, body_{budget} {}

RequestParser::~RequestParser() = default;

void RequestParser::reset() noexcept {
    blankBytes_ = lineStart_ = scanned_ = 0;
    state_ = State::Head;
    terms_ = {};
    isHead_ = false;
    linesToHide_.clear();
    body_.clear();
    request_.isHttp11_ = true;
    request_.segments_.clear();
    request_.params_.clear();
    request_.query_.clear();
    request_.headers_.clear();
    request_.body_ = "";
    std::destroy_at(grammar_.get()); // a Beast parser reads one message only
    std::construct_at(grammar_.get(), request_);
}

std::size_t RequestParser::retainedBytes() const noexcept {
    return head_.capacity() + decoded_.capacity() + capacityInBytes(linesToHide_) +
           capacityInBytes(request_.segments_) + capacityInBytes(request_.query_) + capacityInBytes(request_.headers_);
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

    if (const Refusable<> split = splitHead(bytes.substr(0, *length)); !split) return split;
    bytes.remove_prefix(*length);
    const Refusable<HeaderTerms> terms = applyHeaderRules(request_.headers_, request_.isHttp11_);
    if (!terms) return std::unexpected{terms.error()};
    terms_ = *terms;
    if (const Refusable<> parsed = parseTarget(); !parsed) return parsed;

    std::optional<std::uint64_t> bodyLength;
    if (!terms_.isChunked) bodyLength = grammar_->content_length().value_or(0);
    if (const Refusable<> begun = bodyReader_.begin(bodyLength); !begun) return begun;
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
        if (mustHideFromBeast(line)) linesToHide_.push_back(lineStart_);
        scanned_ = lineStart_ = lineFeed + 1;
    }
    scanned_ = bytes.size();
    if (scanned_ < limits_.maxHeaderBytes) return 0;
    return lineStart_ == 0 ? refused(414, "the request line is too long") : refused(431, "the headers are too large");
}

Refusable<> RequestParser::splitHead(std::string_view head) {
    constexpr auto malformed = refused(400, "the request is malformed");
    const std::string_view requestLine = head.substr(0, head.find('\r'));
    const std::optional<HttpVersion> version = versionOf(requestLine);
    if (!version) return malformed;
    if (version->majorNumber != 1) return refused(505, "this server speaks HTTP/1.1");

    head_ = head;
    if (version->minorNumber > 1) head_[requestLine.size() - 1] = '1'; // a later 1.x is compatible
    // A header is hidden from Beast by a change to its name, which is undone beneath the request's views.
    for (const std::size_t start : linesToHide_) head_[start] = '_';
    BeastError error;
    const std::size_t taken = grammar_->take(head_, error);
    for (const std::size_t start : linesToHide_) head_[start] = head[start];

    if (error == http::error::bad_content_length) return ambiguousLength;
    if (error || taken != head_.size()) return malformed;
    return {};
}

Refusable<> RequestParser::parseTarget() {
    std::string_view target = request_.target_;
    if (request_.method_ == "CONNECT") return refused(501, "this server is no proxy");
    if (target == "*" && request_.method_ == "OPTIONS") {
        request_.path_ = target;
        return {};
    }
    if (target.contains('#')) return refused(400, "the target has a fragment; write # as %23");
    if (!target.starts_with('/')) {
        if (const Refusable<> taken = takeOrigin(target); !taken) return taken;
    }

    decoded_.clear();
    decoded_.reserve(target.size() + 1);
    const std::string_view path = target.substr(0, target.find('?'));
    if (const Refusable<> parsed = parsePath(path.empty() ? "/" : path); !parsed) return parsed;
    if (path.size() != target.size()) parseQuery(target.substr(path.size() + 1));
    return {};
}

Refusable<> RequestParser::takeOrigin(std::string_view& target) {
    constexpr std::string_view separator = "://";
    const std::string_view scheme = target.substr(0, target.find(separator));
    const bool isHttp = isKeyword(scheme, "http") || isKeyword(scheme, "https");
    if (!isHttp || scheme.size() == target.size()) return refused(400, "the target must be a path or an http URL");
    target.remove_prefix(scheme.size() + separator.size());

    const std::string_view host = target.substr(0, target.find_first_of("/?"));
    if (host.empty() || host.starts_with(':') || !isHost(host)) return refused(400, "the target's host is malformed");
    target.remove_prefix(host.size());

    // The URL's host counts in place of the header, which HTTP/1.0 may leave out.
    const auto header =
        std::ranges::find_if(request_.headers_, [](const HttpField& each) { return isKeyword(each.name, "host"); });
    if (header != request_.headers_.end()) {
        header->value = host;
    } else {
        request_.headers_.push_back({"Host", host});
    }
    return {};
}

Refusable<> RequestParser::parsePath(std::string_view path) {
    // Split first, so that an escaped slash stays within its segment.
    while (!path.empty()) {
        path.remove_prefix(1);
        const std::string_view segment = path.substr(0, path.find('/'));
        path.remove_prefix(segment.size());
        decoded_ += '/';
        const std::size_t start = decoded_.size();
        if (!appendDecoded(decoded_, segment, '+')) return refused(400, "the path has a malformed % escape");
        request_.segments_.push_back(std::string_view{decoded_}.substr(start));
    }
    request_.path_ = decoded_;
    if (request_.path_.contains('\0')) return refused(400, "the path has a zero byte");
    return {};
}

void RequestParser::parseQuery(std::string_view query) {
    const auto decode = [&](std::string_view text) {
        const std::size_t start = decoded_.size();
        appendDecoded(decoded_, text, ' '); // browsers send a lone % as it was typed
        return std::string_view{decoded_}.substr(start);
    };
    for (const auto part : std::views::split(query, '&')) {
        const std::string_view pair{part.begin(), part.end()};
        const std::string_view name = pair.substr(0, pair.find('='));
        if (!pair.empty())
            request_.query_.push_back({decode(name), decode(pair.substr(std::min(name.size() + 1, pair.size())))});
    }
}

} // namespace pinwheel::detail
