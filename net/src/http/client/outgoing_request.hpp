#pragma once

#include <pinwheel/net/http_client.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace pinwheel::detail {

/// Null if the request has no source, or one with no bytes to give.
[[nodiscard]] const HttpBodySource* bodySourceOf(const HttpClientRequest& request) noexcept;

/// A request that has been checked, so that none of its text can end a line and forge another. It refers to the
/// user's request.
class OutgoingRequest {
public:
    [[nodiscard]] static Result<OutgoingRequest> check(const HttpClientRequest& request);

    /// Appends all from the request line to the blank line. `target` is as `splitUrl` gives it.
    void appendHead(std::string& text, std::string_view authority, std::string_view target) const;

    [[nodiscard]] bool isHead() const noexcept { return request_->method == "HEAD"; }
    [[nodiscard]] bool offersUpgrade() const noexcept { return !request_->upgrade.empty(); }
    /// Whether sending it twice does no more than sending it once.
    [[nodiscard]] bool isIdempotent() const noexcept;
    [[nodiscard]] bool asksToClose() const noexcept { return asksToClose_; }
    /// Empty if the body has a source.
    [[nodiscard]] std::string_view bytes() const noexcept;
    [[nodiscard]] const HttpBodySource* source() const noexcept { return bodySourceOf(*request_); }

private:
    explicit OutgoingRequest(const HttpClientRequest& request) noexcept : request_{&request} {}
    [[nodiscard]] Result<void> note(const HttpField& header) noexcept;

    const HttpClientRequest* request_;
    bool hasHost_ = false;
    bool asksToClose_ = false;
};

/// Takes a body from its source, and holds the source to its length.
class BodySourceReader {
public:
    explicit BodySourceReader(const HttpBodySource& source) noexcept : source_{source}, bytesLeft_{source.length} {}

    /// Gives 0 at the end, after which the source is not called again. May wait.
    [[nodiscard]] Result<std::size_t> read(std::span<char> buffer);
    [[nodiscard]] bool done() const noexcept { return bytesLeft_ == 0U; }

private:
    const HttpBodySource& source_;
    std::optional<std::uint64_t> bytesLeft_; ///< Empty while it is unknown.
};

} // namespace pinwheel::detail
