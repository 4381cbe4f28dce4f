#pragma once

#include "body_reader.hpp"

#include <pinwheel/net/http_request.hpp>

#include <memory>

namespace pinwheel::detail {

/// Turns bytes into one request after another, with no I/O. Beast reads the head; this adds the limits, and the
/// rules of RFC 9112 that Beast leaves to its user. Its memory is reused, so a steady server allocates none.
class RequestParser {
public:
    enum class State : std::uint8_t { Head, Body, Complete, Refused };

    RequestParser();
    ~RequestParser();

    /// Forgets the last request.
    void reset(std::size_t maxHeaderBytes, std::size_t maxBodyBytes);
    /// Gives how much of `bytes` it took. The next call must offer the rest again, and more.
    [[nodiscard]] std::size_t feed(std::string_view bytes);

    [[nodiscard]] State state() const noexcept { return state_; }
    [[nodiscard]] Refusal refusal() const noexcept { return refusal_; }
    /// These are known once the head has been read.
    [[nodiscard]] HttpRequest& request() noexcept { return request_; }
    [[nodiscard]] bool keepAlive() const noexcept { return keepAlive_; }
    [[nodiscard]] bool expectsContinue() const noexcept { return expectsContinue_; }

private:
    class Grammar;

    /// The length of the head, or zero while it is incomplete.
    [[nodiscard]] std::size_t findEndOfHead(std::string_view bytes);
    void parseHead(std::string_view head);
    [[nodiscard]] Refusal checkHeaders();
    [[nodiscard]] Refusal parseTarget();
    void parseQuery(std::string_view query);
    [[nodiscard]] std::size_t feedBody(std::string_view bytes);
    void refuse(Refusal refusal) noexcept;

    HttpRequest request_;
    std::string head_;
    std::string decoded_; ///< Reserved in full before any view into it is made.

    std::size_t maxHeaderBytes_ = 0;
    std::size_t maxBodyBytes_ = 0;
    std::unique_ptr<Grammar> grammar_;
    BodyReader bodyReader_;
    std::size_t lineStart_ = 0;
    std::size_t scanned_ = 0;
    State state_ = State::Head;
    Refusal refusal_;
    bool keepAlive_ = false;
    bool expectsContinue_ = false;
};

} // namespace pinwheel::detail
