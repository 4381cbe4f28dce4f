#include "shim.hpp"

#include <files/fixture.hpp>
#include <support/sockets.hpp>

#include <thread>

namespace pinwheel::test {
namespace {

constexpr std::string_view helloRequest = "GET / HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\n\r\n";

HttpRouter helloRoutes() {
    return HttpRouter{}.get("/",
                            [](const HttpRequest&, HttpResponse& response) { (void)response.send("Hello, World!"); });
}

/// On both shards together, once it is warm.
template <std::invocable F>
std::uint64_t allocationsOf(F operation) {
    const auto count = [] { return shim::allocations + submitTo(1, [] { return shim::allocations; }); };
    for (int i = 0; i < 100; ++i) (void)operation();
    const std::uint64_t before = count();
    for (int i = 0; i < 1000; ++i) (void)operation();
    return count() - before;
}

/// The volatile keeps an optimiser from leaving the allocation out.
void allocateOnce() {
    int* volatile allocated = new int;
    delete allocated;
}

TEST(SteadyState, AllocatesNothing) {
    if (sanitized) GTEST_SKIP() << "the allocator is the sanitizer's";
    onShards(2, [] {
        EXPECT_EQ(allocationsOf(allocateOnce), 1000U);
        EXPECT_EQ(allocationsOf(yield), 0U);
        EXPECT_EQ(allocationsOf([] { spawn(yield).join(); }), 0U);
        EXPECT_EQ(allocationsOf([] { sleepFor(1us); }), 0U);
        EXPECT_EQ(allocationsOf([] { submitTo(1, yield); }), 0U);
        EXPECT_EQ(allocationsOf([] { invokeOnAll([] {}); }), 0U);
        const auto ends = channel<int>(1);
        const Fiber<void> receiver = spawn([&] {
            while (ends.second.receive()) {
            }
        });
        EXPECT_EQ(allocationsOf([&] { return ends.first.send(1); }), 0U);

        const HttpServer server{loopback(), helloRoutes()};
        BufferedStream client{TcpStream::connect(server.localAddress()).value()};
        EXPECT_EQ(
            allocationsOf([&] { EXPECT_TRUE(client.writeAll(helloRequest) && client.readUntil("World!", 1000)); }), 0U);
    });
}

TEST(SteadyState, MiddlewareMountsAndStreamedBodiesAllocateNothing) {
    if (sanitized) GTEST_SKIP() << "the allocator is the sanitizer's";
    const auto store = [](const HttpRequest& request, HttpResponse& response) -> Result<void> {
        std::array<char, 16> buffer{};
        PINWHEEL_TRY(request.read(buffer));
        return response.setHeader("Key", request.rawParam("key")).setContentLength(6).write("stored");
    };
    HttpRouter routes;
    routes.use([](const HttpRequest&, HttpResponse&, HttpNext next) { next(); });
    routes.mount("/objects", HttpRouter{}.any("/{key...}", store, {.streamBody = true, .cancelOnDisconnect = true}));
    onShards(2, [&] {
        const HttpServer server{loopback(), routes};
        BufferedStream client{TcpStream::connect(server.localAddress()).value()};
        constexpr std::string_view request = "PUT /objects/a/b HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nab";
        EXPECT_EQ(allocationsOf([&] { EXPECT_TRUE(client.writeAll(request) && client.readUntil("stored", 1000)); }),
                  0U);
    });
}

TEST(SteadyState, AReadOfAFileAllocatesNothing) {
    if (sanitized) GTEST_SKIP() << "the allocator is the sanitizer's";
    const Scratch scratch;
    for (const Backend backend : {Backend::Automatic, Backend::Helpers}) {
        RuntimeOptions options = unpinned(2);
        options.reactor.fileBackend = backend;
        options.reactor.offloadThreads = 1; // more could be started at any time
        Runtime{options}.run([&] {
            for (const bool direct : {false, true}) {
                const File file = scratch.fileWith(noise(pageSize), direct);
                AlignedBuffer page = file.makeBuffer(pageSize);
                std::array<File::Range, 1> ranges{{{0, page}}};
                EXPECT_EQ(allocationsOf([&] { return file.readAt(0, page).value(); }), 0U);
                EXPECT_EQ(allocationsOf([&] { file.readMany(ranges).value(); }), 0U);
            }
        });
    }
}

TEST(SteadyState, AnHttpRequestCostsAReadAWriteAndAShareOfAWait) {
    constexpr int connections = 128;
    constexpr int rounds = 20;
    Runtime runtime{unpinned(1)};
    auto server = runtime.run([] { return std::make_unique<HttpServer>(loopback(), helloRoutes()); });
    struct Counts {
        std::uint64_t socketCalls = shim::socketCalls;
        std::uint64_t epollWaits = shim::epollWaits;
        ReactorStats stats = theReactor().reactorStats();
    };
    const auto counts = [&] { return runtime.run([] { return Counts{}; }); };
    inFiber([&] {
        std::vector<BufferedStream<TcpStream>> clients;
        for (int i = 0; i < connections; ++i) clients.emplace_back(TcpStream::connect(server->localAddress()).value());
        const auto round = [&] {
            // Under load, requests arrive while the shard is busy.
            std::atomic<bool> sent = false;
            std::atomic<bool> held = false;
            EXPECT_TRUE(runtime.postTo(0, [&] {
                for (held = true; !sent;) std::this_thread::yield();
            }));
            waitUntil([&] { return held.load(); });
            for (auto& client : clients) EXPECT_TRUE(client.writeAll(helloRequest) && client.flush());
            sent = true;
            for (auto& client : clients) EXPECT_TRUE(client.readUntil("World!", 1000));
            runtime.run([] {});
        };
        round();
        const Counts before = counts();
        for (int i = 0; i < rounds; ++i) round();
        const Counts after = counts();
        EXPECT_EQ(after.socketCalls - before.socketCalls, 2U * connections * rounds);

        // How often it may ask epoll goes by the time, so a slow machine is allowed more.
        const ReactorStats spent = after.stats - before.stats;
        const double whileBusy = spent.seconds(spent.busyCycles) / 250e-6;
        const double whileSpinning = spent.seconds(spent.spinCycles) / 4e-6;
        const double aroundSleeps = 2.0 * static_cast<double>(spent.numSleeps) + 4 * rounds;
        EXPECT_LE(after.epollWaits - before.epollWaits, whileBusy + whileSpinning + aroundSleeps);
    });
    runtime.run([&] { server.reset(); });
}

TEST(SteadyState, AShardThatIsAwakeGetsNoEventFdWrite) {
    struct Awake {
        Fiber<void> fiber = spawn([] {
            for (;; yield()) std::this_thread::yield();
        });
    };
    onShards(2, [] {
        while (shim::eventFdWrites == 0) submitTo(1, [] { sleepFor(1ms); });
        const Sharded<Awake> awake;
        submitTo(1, yield);
        const std::uint64_t before = shim::eventFdWrites;
        for (int i = 0; i < 500; ++i) submitTo(1, [] {});
        EXPECT_EQ(shim::eventFdWrites, before);
    });
}

} // namespace
} // namespace pinwheel::test
