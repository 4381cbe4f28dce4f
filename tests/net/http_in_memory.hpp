#pragma once

// The ends of an exchange, with no protocol and no socket.

#include "http/peer.hpp"
#include "http/request/body_source.hpp"
#include "http/response/response_sink.hpp"

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace pinwheel::test {

/// A client that stays.
class MemoryPeer final : public detail::Peer {
public:
    [[nodiscard]] Address address() const noexcept override { return Address::parse("127.0.0.7:7").value(); }
    [[nodiscard]] const TlsStream* tls() const noexcept override { return nullptr; }
    bool hasGone() override { return false; }
    bool serverDrains() override { return false; }
    void cancelWhenGone(detail::EnteredScope*) noexcept override {}
};

/// Gives its pieces, and then the end or a refusal.
class MemorySource final : public detail::BodySource {
public:
    explicit MemorySource(std::vector<std::string_view> pieces = {}, std::optional<detail::Refusal> refusal = {})
        : pieces_{std::move(pieces)}, refusal_{refusal} {}

    void setTiming(detail::BodyTiming) noexcept override {}
    detail::Refusable<std::string_view> nextPiece(std::uint64_t, Deadline) override {
        const std::size_t index = calls_;
        ++calls_;
        if (index < pieces_.size()) return pieces_[index];
        if (refusal_) return std::unexpected{*refusal_};
        return {};
    }

    [[nodiscard]] std::size_t calls() const noexcept { return calls_; }

private:
    std::vector<std::string_view> pieces_;
    std::optional<detail::Refusal> refusal_;
    std::size_t calls_ = 0;
};

/// Keeps a line for each call that it gets.
class MemorySink final : public detail::ResponseSink {
public:
    void setHead(const detail::ResponseHead& head) override {
        if (head.status == statusWithNoMemory) throw std::bad_alloc{};
        headers = head.headers;
        contentType = head.contentType;
        head_ = std::to_string(head.status);
        if (head.contentLength) head_ += " length=" + std::to_string(*head.contentLength);
        if (head.isStreamed) head_ += " streamed";
        if (!head.hasBody) head_ += " bodiless";
        if (head.isRefusal) head_ += " refusal";
    }
    Result<void> begin() override { return record("begin " + head_); }
    Result<void> write(std::string_view piece) override { return record("write " + std::string{piece}); }
    Result<std::size_t> writeFile(const File&, std::uint64_t, std::uint64_t) override { return 0; }
    Result<void> end() override { return record("end"); }
    Result<void> flush() override { return record("flush"); }
    void abort() noexcept override { calls.emplace_back("abort"); }
    void setWriteTimeout(Duration) noexcept override {}
    void closeConnection() noexcept override { calls.emplace_back("closeConnection"); }

    std::vector<std::string> calls;
    std::string headers;
    std::string contentType;
    std::size_t callsThatSucceed = SIZE_MAX; ///< The later ones fail, as if the client had reset the connection.
    int statusWithNoMemory = 0;              ///< A head with this status cannot be encoded.

private:
    Result<void> record(std::string call) {
        calls.push_back(std::move(call));
        if (calls.size() > callsThatSucceed) return failure(std::errc::connection_reset);
        return {};
    }

    std::string head_;
};

} // namespace pinwheel::test
