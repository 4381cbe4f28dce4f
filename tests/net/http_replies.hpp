#pragma once

// Short ways to look at a reply, and to make a request's body.

#include "http_fixture.hpp"

#include <pinwheel/net/http_client.hpp>

namespace pinwheel::test {

/// "STATUS BODY", "STATUS cut: ERROR", or "error: ERROR".
[[nodiscard]] inline std::string summaryOf(Result<HttpReply> reply) {
    if (!reply) return "error: " + reply.error().message();
    const Result<std::string> body = reply->readAll(SIZE_MAX);
    return std::to_string(reply->status()) + " " + (body ? *body : "cut: " + body.error().message());
}

/// "NAME=VALUE;" for each header but the server's own.
[[nodiscard]] inline std::string headersOf(const HttpReply& reply) {
    std::string text;
    for (const auto& [name, value] : reply.headers()) {
        if (name != "Date" && name != "Content-Length") text.append(name).append("=").append(value).append(";");
    }
    return text;
}

/// Gives `bytes`, which must outlive it, and counts its calls.
[[nodiscard]] inline HttpBodySource sourceOf(std::string_view bytes, std::optional<std::uint64_t> length = {},
                                             int* calls = nullptr) {
    const auto read = [bytes, calls](std::span<char> buffer) mutable -> Result<std::size_t> {
        if (calls != nullptr) ++*calls;
        const std::size_t count = bytes.copy(buffer.data(), buffer.size());
        bytes.remove_prefix(count);
        return count;
    };
    return {.read = read, .length = length};
}

[[nodiscard]] inline HttpHandler saying(std::string text) {
    return [text = std::move(text)](Request, HttpResponse& response) { return response.send(text); };
}

/// Reads the body in small pieces, and sends it back whole.
inline Result<void> echoInPieces(Request request, HttpResponse& response) {
    std::string body;
    std::array<char, 1000> buffer{};
    while (const std::size_t count = PINWHEEL_TRY(request.read(buffer))) body.append(buffer.data(), count);
    return response.send(body);
}

/// For a route with `{how}`, which is "finish" or "abort".
[[nodiscard]] inline HttpHandler endingThenWaitingFor(Semaphore& mayReturn) {
    return [&mayReturn](Request request, HttpResponse& response) {
        if (request.query("length")) response.setContentLength(9);
        if (!request.query("nothing")) (void)response.write("part");
        if (request.param("how") == "finish") {
            EXPECT_TRUE(response.finish() && response.finish());
        }
        response.abort();
        if (request.param("how") == "abort") {
            EXPECT_EQ(errorOf(response.write("more")), std::errc::broken_pipe);
            EXPECT_EQ(errorOf(response.finish()), std::errc::broken_pipe);
        }
        mayReturn.acquire().value();
    };
}

inline const std::string endedTooSoon = make_error_code(Error::EndOfStream).message();

} // namespace pinwheel::test
