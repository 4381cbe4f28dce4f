#pragma once

#include "http/h1/transport.hpp"

#include <pinwheel/net/http_response.hpp>

#include <string>

namespace pinwheel::detail {

/// The inside of an HttpResponse. Its memory is reused from one response to the next.
class ResponseWriter : NonCopyable {
public:
    enum class Stage : std::uint8_t {
        Head,   ///< Nothing has been written.
        Pieces, ///< A body of unknown length is under way.
        Done,
        GivenUp, ///< The handler failed in the middle of the body. The stream is sound.
        Broken,  ///< The stream failed.
    };
    /// What the request and the server allow.
    struct Terms {
        bool isHead = false;
        bool isHttp11 = true;
        bool keepAlive = false;
    };

    [[nodiscard]] static const ResponseWriter& of(const HttpResponse& response) noexcept { return response.writer_; }
    /// Whether `write` has been called for a response that has no body.
    [[nodiscard]] bool hasDeclinedBody() const noexcept { return stage_ == Stage::Pieces && !sendsBody(); }

    void begin(HttpStream& stream, Terms terms) noexcept;
    [[nodiscard]] HttpResponse& response() noexcept { return response_; }
    /// In place of whatever the handler meant to send. Part of a body cannot be taken back, so it is left unfinished.
    void fail(int status, std::string_view reason);
    /// Completes the response. Waits.
    void finish();
    /// Whether the connection can take another request.
    [[nodiscard]] bool keepAlive() const noexcept { return terms_.keepAlive; }
    [[nodiscard]] Stage stage() const noexcept { return stage_; }
    /// Whether a body has begun that only the close of the connection would end, and has not been completed.
    [[nodiscard]] bool closeWouldFakeTheEnd() const noexcept { return endsWithClose_ && stage_ != Stage::Done; }
    /// The memory that it keeps for the next response.
    [[nodiscard]] std::size_t retainedBytes() const noexcept { return headers_.capacity() + head_.capacity(); }

private:
    friend HttpResponse;

    void requireStage(Stage stage, const char* what) const;
    [[nodiscard]] bool statusHasBody() const noexcept { return status_ != 204 && status_ != 205 && status_ != 304; }
    [[nodiscard]] bool sendsBody() const noexcept { return statusHasBody() && !terms_.isHead; }
    /// With no length, the body is of unknown length.
    void composeHead(std::optional<std::size_t> length, std::string_view contentType);
    void appendBodyHeaders(std::optional<std::size_t> length, std::string_view contentType);
    void appendConnectionHeader();
    Result<void> put(std::initializer_list<std::string_view> pieces);
    Result<void> putChunk(std::string_view data);

    HttpResponse response_{*this};
    HttpStream* stream_ = nullptr;
    std::string headers_;
    std::string head_;
    Terms terms_;
    int status_ = 200;
    Stage stage_ = Stage::Head;
    bool hasContentType_ = false;
    bool hasUpgrade_ = false;
    bool endsWithClose_ = false;
    ThreadChecker threadChecker_;
};

} // namespace pinwheel::detail
