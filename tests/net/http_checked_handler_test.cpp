// Which returned errors checkedHandler reports, and which it drops.

#include "both_versions.hpp"

#include <atomic>

namespace pinwheel::test {
namespace {

using testing::IsEmpty;

struct CheckedHttp : BothVersions {
    /// Routes "/checked" to `function`, and keeps what that returns.
    void route(const std::function<Result<void>(HttpResponse&)>& function) {
        routes.get("/checked", checkedHandler([this, function](Request, HttpResponse& response) {
                       const Result<void> result = function(response);
                       returned = errorOf(result);
                       hasReturned = true;
                       return result;
                   }));
    }
    void awaitReturn() const {
        waitUntil([&] { return hasReturned.load(); });
    }
    void askAndLeave() const {
        begin({.target = "/checked"})->awaitHead();
        awaitReturn();
    }

    std::error_code returned;
    std::atomic<bool> hasReturned = false;
};
PINWHEEL_OVER_BOTH_VERSIONS(CheckedHttp);

TEST_P(CheckedHttp, SuccessIsServedAsUsual) {
    route([](HttpResponse& response) { return response.send("root"); });
    serve([&] { EXPECT_EQ(get("/checked"), "200 root"); });
    EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_P(CheckedHttp, ABackEndsErrorGives500WhateverItsCode) {
    const std::vector<std::error_code> errors{
        make_error_code(std::errc::io_error),
        make_error_code(std::errc::connection_reset),
        make_error_code(std::errc::broken_pipe),
        make_error_code(std::errc::timed_out),
        Error::EndOfStream,
        Error::Stopped,
        Error::Closed,
    };
    std::atomic<std::size_t> current = 0;
    route([&](HttpResponse&) { return failure(errors.at(current)); });
    serve([&] {
        for (const std::error_code error : errors) {
            EXPECT_EQ(fetch("/checked").status, 500);
            EXPECT_THAT(log.lines().back(), HasSubstr(error.message()));
            ++current;
        }
    });
    EXPECT_EQ(log.lines().size(), errors.size());
}

TEST_P(CheckedHttp, AnErrorAfterTheBodyHasBegunCutsTheReply) {
    route([](HttpResponse& response) -> Result<void> {
        PINWHEEL_TRY(response.write("ab"));
        return failure(Error::Closed);
    });
    serve([&] { EXPECT_EQ(get("/checked"), "200 cut"); });
    EXPECT_EQ(log.lines().size(), 1U);
}

TEST_P(CheckedHttp, AClientThatLeavesIsNotReported) {
    route(writeEndlessBody);
    serve([&] { askAndLeave(); });
    EXPECT_TRUE(returned == std::errc::connection_reset || returned == std::errc::broken_pipe) << returned.message();
    EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_P(CheckedHttp, AClientThatTakesNothingIsNotReported) {
    route(writeEndlessBody);
    serve(
        [&] {
            const std::unique_ptr<HttpCall> neverReads = begin({.target = "/checked"});
            awaitReturn();
        },
        {.writeTimeout = 5ms});
    EXPECT_EQ(returned, std::errc::timed_out);
    EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_P(CheckedHttp, AnotherErrorIsReportedThoughTheClientHasLeft) {
    route([](HttpResponse& response) {
        EXPECT_FALSE(writeEndlessBody(response));
        return failure(std::errc::no_space_on_device);
    });
    serve([&] { askAndLeave(); });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr(returned.message())));
}

TEST_P(CheckedHttp, AnUnwantedBodyIsNotReportedAndKeepsTheConnection) {
    std::atomic<int> status = 200;
    route([&](HttpResponse& response) { return writeEndlessBody(response.setStatus(status)); });
    serve([&] {
        EXPECT_EQ(call("HEAD", "/checked"), "200 ");
        EXPECT_EQ(ask("HEAD /checked HTTP/1.1\r\nHost: h\r\n\r\n" + rootRequest),
                  plainHead + "Transfer-Encoding: chunked\r\n\r\n" + rootResponse);
        for (const int withoutBody : {204, 205, 304}) {
            status = withoutBody;
            EXPECT_EQ(get("/checked"), std::to_string(withoutBody) + " ");
            EXPECT_THAT(ask("GET /checked HTTP/1.1\r\nHost: h\r\n\r\n" + rootRequest), EndsWith(rootResponse));
        }
    });
    EXPECT_EQ(returned, Error::Closed);
    EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_P(CheckedHttp, AClosedChannelGives500ToHeadToo) {
    route([](HttpResponse&) { return failure(Error::Closed); });
    serve([&] { EXPECT_EQ(call("HEAD", "/checked"), "500 "); });
    EXPECT_EQ(log.lines().size(), 1U);
}

TEST_P(CheckedHttp, APlainHandlerIgnoresWhatItsFunctionReturns) {
    routes.get("/plain", [](Request, HttpResponse&) -> Result<void> { return failure(std::errc::io_error); });
    serve([&] { EXPECT_EQ(get("/plain"), "200 "); });
    EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_P(CheckedHttp, TheRouterRefusesAnEmptyFunction) {
    const std::function<Result<void>(Request, HttpResponse&)> empty;
    EXPECT_THAT(messageOf([&] { routes.get("/empty-function", checkedHandler(empty)); }), HasSubstr("has no handler"));
}

struct CheckedTcp : testing::Test {
    /// Serves one connection with `function`, and gives what that returned. `act` plays the client, once the function
    /// has started.
    static std::error_code serveOne(const std::function<Result<void>(TcpStream&)>& function,
                                    const std::function<void(TcpStream&, TcpServer&)>& act) {
        std::optional<Result<void>> returned;
        onShards(1, [&] {
            TcpServer server{loopback(), checkedHandler([&](TcpStream stream) {
                                 EXPECT_TRUE(stream.writeAll("hello"));
                                 returned = function(stream);
                                 return *returned;
                             })};
            TcpStream client = TcpStream::connect(server.localAddress()).value();
            EXPECT_TRUE(client.awaitRequest());
            act(client, server);
            waitUntil([&] { return returned.has_value(); });
        });
        return errorOf(returned.value());
    }
    static void stay(TcpStream&, TcpServer&) {}

    CapturedLog log;
};

TEST_F(CheckedTcp, TheOrdinaryEndsOfAConnectionAreNotReported) {
    const auto readFrame = [](TcpStream& stream) {
        std::array<char, 4> frame{};
        return BufferedStream{std::move(stream)}.readExactly(frame);
    };
    const auto reset = [](TcpStream& client, TcpServer&) { client.close(); }; // with the greeting unread
    const auto halfClose = [](TcpStream& client, TcpServer&) { EXPECT_TRUE(client.shutdownWrite()); };
    const auto drain = [](TcpStream&, TcpServer& server) { server.stop(); };
    const auto afterReset = [](auto call) {
        return [call](TcpStream& stream) {
            std::array<char, 1> byte{};
            EXPECT_EQ(errorOf(stream.read(byte)), std::errc::connection_reset);
            return call(stream);
        };
    };

    EXPECT_EQ(serveOne(readFrame, reset), std::errc::connection_reset);
    EXPECT_EQ(serveOne(readFrame, halfClose), Error::EndOfStream);
    EXPECT_EQ(serveOne(afterReset([](TcpStream& stream) { return stream.writeAll("x"); }), reset),
              std::errc::broken_pipe);
    EXPECT_EQ(serveOne(afterReset([](TcpStream& stream) { return stream.shutdownWrite(); }), reset),
              std::errc::not_connected);
    EXPECT_EQ(serveOne([](TcpStream& stream) { return stream.awaitRequest(1ms); }, stay), std::errc::timed_out);
    EXPECT_EQ(serveOne([](TcpStream& stream) { return stream.awaitRequest(); }, drain), Error::Stopped);
    EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_F(CheckedTcp, OtherErrorsAreReported) {
    const std::error_code refused = serveOne([](TcpStream&) { return failure(std::errc::connection_refused); }, stay);
    const std::error_code closed = serveOne([](TcpStream&) { return failure(Error::Closed); }, stay);
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr(refused.message()), HasSubstr(closed.message())));
}

} // namespace
} // namespace pinwheel::test
