// What the client makes of each reply.

#include "http_upstream.hpp"

namespace pinwheel::test {
namespace {

/// What comes of a request to a server that says `reply`, and closes.
std::string outcomeOfReply(const std::string& reply, std::string_view method = "GET") {
    const ScriptedUpstream upstream{[&](UpstreamEnd& end) { end.answer(reply); }};
    return summaryOf(HttpClient{{.maxHeaderBytes = 256}}.send({.method = method, .url = upstream.url()}));
}

TEST(HttpClientReply, FollowsTheFramingOfRfc9112) {
    inFiber([] {
        const std::string interim =
            "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nContent-Length: 9\r\n\r\n";
        EXPECT_EQ(outcomeOfReply(interim + "HTTP/1.1 404 No\r\nContent-Length: 2, 2\r\n\r\nno"), "404 no");
        EXPECT_EQ(
            outcomeOfReply(
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n1;a=b\r\nx\r\n2\r\nyz\r\n0\r\nT: v\r\n\r\n"),
            "200 xyz");
        EXPECT_EQ(outcomeOfReply("\r\n" + std::string{okReply}), "200 ok");
        EXPECT_EQ(outcomeOfReply("HTTP/1.0 200\nA:b\n\nuntil the close"), "200 until the close");
        EXPECT_EQ(outcomeOfReply("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n", "HEAD"), "200 ");
        EXPECT_EQ(outcomeOfReply("HTTP/1.1 204 \r\nContent-Length: 5\r\n\r\n"), "204 ");
        EXPECT_EQ(outcomeOfReply("HTTP/1.1 304 \r\nTransfer-Encoding: chunked\r\n\r\n"), "304 ");
    });
}

TEST(HttpClientReply, ThatIsCutAnywhereNeverLooksWhole) {
    inFiber([] {
        for (const std::string_view whole :
             {okReply, std::string_view{"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n"}}) {
            for (std::size_t length = 0; length < whole.size(); ++length)
                EXPECT_THAT(outcomeOfReply(std::string{whole.substr(0, length)}), EndsWith(endedTooSoon)) << length;
        }

        const ScriptedUpstream resetting{[](UpstreamEnd& end) {
            end.answer("HTTP/1.0 200 OK\r\n\r\npart");
            end.reset();
        }};
        HttpReply reply = HttpClient{}.get(resetting.url()).value();
        EXPECT_EQ(errorOf(reply.readAll(100)), std::errc::connection_reset);
        std::array<char, 10> buffer{};
        EXPECT_EQ(errorOf(reply.read(buffer)), std::errc::connection_reset);
    });
}

TEST(HttpClientReply, ThatIsMalformedOrTooLargeIsAnError) {
    inFiber([] {
        const std::string ok = "HTTP/1.1 200 OK\r\n";
        for (const std::string& reply : std::initializer_list<std::string>{
                 "SSH-2.0-Server\r\n", "HTTP/2 200\r\n\r\n", "HTTP/1.1 20\r\n\r\n", "HTTP/1.1 2000\r\n\r\n",
                 "HTTP/1.1 600 x\r\n\r\n", "HTTP/1.1 -10 x\r\n\r\n", "HTTP/1.1 101 Switching\r\n\r\n",
                 ok + "No colon\r\n\r\n", ok + "A : b\r\n\r\n", ok + "A: b\r\n folded: c\r\n\r\n",
                 ok + "A: b\rC: d\r\n\r\n", ok + "Content-Length: -1\r\n\r\n", ok + "Content-Length:\r\n\r\n",
                 ok + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab",
                 ok + "Content-Length: 99999999999999999999\r\n\r\n",
                 ok + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
                 ok + "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
                 ok + "Transfer-Encoding: chunked\r\n\r\nzz\r\n"}) {
            EXPECT_THAT(outcomeOfReply(reply), HasSubstr("not well-formed")) << reply;
        }
        std::string interims;
        while (interims.size() < 256) interims += "HTTP/1.1 102 Processing\r\n\r\n";
        for (const std::string& reply : {ok + std::string(300, 'a'), interims,
                                         ok + "Transfer-Encoding: chunked\r\n\r\n0\r\nT: " + std::string(300, 'a')})
            EXPECT_THAT(outcomeOfReply(reply), HasSubstr("maxHeaderBytes")) << reply;
    });
}

TEST(HttpClientReply, IsReadAsItComesAndReadAllNeverGivesOnlyItsEnd) {
    inFiber([] {
        Semaphore mayGoOn{0};
        const ScriptedUpstream upstream{[&](UpstreamEnd& end) {
            end.answer("HTTP/1.1 200 OK\r\nSet-Cookie: a\r\nset-cookie:  b \r\nContent-Length: 3\r\n\r\n");
            for (const char* piece : {"a", "b", "c"}) {
                mayGoOn.acquire().value();
                end.say(piece);
            }
        }};
        HttpReply reply = HttpClient{}.get(upstream.url()).value(); // which outlives its client
        EXPECT_EQ(headersOf(reply), "Set-Cookie=a;set-cookie=b;");
        EXPECT_EQ(reply.header("SET-COOKIE"), "a");
        EXPECT_EQ(errorOf(reply.readAll(2)), HttpError::ReplyTooLarge);

        std::array<char, 10> buffer{};
        EXPECT_EQ(reply.tryRead(buffer).value(), std::nullopt);
        EXPECT_EQ(errorOf(reply.read(buffer, 1ms)), std::errc::timed_out);
        mayGoOn.release();
        EXPECT_TRUE(waitAny({reply}));
        EXPECT_EQ(reply.tryRead(buffer).value(), 1U);

        mayGoOn.release();
        EXPECT_TRUE(waitAny({reply}));
        EXPECT_EQ(errorOf(reply.readAll(2, 1ms)), std::errc::timed_out);
        mayGoOn.release();
        EXPECT_EQ(errorOf(reply.readAll(2)), std::errc::timed_out);
    });
}

TEST(HttpClientReply, TheDeadlineOfReadAllHoldsAgainstAFastServerAndSparesWhatHasArrived) {
    inFiber([] {
        // Such chunks are written much faster than they are read, so the reader never has to wait.
        const ScriptedUpstream fast{[](UpstreamEnd& end) {
            end.answer("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
            std::string chunks;
            for (int i = 0; i < 10'000; ++i) chunks += "1\r\nx\r\n";
            ASSERT_TRUE(end.stream.inner().setOptions({.sendBufferSize = 100'000}));
            while (end.stream.inner().writeAll(chunks)) continue;
        }};
        const HttpClient client;
        HttpReply endless = client.get(fast.url()).value();
        EXPECT_TRUE(waitAny({endless}));
        EXPECT_EQ(errorOf(endless.readAll(10'000'000, 0s)), std::errc::timed_out);

        const ScriptedUpstream brief{answerAllWithOk};
        EXPECT_EQ(client.get(brief.url())->readAll(10, 0s), "ok");
        EXPECT_FALSE(requestWasSent(errorOf(client.get(brief.url(), 0s))));
    });
}

} // namespace
} // namespace pinwheel::test
