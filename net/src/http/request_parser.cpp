#include "request_parser.hpp"

#include "syntax.hpp"

#include <pinwheel/core/detail/text.hpp>

#include <boost/beast/http/basic_parser.hpp>

#include <ranges>

namespace pinwheel::detail {
namespace {

namespace http = boost::beast::http;
using BeastError = boost::beast::error_code;
using BeastText = boost::beast::string_view;

std::string_view viewOf(BeastText text) noexcept { return {text.data(), text.size()}; }

Refusal refusalFor(const BeastError& error) noexcept {
    if (error == http::error::body_limit) return bodyTooLarge;
    if (error == http::error::bad_content_length || error == http::error::bad_transfer_encoding) {
        return {400, "the body's length is malformed or ambiguous"};
    }
    return {400, "the request is malformed"};
}

} // namespace

#ifdef __clang__
#pragma clang diagnostic ignored "-Winconsistent-missing-override"
#endif

class RequestParser::Grammar final : public http::basic_parser<true> {
public:
    explicit Grammar(RequestParser& owner) : request_{owner.request_} {
        header_limit(UINT32_MAX);
        body_limit(owner.maxBodyBytes_);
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

RequestParser::RequestParser() : grammar_{std::make_unique<Grammar>(*this)} {}
RequestParser::~RequestParser() = default;

void RequestParser::reset(std::size_t maxHeaderBytes, std::size_t maxBodyBytes) {
    maxHeaderBytes_ = maxHeaderBytes;
    maxBodyBytes_ = maxBodyBytes;
    lineStart_ = scanned_ = 0;
    state_ = State::Head;
    keepAlive_ = expectsContinue_ = false;
    request_.method_ = {};
    request_.isHttp11_ = true;
    request_.segments_.clear();
    request_.params_.clear();
    request_.query_.clear();
    request_.headers_.clear();
    request_.body_.clear();
    std::destroy_at(grammar_.get()); // a Beast parser reads one message only
    std::construct_at(grammar_.get(), *this);
}

void RequestParser::refuse(Refusal refusal) noexcept {
    state_ = State::Refused;
    refusal_ = refusal;
}

std::size_t RequestParser::feed(std::string_view bytes) {
    std::size_t taken = 0;
    if (state_ == State::Head) {
        while (lineStart_ == 0 && bytes.substr(taken).starts_with("\r\n")) { // blank lines before a request
            taken += 2;
            scanned_ = 0;
        }
        const std::size_t length = findEndOfHead(bytes.substr(taken));
        if (length != 0) parseHead(bytes.substr(taken, length));
        taken += length;
    }
    return state_ == State::Body ? taken + feedBody(bytes.substr(taken)) : taken;
}

std::size_t RequestParser::findEndOfHead(std::string_view bytes) {
    bytes = bytes.substr(0, maxHeaderBytes_);
    if (!bytes.empty() && bytes[0] != '\r' && !isToken(bytes.substr(0, 1))) {
        return refuse({400, bytes[0] == '\n' ? "lines must end with CRLF" : "this is not plain HTTP"}), 0;
    }
    for (std::size_t end = 0; (end = bytes.find('\n', scanned_)) != std::string_view::npos;) {
        if (bytes[end - 1] != '\r') return refuse({400, "lines must end with CRLF"}), 0;
        if (end == lineStart_ + 1) return end + 1;
        if (bytes[lineStart_] == ' ' || bytes[lineStart_] == '\t') return refuse({400, "a header is folded"}), 0;
        scanned_ = lineStart_ = end + 1;
    }
    scanned_ = bytes.size();
    if (scanned_ == maxHeaderBytes_) {
        refuse(lineStart_ == 0 ? Refusal{414, "the request line is too long"}
                               : Refusal{431, "the headers are too large"});
    }
    return 0;
}

void RequestParser::parseHead(std::string_view head) {
    head_ = head;
    const std::string_view line = head.substr(0, head.find('\r'));
    if (const std::string_view version = line.substr(line.rfind(' ') + 1);
        version.size() == 8 && version.starts_with("HTTP/")) {
        if (version[5] != '1') return refuse({505, "this server speaks HTTP/1.1"});
        if (version[7] > '1' && version[7] <= '9') head_[line.size() - 1] = '1'; // a later 1.x is compatible
    }

    BeastError error;
    const std::size_t taken = grammar_->take(head_, error);
    if (error && error != http::error::body_limit) return refuse(refusalFor(error));
    if (const Refusal refusal = checkHeaders(); refusal.status != 0) return refuse(refusal);
    if (error || taken != head_.size()) return refuse(refusalFor(error));
    if (const Refusal refusal = parseTarget(); refusal.status != 0) return refuse(refusal);
    keepAlive_ = grammar_->keep_alive();
    state_ = grammar_->is_done() ? State::Complete : State::Body;
    if (state_ == State::Complete) return;
    const auto length = grammar_->content_length();
    bodyReader_ = {length ? std::optional{*length} : std::nullopt, maxBodyBytes_, maxHeaderBytes_};
}

Refusal RequestParser::checkHeaders() {
    int hosts = 0;
    int encodings = 0;
    bool hasLength = false;
    bool onlyChunked = true;
    for (const auto& [name, value] : request_.headers_) {
        if (equalsIgnoringCase(name, "host")) {
            if (++hosts > 1 || !isHost(value)) return {400, "Host is repeated or malformed"};
        } else if (equalsIgnoringCase(name, "content-length")) {
            hasLength = true;
        } else if (equalsIgnoringCase(name, "transfer-encoding")) {
            onlyChunked &= ++encodings == 1 && equalsIgnoringCase(value, "chunked");
        } else if (request_.isHttp11_ && equalsIgnoringCase(name, "expect")) {
            expectsContinue_ = equalsIgnoringCase(value, "100-continue");
            if (!expectsContinue_) return {417, "only 100-continue can be expected"};
        }
    }
    if (hosts == 0 && request_.isHttp11_) return {400, "Host is missing"};
    if (encodings == 0) return {};
    if (hasLength || !request_.isHttp11_ || !grammar_->chunked()) return refusalFor(http::error::bad_transfer_encoding);
    return onlyChunked ? Refusal{} : Refusal{501, "the only transfer coding here is chunked"};
}

Refusal RequestParser::parseTarget() {
    std::string_view target = request_.target_;
    if (request_.method_ == "CONNECT") return {501, "this server is no proxy"};
    if (target == "*" && request_.method_ == "OPTIONS") return request_.path_ = target, Refusal{};
    if (!target.starts_with('/')) { // the absolute form, whose host replaces the header's
        const std::size_t scheme = target.find("://");
        const std::string_view name = target.substr(0, scheme);
        if (scheme == std::string_view::npos ||
            (!equalsIgnoringCase(name, "http") && !equalsIgnoringCase(name, "https"))) {
            return {400, "the target must be a path or an http URL"};
        }
        target.remove_prefix(scheme + 3);
        const std::string_view host = target.substr(0, target.find_first_of("/?"));
        if (host.empty() || !isHost(host)) return {400, "the target's host is malformed"};
        target.remove_prefix(host.size());
        for (HttpField& header : request_.headers_) {
            if (equalsIgnoringCase(header.name, "host")) header.value = host;
        }
    }

    decoded_.clear();
    decoded_.reserve(target.size() + 1);
    const std::size_t mark = std::min(target.find('?'), target.size());
    // Split first, so that an escaped slash stays within its segment.
    for (const auto part : std::views::split(mark != 0 ? target.substr(0, mark) : "/", '/') | std::views::drop(1)) {
        decoded_ += '/';
        const std::size_t start = decoded_.size();
        if (!appendDecoded(decoded_, {part.begin(), part.end()}, '+'))
            return {400, "the path has a malformed % escape"};
        request_.segments_.push_back(std::string_view{decoded_}.substr(start));
    }
    request_.path_ = decoded_;
    if (request_.path_.contains('\0')) return {400, "the path has a zero byte"};
    if (mark != target.size()) parseQuery(target.substr(mark + 1));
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

std::size_t RequestParser::feedBody(std::string_view bytes) {
    const auto taken = bodyReader_.feed(bytes, request_.body_);
    if (!taken) return refuse(taken.error()), 0;
    if (bodyReader_.done()) state_ = State::Complete;
    return *taken;
}

} // namespace pinwheel::detail
