#include "http/h2/head_builder.hpp"

#include "http/append_all.hpp"
#include "http/header_rules.hpp"
#include "http/request/target.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <algorithm>

namespace pinwheel::detail {

bool Http2HeadBuilder::add(std::string_view name, std::string_view value) {
    constexpr std::size_t punctuation = 4; // what HTTP/1 has beside the two, so that the limit means the same
    bytesSeen_ += name.size() + value.size() + punctuation;
    if (hasEnded_) return bytesSeen_ <= maxHeaderBytes_;
    if (bytesSeen_ <= maxHeaderBytes_) {
        appendAll(text_, name, value);
        fields_.push_back({name.size(), value.size()});
        return true;
    }
    if (!refusal_) refusal_ = name == ":path" ? Refusal{414, "the target is too long"} : headersTooLarge.error();
    constexpr std::size_t mostBytesSkipped = std::size_t{128} * 1024;
    return bytesSeen_ - maxHeaderBytes_ <= mostBytesSkipped;
}

void Http2HeadBuilder::endHead(bool hasBody) noexcept {
    hasEnded_ = true;
    hasBody_ = hasBody;
    bytesSeen_ = 0;
}

Refusable<bool> Http2HeadBuilder::build(RequestHead& head) {
    head.isHttp2 = true;
    const std::optional<std::string_view> authority = split(head);
    if (refusal_) return std::unexpected{*refusal_};

    CommonHeaders common;
    std::size_t cookieCount = 0;
    for (const HttpField& header : head.headers) {
        common.note(header);
        if (header.name == "cookie") ++cookieCount;
    }
    if (cookieCount > 1) joinCookies(head.headers);
    if (authority && !common.hasHost()) {
        head.headers.insert(head.headers.begin(), {"host", *authority});
        common.note(head.headers.front());
    } else if (authority && !equalsIgnoringCase(*findHeader(head.headers, "host"), *authority)) {
        return refused(400, "Host and :authority differ");
    }
    const Refusable<> host = common.checkHost();
    if (!host) return std::unexpected{host.error()};
    const Refusable<> expectations = common.checkExpectations();
    if (!expectations) return std::unexpected{expectations.error()};

    if (hasBody_) head.bodyLength = parseNumber<std::uint64_t>(findHeader(head.headers, "content-length").value_or(""));
    // nghttp2 checks the path only for the schemes that it knows. A whole URL here would replace the host.
    const bool isPath = head.target.starts_with('/') || head.target == "*";
    if (!isPath && head.method != "CONNECT") return refused(400, ":path must begin with a slash");
    const Refusable<> target = parseTarget(head);
    if (!target) return std::unexpected{target.error()};
    return common.expectsContinue();
}

std::optional<std::string_view> Http2HeadBuilder::split(RequestHead& head) {
    std::optional<std::string_view> authority;
    std::string_view rest = text_;
    for (const FieldSizes sizes : fields_) {
        const HttpField field{rest.substr(0, sizes.name), rest.substr(sizes.name, sizes.value)};
        rest.remove_prefix(sizes.name + sizes.value);
        if (!field.name.starts_with(':')) {
            head.headers.push_back(field);
        } else if (field.name == ":method") {
            head.method = field.value;
        } else if (field.name == ":path") {
            head.target = field.value;
        } else if (field.name == ":authority") {
            authority = field.value;
        }
    }
    return authority;
}

/// A client may send each cookie as a field of its own, but handlers expect one header (RFC 9113, section 8.2.3).
void Http2HeadBuilder::joinCookies(std::vector<HttpField>& headers) {
    const auto isCookie = [](const HttpField& header) { return header.name == "cookie"; };
    for (const HttpField& header : headers) {
        if (isCookie(header)) appendAll(cookies_, cookies_.empty() ? "" : "; ", header.value);
    }
    const auto first = std::ranges::find_if(headers, isCookie);
    first->value = cookies_;
    headers.erase(std::remove_if(first + 1, headers.end(), isCookie), headers.end());
}

void Http2HeadBuilder::clear() noexcept {
    text_.clear();
    fields_.clear();
    cookies_.clear();
    bytesSeen_ = 0;
    refusal_.reset();
    hasEnded_ = false;
}

} // namespace pinwheel::detail
