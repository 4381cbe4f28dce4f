// How HTTP/1 frames streamed bodies and early answers, and what pipelining and half-closes do to them.

#include "forwarding_platform.hpp"
#include "http_replies.hpp"
#include "long_polls.hpp"

#ifdef PINWHEEL_TLS
#include "tls_fixture.hpp"
#endif

#include <iostream>

namespace pinwheel::test {
namespace {

struct HttpStreaming : Http {
    HttpStreaming() {
        shards = 1;
        routes.add("PUT", "/pieces", checkedHandler(echoInPieces), {.streamBody = true, .maxBodyBytes = 2'000'000});
    }

    [[nodiscard]] static std::string put(const std::string& target, const std::string& headers) {
        return "PUT " + target + " HTTP/1.1\r\nHost: h\r\n" + headers + "\r\n\r\n";
    }
    [[nodiscard]] static std::string getOf(const std::string& target) {
        return "GET " + target + " HTTP/1.1\r\nHost: h\r\n\r\n";
    }
    /// Reads until `text` has come, and gives all up to its end.
    [[nodiscard]] static std::string readThrough(TcpStream& client, std::string_view text) {
        std::string all;
        while (!all.ends_with(text)) {
            const std::string next = readUpTo(client, 1);
            if (next.empty()) break;
            all += next;
        }
        return all;
    }
};

TEST_F(HttpStreaming, AHandlerReadsTheBodyAsItComes) {
    const std::string large = patterned(1'000'000);
    serve([&] {
        EXPECT_TRUE(
            ask(put("/pieces", "Content-Length: 1000000") + large + rootRequest).ends_with(large + rootResponse));
        EXPECT_THAT(ask(put("/pieces", "Transfer-Encoding: chunked") + "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"),
                    EndsWith("\r\n\r\nabc"));
        EXPECT_THAT(ask(put("/pieces", "X: y")), EndsWith("Content-Length: 0\r\n\r\n"));
    });
}

TEST_F(HttpStreaming, ContinueGoesOutAtTheFirstReadAndARefusalNeedsNoBody) {
    const std::string expecting = "Expect: 100-continue\r\nContent-Length: ";
    routes.add("PUT", "/no", [](Request, HttpResponse& response) { response.setStatus(403); }, {.streamBody = true});
    serve([&] {
        TcpStream client = send(put("/pieces", expecting + "2"));
        EXPECT_EQ(readThrough(client, "\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
        EXPECT_TRUE(client.writeAll("ab"));
        EXPECT_THAT(answers(std::move(client)), EndsWith("\r\n\r\nab"));

        const auto refusalOf = [&](const std::string& head) {
            TcpStream waiting = send(head);
            const std::string answer =
                readUpTo(waiting); // with no half-close, so the server must not wait for the body
            EXPECT_THAT(answer, HasSubstr("Connection: close"));
            return answer.substr(9, 3);
        };
        EXPECT_EQ(refusalOf(put("/no", expecting + "2")), "403");
        EXPECT_EQ(refusalOf(put("/no", "Content-Length: 1000000")), "403");
        EXPECT_EQ(refusalOf(put("/nowhere", expecting + "2")), "404");
        EXPECT_EQ(refusalOf(put("/pieces", expecting + "2000001")), "413");
    });
}

TEST_F(HttpStreaming, AShortBodyThatNobodyWantsIsSkippedAndNeverTakenForARequest) {
    serve([&] {
        TcpStream client = send(put("/nowhere", "Content-Length: " + std::to_string(rootRequest.size())));
        EXPECT_THAT(readThrough(client, "not found\n"), Not(HasSubstr("close")));
        EXPECT_TRUE(client.writeAll(rootRequest + getOf("/users/me")));
        EXPECT_EQ(answers(std::move(client)), plainHead + "Content-Length: 2\r\n\r\nme");

        const std::string chunked = put("/nowhere", "Transfer-Encoding: chunked");
        EXPECT_THAT(ask(chunked + "2\r\nab\r\n0\r\n\r\n" + rootRequest), EndsWith(rootResponse));
        EXPECT_THAT(ask(chunked + "zz\r\n" + rootRequest), EndsWith("not found\n"));
        EXPECT_THAT(ask(chunked + "80000\r\n" + std::string(0x80000, 'x') + "\r\n0\r\n\r\n" + rootRequest),
                    EndsWith("not found\n"));
    });
}

TEST_F(HttpStreaming, ABodyThatFailsGetsItsOwnStatusAndIsNoFaultOfTheServers) {
    routes.add("PUT", "/careless",
               [](Request request, HttpResponse& response) { (void)echoInPieces(request, response); },
               {.streamBody = true, .maxBodyBytes = 2, .bodyTimeout = 20ms});
    routes.add("PUT", "/begun", checkedHandler([](Request request, HttpResponse& response) -> Result<void> {
                   PINWHEEL_TRY(response.write("begun"));
                   PINWHEEL_TRY(request.readAll());
                   return {};
               }),
               {.streamBody = true});
    const std::string chunked = "Transfer-Encoding: chunked";
    serve([&] {
        EXPECT_THAT(ask(put("/pieces", chunked) + "1\r\na\r\nzz\r\n" + rootRequest),
                    testing::AllOf(StartsWith("HTTP/1.1 400"), Not(HasSubstr("root"))));
        EXPECT_EQ(ask(put("/pieces", "Content-Length: 5") + "ab"), "");
        EXPECT_THAT(ask(put("/careless", chunked) + "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"), StartsWith("HTTP/1.1 413"));
        TcpStream silent = send(put("/careless", "Content-Length: 2") + "a");
        EXPECT_THAT(readUpTo(silent), StartsWith("HTTP/1.1 408"));
        EXPECT_THAT(ask(put("/begun", chunked) + "zz\r\n"), EndsWith("5\r\nbegun\r\n"));
    });
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_F(HttpStreaming, ABodyThatNobodyWantsIsNotWaitedForAsLongAsItsRouteWould) {
    routes.add("PUT", "/patient", saying("unread"), {.streamBody = true, .bodyTimeout = Duration::max()});
    serve([&] {
        TcpStream client = send(put("/patient", "Content-Length: 10"));
        EXPECT_THAT(readUpTo(client), EndsWith("unread"));
    });
}

TEST_F(HttpStreaming, AHandlerThatNoticesItsCancellationAndReturnsDoesNotLookWhole) {
    int returns = 0;
    routes.use([&](Request, HttpResponse&, HttpNext next) {
        next();
        ++returns;
    });
    const auto returnOnceCancelled = [](Request request, HttpResponse& response) {
        EXPECT_TRUE(response.write("part"));
        const CancelShield shield;
        request.disconnected().wait().value();
    };
    // The exception is on its way when the child withdraws the cancellation.
    const auto finishInAChild = [](Request request, HttpResponse& response) {
        const Fiber<void> child = spawn([&] {
            const CancelShield shield;
            request.disconnected().wait().value();
            sleepFor(1ms);
            EXPECT_TRUE(response.finish());
        });
        waitForEver();
    };
    routes.get("/returns", returnOnceCancelled, {.cancelOnDisconnect = true});
    routes.get("/child", finishInAChild, {.cancelOnDisconnect = true});
    serve([&] {
        EXPECT_THAT(get("/returns"), EndsWith("4\r\npart\r\n"));
        EXPECT_THAT(get("/child"), StartsWith("HTTP/1.1 200"));
    });
    EXPECT_EQ(returns, 2);
}

#ifdef PINWHEEL_TLS
TEST_F(HttpStreaming, ATlsClientsClosingMessageCountsAsLeavingAndItsDataDoesNot) {
    int begun = 0;
    int ended = 0;
    routes.use([&](Request, HttpResponse&, HttpNext next) {
        ++begun;
        next();
        ++ended;
    });
    routes.get("/asks", [](Request request, HttpResponse&) { request.disconnected().wait().value(); });
    routes.get("/cancelled", [](Request, HttpResponse&) { waitForEver(); }, {.cancelOnDisconnect = true});
    const Certificate certificate;
    const TlsContext trusting = TlsContext::client({.caFile = certificate.file()});
    serve(
        [&] {
            for (const char* target : {"/asks", "/cancelled"}) {
                for (const bool closes : {true, false}) {
                    TlsStream client = TlsStream::connect(send(""), trusting, "localhost").value();
                    EXPECT_TRUE(client.writeAll(getOf(target)));
                    waitUntil([&] { return begun > ended; });
                    if (closes) {
                        EXPECT_EQ(SSL_shutdown(client.native()), 0); // the socket stays open
                    } else {
                        EXPECT_TRUE(client.writeAll("G"));
                        sleepFor(5ms);
                        EXPECT_GT(begun, ended);
                        client.close();
                    }
                    waitUntil([&] { return begun == ended; });
                }
            }
        },
        {.tls = TlsContext::server(certificate.file(), certificate.keyFile())});
}
#endif

TEST_F(HttpStreaming, ARoutesWriteTimeoutIsItsAlone) {
    std::error_code error;
    routes.get("/hasty", [&](Request, HttpResponse& response) { error = writeEndlessBody(response).error(); },
               {.writeTimeout = 10ms});
    routes.get("/brief", saying("brief"), {.writeTimeout = 1ns});
    const std::string large(20'000'000, 'x');
    routes.get("/large", saying(large));
    serve(
        [&] {
            const TcpStream neverReads = send(getOf("/hasty"));
            waitUntil([&] { return error == std::errc::timed_out; });

            TcpStream slow = send(getOf("/brief") + getOf("/large"));
            sleepFor(20ms);
            EXPECT_TRUE(answers(std::move(slow)).ends_with(large));
        },
        {.writeTimeout = Duration::max()});
}

TEST_F(HttpStreaming, ALargeBodyIsSentFromWhereItIs) {
    struct SendWatcher : ForwardingPlatform {
        ssize_t send(int fd, std::string_view bytes) noexcept override {
            const ssize_t count = ForwardingPlatform::send(fd, bytes);
            if (count > 0 && bytes.end() == body.data() + body.size())
                bytesSentInPlace += static_cast<std::size_t>(count);
            return count;
        }
        std::string body = patterned(1U << 20U);
        std::size_t bytesSentInPlace = 0;
    };
    const SendWatcher* current = nullptr;
    routes.get("/large", [&](Request, HttpResponse& response) { return response.send(current->body); });
    serve([&] {
        const SendWatcher watcher;
        current = &watcher;
        EXPECT_TRUE(ask(rootRequest + getOf("/large") + rootRequest).ends_with(watcher.body + rootResponse));
        EXPECT_EQ(watcher.bytesSentInPlace, watcher.body.size());
    });
}

TEST_F(HttpStreaming, TheLastResponseIsHeldOnlyForTheCloseAndArrivesEvenIfInputComesLate) {
    struct LateClient : ForwardingPlatform {
        ssize_t sendAheadOfMore(int fd, std::string_view bytes) noexcept override {
            EXPECT_EQ(send(client, "late"), 4);
            server = fd;
            switchesAtSend = theReactor().reactorStats().numContextSwitches;
            return ForwardingPlatform::sendAheadOfMore(fd, bytes);
        }
        int shutdownWrite(int fd) noexcept override {
            if (fd == server) switchesBetween = theReactor().reactorStats().numContextSwitches - switchesAtSend;
            return ForwardingPlatform::shutdownWrite(fd);
        }
        int client = -1;
        int server = -1;
        std::uint64_t switchesAtSend = 0;
        std::optional<std::uint64_t> switchesBetween;
    };
    routes.get("/slow", [](Request, HttpResponse& response) {
        computeFor(2ms); // long enough to owe a yield
        return response.send("done");
    });
    serve([&] {
        LateClient platform;
        TcpStream client = send("GET /slow HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n");
        platform.client = client.fd();
        EXPECT_THAT(readThrough(client, "done"), testing::StartsWith("HTTP/1.1 200"));
        EXPECT_EQ(platform.switchesBetween, 0U);
    });
}

TEST_F(HttpStreaming, FinishAndAbortReachTheClientWhileTheHandlerGoesOn) {
    Semaphore mayReturn{0};
    routes.get("/then/{how}", endingThenWaitingFor(mayReturn));
    serve([&] {
        TcpStream finished = send(getOf("/then/finish") + rootRequest);
        EXPECT_THAT(readThrough(finished, "0\r\n\r\n"), EndsWith("4\r\npart\r\n0\r\n\r\n"));
        settle();
        EXPECT_FALSE(finished.isReadable()); // the next request waits for the handler's return
        EXPECT_THAT(ask("GET /then/finish HTTP/1.0\r\n\r\n"), EndsWith("\r\n\r\npart"));

        EXPECT_THAT(ask(getOf("/then/abort")), EndsWith("4\r\npart\r\n"));
        EXPECT_THAT(ask(getOf("/then/abort?length")), EndsWith("Content-Length: 9\r\n\r\npart"));
        EXPECT_EQ(ask(rootRequest + getOf("/then/abort?nothing") + rootRequest), rootResponse);
        TcpStream old = send("GET /then/abort HTTP/1.0\r\n\r\n");
        std::array<char, 1000> buffer{};
        EXPECT_EQ(errorOf(old.read(buffer)), std::errc::connection_reset);

        mayReturn.release(6);
        EXPECT_EQ(answers(std::move(finished)), rootResponse);
    });
}

TEST_F(HttpStreaming, AThousandLongPollsEndWhenTheirClientsLeave) {
    constexpr int count = 1000;
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);

    LongPolls longPolls{routes};
    serve([&] {
        std::vector<TcpStream> clients;
        clients.reserve(count);
        for (int i = 0; i < count; ++i) clients.push_back(send(getOf(LongPolls::targetOf(i))));
        longPolls.awaitAllWaiting(count);
        const Clock::time_point firstLeaves = now();
        for (TcpStream& client : clients) {
            EXPECT_TRUE(client.writeAll("unread bytes before the end"));
            client.close();
        }
        waitUntil([&] { return server->connections()[0] == 0; });
        std::cout << "all were gone after " << (now() - firstLeaves) / 1ms << " ms\n";
    });
    longPolls.expectAllEnded(count);
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_F(HttpStreaming, OnlyARouteThatAsksTakesAHalfCloseForLeaving) {
    const auto answerOnceGone = [](Request request, HttpResponse& response) {
        request.disconnected().wait().value();
        sleepFor(1ms);
        return response.send("late");
    };
    routes.get("/plain", answerOnceGone).get("/asks", answerOnceGone, {.cancelOnDisconnect = true});
    serve([&] {
        EXPECT_THAT(get("/plain"), EndsWith("late"));
        EXPECT_EQ(get("/asks"), "");
        // The client has gone before this second handler starts.
        EXPECT_THAT(ask(getOf("/plain") + getOf("/asks")),
                    testing::AllOf(EndsWith("late"), Not(HasSubstr("lateHTTP"))));
    });
}

TEST_F(HttpStreaming, CancellingEndsAtFinishEvenIfTheClientLeftJustBefore) {
    int audits = 0;
    const auto answerAndAudit = [&](Request request, HttpResponse& response) {
        EXPECT_TRUE(response.send("done"));
        if (request.query("early")) {
            const CancelShield shield;
            request.disconnected().wait().value();
        }
        EXPECT_TRUE(response.finish());
        request.disconnected().wait().value();
        sleepFor(1ms);
        ++audits;
    };
    routes.get("/audit", answerAndAudit, {.cancelOnDisconnect = true});
    serve([&] {
        TcpStream client = send(getOf("/audit"));
        EXPECT_THAT(readThrough(client, "done"), EndsWith("done"));
        client.close();
        EXPECT_THAT(get("/audit?early"), EndsWith("done"));
        waitUntil([&] { return server->connections()[0] == 0; });
    });
    EXPECT_EQ(audits, 2);
}

TEST_F(HttpStreaming, UrgentDataIsNoDisconnect) {
    routes.get("/poll", [](Request request, HttpResponse& response) {
        EXPECT_TRUE(response.flush());
        return response.write(request.disconnected().wait(50ms) ? "gone" : "here");
    });
    serve([&] {
        TcpStream client = send(getOf("/poll"));
        (void)readThrough(client, "\r\n\r\n");
        EXPECT_EQ(::send(client.fd(), "!", 1, MSG_OOB), 1);
        EXPECT_EQ(readUpTo(client, 7), "4\r\nhere");
    });
}

} // namespace
} // namespace pinwheel::test
