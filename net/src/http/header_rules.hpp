#pragma once

// The rules for headers that hold in every version of HTTP (RFC 9110).

#include "http/refusal.hpp"
#include "http/syntax.hpp"

#include <pinwheel/net/detail/http/request_head.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace pinwheel::detail {

/// The status that accepts an `Upgrade`.
inline constexpr int switchingProtocols = 101;

/// What a request's `Host`, `Expect` and `Content-Length` say. A protocol has headers of its own to judge too, so the
/// one pass over the headers is the protocol's, and it shows each to `note`. Several lines of one name count as one
/// list.
class CommonHeaders {
public:
    void note(const HttpField& header) noexcept {
        if (isKeyword(header.name, "host")) {
            ++hostCount_;
            host_ = header.value;
        } else if (isKeyword(header.name, "content-length")) {
            hasContentLength_ = true;
            if (header.value.contains(',')) hasLengthList_ = true;
        } else if (isKeyword(header.name, "expect")) {
            forEachListElement(header.value, [this](std::string_view expectation) { noteExpectation(expectation); });
        }
    }

    [[nodiscard]] bool hasHost() const noexcept { return hostCount_ != 0; }
    [[nodiscard]] bool hasContentLength() const noexcept { return hasContentLength_; }
    /// Whether `reduceContentLength` has anything to do.
    [[nodiscard]] bool hasLengthList() const noexcept { return hasLengthList_; }
    /// Whether the client waits for "100 Continue" before it sends the body.
    [[nodiscard]] bool expectsContinue() const noexcept { return expectsContinue_; }

    /// Passes a request with no `Host`, since the version decides whether it needs one.
    [[nodiscard]] Refusable<> checkHost() const noexcept {
        if (hostCount_ > 1 || !isHost(host_)) return refused(400, "Host is repeated or malformed");
        return {};
    }
    [[nodiscard]] Refusable<> checkExpectations() const noexcept {
        if (expectsOther_) return refused(417, "only 100-continue can be expected");
        return {};
    }

private:
    void noteExpectation(std::string_view expectation) noexcept {
        if (isKeyword(expectation, "100-continue")) {
            expectsContinue_ = true;
        } else {
            expectsOther_ = true;
        }
    }

    std::size_t hostCount_ = 0;
    std::string_view host_;
    bool hasContentLength_ = false;
    bool hasLengthList_ = false;
    bool expectsContinue_ = false;
    bool expectsOther_ = false;
};

/// The value of the first header of that name, in any letter case.
[[nodiscard]] std::optional<std::string_view> findHeader(std::span<const HttpField> headers,
                                                         std::string_view name) noexcept;

/// Whether a header of that name has `element` in its comma-separated list. Both may be in any letter case.
[[nodiscard]] bool anyHeaderLists(std::span<const HttpField> headers, std::string_view name,
                                  std::string_view element) noexcept;

/// As `HttpRequest::offeredUpgrades`.
[[nodiscard]] std::string_view offeredUpgradesOf(const RequestHead& head) noexcept;

/// A request may repeat its length, as in `Content-Length: 5, 5`, but a handler should see one number. This cuts each
/// such header to its first number. The caller must have checked that the numbers agree.
void reduceContentLength(std::span<HttpField> headers) noexcept;

/// Throws `std::invalid_argument` if the option of that name leaves no room for an ordinary head.
void requireValidMaxHeaderBytes(std::size_t maxHeaderBytes);

/// Throws `std::invalid_argument` if `value` could end its line in a response, and so forge another header.
void requireFieldValue(std::string_view name, std::string_view value);
/// Throws `std::invalid_argument` unless a handler may add this header to a response.
void requireResponseHeader(std::string_view name, std::string_view value);

} // namespace pinwheel::detail
