#include "shim.hpp"

#include <support/certificates.hpp>
#include <support/sockets.hpp>

#include <sys/resource.h>
#include <sys/syscall.h>

#include <thread>

namespace pinwheel::test {
namespace {

/// Whatever fails, no descriptor or thread is left behind. LeakSanitizer looks after the memory.
struct Faults : testing::Test {
    Faults() {
        onShards(1, yield); // for what the first use starts and keeps
        descriptors = entriesIn("/proc/self/fd");
    }
    ~Faults() override {
        shim::erratic = false;
        EXPECT_EQ(entriesIn("/proc/self/fd"), descriptors);
        waitUntil([] { return entriesIn("/proc/self/task") <= (sanitized ? 2 : 1); }); // TSan has one of its own
    }

    CapturedLog log;
    std::size_t descriptors;
};

HttpRouter echoRoute() {
    return HttpRouter{}.post(
        "/", [](const HttpRequest& request, HttpResponse& response) { (void)response.send(request.body()); });
}

template <Stream S>
void expectHttpEchoes(S stream) {
    BufferedStream client{std::move(stream)};
    const std::string body = patterned(20'000);
    for (int i = 0; i < 5; ++i) {
        EXPECT_TRUE(client.writeAll("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 20000\r\n\r\n" + body));
        EXPECT_TRUE(client.readUntil("\r\n\r\n", 1000));
        EXPECT_TRUE(readUpTo(client, body.size()) == body);
    }
}

TEST_F(Faults, InterruptedCallsAndShortTransfersLoseNothing) {
    [[maybe_unused]] const Certificate certificate;
    shim::erratic = true;
    onShards(2, [&] {
        const HttpServer plain{loopback(), echoRoute()};
        expectHttpEchoes(TcpStream::connect(plain.localAddress()).value());
#ifdef PINWHEEL_TLS
        const HttpServer secure{
            loopback(), echoRoute(), {.tls = TlsContext::server(certificate.file(), certificate.keyFile())}};
        const TlsContext trusting = TlsContext::client({.caFile = certificate.file()});
        expectHttpEchoes(
            TlsStream::connect(TcpStream::connect(secure.localAddress()).value(), trusting, "localhost").value());
#endif
    });
}

TEST_F(Faults, AServerRecoversFromEachErrorOfAccept) {
    for (const int error : {EMFILE, ENFILE, ENOBUFS, ENOMEM}) {
        onShards(2, [&] {
            const std::size_t logged = log.lines().size();
            shim::acceptError = error;
            const TcpServer server{loopback(), echo};
            TcpStream client = TcpStream::connect(server.localAddress()).value();
            waitUntil([&] { return log.lines().size() > logged; });
            sleepFor(10ms);
            shim::acceptError = 0;
            EXPECT_TRUE(echoes(client));
            EXPECT_EQ(log.lines().size(), logged + 1);
        });
    }
}

TEST_F(Faults, AResetAtAnyByteEndsOnlyThatConnection) {
    onShards(2, [] {
        const HttpServer server{loopback(), echoRoute()};
        constexpr std::string_view request =
            "POST / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n";
        for (std::size_t sent = 0; sent <= request.size(); ++sent) {
            TcpStream client = TcpStream::connect(server.localAddress()).value();
            EXPECT_TRUE(client.setOptions({.resetOnClose = true}) && client.writeAll(request.substr(0, sent)));
            sleepFor(sent % 2 * 200us);
        }
        expectHttpEchoes(TcpStream::connect(server.localAddress()).value());
        waitUntil([&] { return server.connections() == std::vector<std::size_t>{0, 0}; });
    });
    EXPECT_THAT(log.lines(), ElementsAre());
}

TEST_F(Faults, RunningOutOfDescriptorsAtAnyPointOfTheStartIsNamed) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const AtExit restore{[&] { setrlimit(RLIMIT_NOFILE, &limit); }};
    int refusals = 0;
    for (rlimit lower{descriptors + 4, limit.rlim_max};; ++lower.rlim_cur) {
        setrlimit(RLIMIT_NOFILE, &lower);
        const std::error_code error = codeOf([] { onShards(4, [] { const TcpServer server{loopback(), echo}; }); });
        if (!error) break;
        ASSERT_THAT(error.message(), HasSubstr("RLIMIT_NOFILE"));
        ++refusals;
    }
    EXPECT_GT(refusals, 4);
}

TEST_F(Faults, AThreadThatCannotStartIsNamed) {
    const auto refuseThreads = [] {
        return refuseSystemCall(SYS_clone3, EAGAIN) && refuseSystemCall(SYS_clone, EAGAIN);
    };
    // On a thread of its own, since the refusal lasts as long as the thread does.
    std::jthread{[&] {
        bool refused = false;
        RuntimeOptions options = unpinned(4);
        options.configureShard = [&](unsigned shard, Config&) { refused |= shard == 2 && refuseThreads(); };
        const std::string message = messageOf([&] { Runtime{options}; });
        if (!refused) GTEST_SKIP() << "no system-call filters";
        EXPECT_THAT(message, HasSubstr("cannot start thread pinwheel-2"));
        inFiber(
            [] { EXPECT_THAT(messageOf([] { offload([] {}); }), HasSubstr("cannot start thread pinwheel-helper")); });
    }};
}

} // namespace
} // namespace pinwheel::test
