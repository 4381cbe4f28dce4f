#include "http/client/outgoing_request.hpp"

#include "http/append_all.hpp"
#include "http/client/errors.hpp"
#include "http/is_any_of.hpp"
#include "http/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pinwheel::detail {

const HttpBodySource* bodySourceOf(const HttpClientRequest& request) noexcept {
    const HttpBodySource* given = std::get_if<HttpBodySource>(&request.body);
    return given != nullptr && given->length != 0U ? given : nullptr;
}

Result<OutgoingRequest> OutgoingRequest::check(const HttpClientRequest& request) {
    if (!isToken(request.method) || request.method == "CONNECT") return httpFailure(HttpError::InvalidMethod);
    OutgoingRequest checked{request};
    for (const HttpField& header : request.headers) PINWHEEL_TRY(checked.note(header));
    const HttpBodySource* source = checked.source();
    if (source != nullptr && !source->read) return httpFailure(HttpError::InvalidBodySource);
    const bool hasBody = source != nullptr || !checked.bytes().empty();
    if (checked.offersUpgrade() && (hasBody || !isFieldValue(request.upgrade)))
        return httpFailure(HttpError::InvalidUpgrade);
    return checked;
}

Result<void> OutgoingRequest::note(const HttpField& header) noexcept {
    if (!isToken(header.name) || !isFieldValue(header.value)) return httpFailure(HttpError::InvalidHeader);
    if (isKeyword(header.name, "content-length") || isKeyword(header.name, "transfer-encoding"))
        return httpFailure(HttpError::ReservedHeader);
    if (isKeyword(header.name, "host")) {
        if (hasHost_ || !isHost(trimmed(header.value))) return httpFailure(HttpError::InvalidHeader);
        hasHost_ = true;
    } else if (isKeyword(header.name, "connection")) {
        forEachListElement(header.value, [this](std::string_view each) { asksToClose_ |= isKeyword(each, "close"); });
    }
    return {};
}

void OutgoingRequest::appendHead(std::string& text, std::string_view authority, std::string_view target) const {
    const std::string_view emptyPath = target.starts_with('/') ? "" : "/";
    appendAll(text, request_->method, " ", emptyPath, target, " HTTP/1.1\r\n");
    if (!hasHost_) appendAll(text, "Host: ", authority, crlf);
    for (const HttpField& header : request_->headers) appendAll(text, header.name, ": ", header.value, crlf);
    if (offersUpgrade()) appendAll(text, "Connection: Upgrade\r\nUpgrade: ", request_->upgrade, crlf);

    const std::optional<std::uint64_t> length = source() != nullptr ? source()->length : bytes().size();
    if (!length) {
        appendAll(text, "Transfer-Encoding: chunked\r\n");
    } else if (*length != 0 || isAnyOf<std::string_view>(request_->method, {"POST", "PUT", "PATCH"})) {
        const fmt::format_int digits{*length};
        appendAll(text, "Content-Length: ", std::string_view{digits.data(), digits.size()}, crlf);
    }
    appendAll(text, crlf);
}

bool OutgoingRequest::isIdempotent() const noexcept {
    return isAnyOf<std::string_view>(request_->method, {"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"});
}

std::string_view OutgoingRequest::bytes() const noexcept {
    const std::string_view* given = std::get_if<std::string_view>(&request_->body);
    return given != nullptr ? *given : "";
}

Result<std::size_t> BodySourceReader::read(std::span<char> buffer) {
    if (done()) return 0;
    if (bytesLeft_) buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), *bytesLeft_));
    const std::size_t count = PINWHEEL_TRY(source_.read(buffer));
    const bool endsEarly = count == 0 && bytesLeft_;
    if (endsEarly || count > buffer.size()) return httpFailure(HttpError::InvalidBodySource);

    if (count == 0) bytesLeft_ = 0;
    if (bytesLeft_) *bytesLeft_ -= count;
    return count;
}

} // namespace pinwheel::detail
