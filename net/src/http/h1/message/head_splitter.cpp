#include "http/h1/message/head_splitter.hpp"

#include "http/h1/message/request_terms.hpp"

#include <boost/beast/http/basic_parser.hpp>

#include <optional>

namespace pinwheel::detail {
namespace {

namespace http = boost::beast::http;
using BeastError = boost::beast::error_code;
using BeastText = boost::beast::string_view;

std::string_view viewOf(BeastText text) noexcept { return {text.data(), text.size()}; }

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

} // namespace

#ifdef __clang__
#pragma clang diagnostic ignored "-Winconsistent-missing-override"
#endif

class HeadSplitter::BeastParser final : public http::basic_parser<true> {
public:
    explicit BeastParser(RequestHead& head) : head_{head} {
        // The limits are applied elsewhere.
        header_limit(UINT32_MAX);
        body_limit(UINT64_MAX);
    }

    std::size_t take(std::string_view bytes, BeastError& error) {
        return put(boost::asio::const_buffer{bytes.data(), bytes.size()}, error);
    }

private:
    void on_request_impl(http::verb, BeastText method, BeastText target, int version, BeastError&) override {
        head_.method = viewOf(method);
        head_.target = viewOf(target);
        head_.isHttp11 = version == 11;
    }
    void on_field_impl(http::field, BeastText name, BeastText value, BeastError&) override {
        head_.headers.push_back({viewOf(name), viewOf(value)});
    }

    // Beast is never given a body.
    std::size_t on_body_impl(BeastText, BeastError&) override { return 0; }
    void on_chunk_header_impl(std::uint64_t, BeastText, BeastError&) override {}
    std::size_t on_chunk_body_impl(std::uint64_t, BeastText, BeastError&) override { return 0; }
    // NOLINTNEXTLINE(readability-identifier-naming): only later versions of Beast have it to override
    void on_trailer_field_impl(http::field, BeastText, BeastText, BeastError&) {}
    void on_response_impl(int, BeastText, int, BeastError&) override {}
    void on_header_impl(BeastError&) override {}
    void on_body_init_impl(const boost::optional<std::uint64_t>&, BeastError&) override {}
    void on_finish_impl(BeastError&) override {}

    RequestHead& head_;
};

HeadSplitter::HeadSplitter(RequestHead& head) : head_{head}, beast_{std::make_unique<BeastParser>(head)} {}

HeadSplitter::~HeadSplitter() = default;

Refusable<> HeadSplitter::split(std::string_view text) {
    constexpr auto malformed = refused(400, "the request is malformed");
    const std::string_view requestLine = text.substr(0, text.find('\r'));
    const std::optional<HttpVersion> version = versionOf(requestLine);
    if (!version) return malformed;
    if (version->majorNumber != 1) return refused(505, "this server speaks HTTP/1.1");

    text_ = text;
    // A later 1.x is compatible with 1.1, but Beast would refuse it.
    if (version->minorNumber > 1) text_[requestLine.size() - 1] = '1';
    // A header is hidden by changing the first letter of its name. The head's views point into `text_`, so they show
    // the real name once the letter is put back.
    for (const std::size_t offset : linesToHide_) text_[offset] = '_';
    BeastError error;
    const std::size_t taken = beast_->take(text_, error);
    for (const std::size_t offset : linesToHide_) text_[offset] = text[offset];

    if (error == http::error::bad_content_length) return ambiguousLength;
    if (error || taken != text_.size()) return malformed;
    head_.bodyLength = beast_->content_length().value_or(0);
    return {};
}

void HeadSplitter::reset() noexcept {
    linesToHide_.clear();
    // A Beast parser reads one message only, so a new one is made in the same memory.
    std::destroy_at(beast_.get());
    std::construct_at(beast_.get(), head_);
}

} // namespace pinwheel::detail
