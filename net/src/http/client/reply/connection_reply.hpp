#pragma once

#include "http/client/pool/connection_pool.hpp"
#include "http/client/reply/reply_decoder.hpp"
#include "http/client/reply/reply_source.hpp"

#include <optional>

namespace pinwheel::detail {

/// A reply whose body comes from a pool's connection. What is left of one reply would be read as the start of the next,
/// so the connection goes back to the pool only if the body's end has been seen.
class ConnectionReply final : public ReplySource {
public:
    ConnectionReply() = default;
    ~ConnectionReply() override;

    [[nodiscard]] Lease& lease() noexcept { return lease_; }
    /// Makes the body's end an error, `HttpError::UploadCutShort`.
    void distrustEnd() noexcept { endIsTrusted_ = false; }
    /// Once the head is complete. `requestAllowsReuse` says whether the request has left the connection fit for
    /// another.
    void beginBody(std::size_t maxHeaderBytes, bool requestAllowsReuse) noexcept;

    [[nodiscard]] Result<std::optional<std::string_view>> peek() override;
    void consume(std::size_t count) noexcept override;
    [[nodiscard]] Result<void> awaitMore(Deadline deadline) override;
    [[nodiscard]] std::size_t mostBytesArrived() const noexcept override;
    [[nodiscard]] Result<UpgradedStream> takeStream() override;

private:
    [[nodiscard]] bool needsInput() const noexcept {
        return piece_.empty() && decoder_ && lease_.connection() != nullptr;
    }
    /// Takes the next piece from the connection's buffer, if it has one, and ends the lease at the body's end.
    void decodeBuffered() noexcept;
    void noteFill(const Result<std::size_t>& count) noexcept;
    void fail(std::error_code error) noexcept;

    Lease lease_;
    std::optional<ReplyDecoder> decoder_; ///< Empty after 101, since what follows is no body.
    std::string_view piece_;              ///< In the connection's buffer, so the lease lasts while this is not empty.
    std::error_code error_;
    bool mayReuse_ = false;
    bool endIsTrusted_ = true;
};

} // namespace pinwheel::detail
