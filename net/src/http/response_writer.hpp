#pragma once

#include "transport.hpp"

#include <pinwheel/net/http_response.hpp>

#include <string>

namespace pinwheel::detail {

/// The inside of an HttpResponse. Its memory is reused from one response to the next.
class ResponseWriter : Pinned {
public:
    enum class Stage : std::uint8_t { Head, Pieces, Done, Broken };
    /// What the request and the server allow.
    struct Terms {
        bool isHead = false;
        bool isHttp11 = true;
        bool keepAlive = false;
    };

    void begin(HttpStream& stream, Terms terms) noexcept;
    [[nodiscard]] HttpResponse& response() noexcept { return response_; }
    /// In place of whatever the handler meant to send. Part of a body cannot be taken back, so it is left unfinished.
    void fail(int status, std::string_view reason);
    /// Completes the response. Waits.
    void finish();
    /// Whether the connection can take another request.
    [[nodiscard]] bool keepAlive() const noexcept { return terms_.keepAlive; }
    /// Whether the body was cut short.
    [[nodiscard]] bool broken() const noexcept { return stage_ == Stage::Broken; }

private:
    friend HttpResponse;

    void requireStage(Stage stage, const char* what) const;
    [[nodiscard]] bool statusHasBody() const noexcept { return status_ != 204 && status_ != 304; }
    /// With no length, the body is of unknown length.
    void composeHead(std::optional<std::size_t> length, std::string_view contentType);
    Result<void> put(std::initializer_list<std::string_view> pieces);

    HttpResponse response_{*this};
    HttpStream* stream_ = nullptr;
    std::string headers_;
    std::string head_;
    Terms terms_;
    int status_ = 200;
    Stage stage_ = Stage::Head;
    bool hasContentType_ = false;
    Affinity affinity_;
};

} // namespace pinwheel::detail
