#pragma once

#include "http/client/outgoing_request.hpp"
#include "http/peer.hpp"
#include "http/request/body_source.hpp"

#include <exception>
#include <optional>
#include <string>

namespace pinwheel::detail {

/// The client's side of `callRoutes`, as an exchange sees it: the Peer, and the source of the request's body.
class LocalClient final : public Peer, public BodySource, NonCopyable {
public:
    /// Copies a body that is in memory. `progress` is woken when `isUploading` or `isInSource` may have changed.
    LocalClient(const OutgoingRequest& request, Duration bodyTimeout, WaitQueue& progress);

    /// Whether the request's source has more to give.
    [[nodiscard]] bool isUploading() const noexcept { return source_ && !source_->done() && !sourceError_; }
    [[nodiscard]] bool isInSource() const noexcept { return isInSource_; }
    /// Gives the source's error, or throws its exception.
    [[nodiscard]] Result<void> checkSource() const;
    /// The source is never called again, so a body that it has not finished is cut short.
    void endUpload() noexcept;
    void leave() noexcept;

    [[nodiscard]] Address address() const noexcept override;
    [[nodiscard]] const TlsStream* tls() const noexcept override { return nullptr; }
    [[nodiscard]] bool hasGone() override { return noteReadiness(hasGone_, awaitingLeave_); }
    [[nodiscard]] bool serverDrains() override { return noteReadiness(false, awaitingLeave_); }
    /// Leaving cancels the handler's whole fiber, so there is nothing to arrange.
    void cancelWhenGone(EnteredScope* /*scope*/) noexcept override {}

    void setTiming(BodyTiming timing) noexcept override { timeout_ = timing.timeout.value_or(timeout_); }
    [[nodiscard]] Refusable<std::string_view> nextPiece(std::uint64_t room, Deadline deadline) override;

private:
    [[nodiscard]] Refusable<std::string_view> readSource(Deadline deadline);

    WaitQueue& progress_;
    Duration timeout_;
    std::string bytes_;       ///< The body, or the latest piece from its source.
    std::string_view unread_; ///< Of a body that is in memory.
    std::optional<BodySourceReader> source_;
    std::error_code sourceError_;
    std::exception_ptr sourceException_; ///< Set together with `sourceError_`.
    bool isInSource_ = false;
    bool isCutShort_ = false;
    bool hasGone_ = false;
    WaitQueue awaitingLeave_;
};

} // namespace pinwheel::detail
