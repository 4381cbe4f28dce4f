// Long bodies, which the server may answer, or stop taking, before their end.

#include "http_upstream.hpp"

namespace pinwheel::test {
namespace {

HttpBodySource endlessSource() {
    return {.read = [](std::span<char> buffer) -> Result<std::size_t> {
        std::ranges::fill(buffer, 'x');
        return buffer.size();
    }};
}

HttpBodySource stuckSource() {
    return {.read = [](std::span<char>) -> Result<std::size_t> {
        waitForEver();
        return 0;
    }};
}

TEST(HttpClientUpload, HearsAnEarlyRefusal) {
    inFiber([] {
        const std::string large(30'000'000, 'x');
        for (const bool closes : {false, true}) {
            const ScriptedUpstream upstream{[&](UpstreamEnd& end) {
                end.answer("HTTP/1.1 413 No\r\nContent-Length: 2\r\n\r\nno");
                if (!closes) waitForEver();
            }};
            const HttpClient client;
            using Body = decltype(HttpClientRequest::body);
            for (const Body& body : std::initializer_list<Body>{large, endlessSource(), stuckSource()}) {
                HttpReply reply = client.send({.method = "PUT", .url = upstream.url(), .body = body}).value();
                EXPECT_FALSE(reply.uploadIsComplete());
                EXPECT_EQ(summaryOf(std::move(reply)), "413 no");
            }
            EXPECT_EQ(upstream.accepted, 3);
        }
    });
}

TEST(HttpClientUpload, GoesOnAfterAnInterimReplyOrAnEarlySuccess) {
    inFiber([] {
        const std::string large = patterned(10'000'000);
        for (const std::string_view first :
             {std::string_view{"HTTP/1.1 100 Continue\r\n\r\n"}, okReply.substr(0, okReply.size() - 1), okReply}) {
            bool gotAll = false;
            const ScriptedUpstream upstream{[&](UpstreamEnd& end) {
                end.answer(first);
                gotAll = readUpTo(end.stream, large.size()) == large;
                end.say(okReply.starts_with(first) ? okReply.substr(first.size()) : okReply);
            }};
            HttpReply reply = HttpClient{}.send({.method = "PUT", .url = upstream.url(), .body = large}).value();
            EXPECT_TRUE(reply.uploadIsComplete());
            EXPECT_EQ(summaryOf(std::move(reply)), "200 ok");
            waitUntil([&] { return gotAll; });
        }
    });
}

TEST(HttpClientUpload, EndsIfTheServerTakesNoMoreAfterItsSuccessOrEchoesTooMuch) {
    inFiber([] {
        const ScriptedUpstream deaf{[](UpstreamEnd& end) {
            end.answer(okReply);
            waitForEver();
        }};
        EXPECT_EQ(summaryOf(HttpClient{}.send({.method = "PUT", .url = deaf.url(), .body = endlessSource()})),
                  "200 ok");

        const ScriptedUpstream echoing{[](UpstreamEnd& end) {
            end.answer("HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n");
            for (std::string piece = "x"; !piece.empty(); piece = readUpTo(end.stream, 10'000)) end.say(piece);
        }};
        EXPECT_EQ(summaryOf(HttpClient{}.send({.method = "PUT", .url = echoing.url(), .body = endlessSource()})),
                  "200 cut: " + endedTooSoon);
    });
}

TEST(HttpClientUpload, AReplyThatEndsBecauseTheUploadWasCutIsNotWhole) {
    inFiber([] {
        const ScriptedUpstream echoing{[](UpstreamEnd& end) {
            end.answer("HTTP/1.1 200 OK\r\n\r\n");
            for (std::string piece = "x"; !piece.empty(); piece = readUpTo(end.stream, 10'000)) end.say(piece);
        }};
        HttpReply reply = HttpClient{}.send({.method = "PUT", .url = echoing.url(), .body = endlessSource()}).value();
        EXPECT_EQ(errorOf(reply.readAll(SIZE_MAX)), HttpError::UploadCutShort);
    });
}

TEST(HttpClientUpload, TheReplysTimeoutSparesAServerThatStillTakesTheBody) {
    ManualClock clock;
    inFiber(
        [&] {
            // The client's kernel takes all of the body at once, and the server's little of it.
            const std::string body(150'000, 'x');
            TcpListener listener = TcpListener::listen(loopback()).value();
            ASSERT_TRUE(detail::setOption(listener.fd(), SOL_SOCKET, SO_RCVBUF, 4096));
            const HttpClient client{
                {.writeTimeout = Duration::max(), .replyTimeout = 1s, .connectTo = listener.localAddress()}};
            auto sending =
                spawn([&] { return summaryOf(client.send({.method = "PUT", .url = "http://h", .body = body})); });
            UpstreamEnd end{BufferedStream{listener.accept().value()}, 0};
            end.readHead();
            for (int part = 0; part < 3; ++part) {
                EXPECT_EQ(readUpTo(end.stream, body.size() / 3).size(), body.size() / 3);
                settle();
                if (part < 2) clock.advance(1s);
                settle();
            }
            end.say(okReply);
            EXPECT_EQ(sending.join(), "200 ok");
        },
        {.clock = &clock});
}

TEST(HttpClientUpload, ASlowSourceIsNotTakenForAServerThatHasStopped) {
    inFiber([] {
        const ScriptedUpstream accepting{[](UpstreamEnd& end) {
            end.answer(okReply);
            EXPECT_EQ(readUpTo(end.stream, 1), "x");
        }};
        const auto readLate = [](std::span<char> buffer) -> Result<std::size_t> {
            sleepFor(1200ms);
            buffer[0] = 'x';
            return 1;
        };
        const HttpBodySource slow{.read = readLate, .length = 1};
        EXPECT_TRUE(HttpClient{}.send({.method = "PUT", .url = accepting.url(), .body = slow})->uploadIsComplete());
    });
}

TEST(HttpClientUpload, EndsAtTheDeadlineAFailureOrACancellationWithoutItsLastChunk) {
    inFiber([] {
        const ScriptedUpstream upstream{[](UpstreamEnd& end) {
            end.readHead();
            std::array<char, 4096> buffer{};
            while (const std::size_t count = end.stream.read(buffer).value_or(0))
                EXPECT_FALSE((std::string_view{buffer.data(), count}.ends_with("0\r\n\r\n")));
        }};
        const auto put = [&](const HttpBodySource& source, Deadline deadline = {}) {
            return HttpClient{}.send({.method = "PUT", .url = upstream.url(), .body = source}, deadline);
        };
        EXPECT_EQ(errorOf(put(stuckSource(), 10ms)), std::errc::timed_out);
        EXPECT_EQ(errorOf(put(endlessSource(), 10ms)), std::errc::timed_out);
        EXPECT_EQ(errorOf(withTimeout(10ms, [&] { return put(stuckSource()); })), std::errc::timed_out);
        EXPECT_EQ(errorOf(put(sourceOf("ab", 3))), HttpError::InvalidBodySource);
        const auto pretendToEnd = [](std::span<char> buffer) -> Result<std::size_t> {
            try {
                return stuckSource().read(buffer);
            } catch (const Cancelled&) {
                return 0;
            }
        };
        EXPECT_EQ(errorOf(put({.read = pretendToEnd}, 10ms)), std::errc::timed_out);
        const HttpBodySource throwing{
            .read = [](std::span<char>) -> Result<std::size_t> { throw std::runtime_error{"disk"}; }};
        EXPECT_EQ(messageOf([&] { return put(throwing); }), "disk");
        waitUntil([&] { return upstream.open == 0; });

        const ScriptedUpstream deaf{[](UpstreamEnd&) { waitForEver(); }};
        const HttpClient impatient{{.writeTimeout = 10ms}};
        EXPECT_EQ(errorOf(impatient.send({.method = "PUT", .url = deaf.url(), .body = endlessSource()})),
                  std::errc::timed_out);
    });
}

} // namespace
} // namespace pinwheel::test
