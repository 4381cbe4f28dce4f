// The sharded server, HTTP, and metrics at the admin endpoint.

#include <pinwheel/net.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;
using namespace std::chrono_literals;

namespace {

Address anyPort() { return *Address::parse("127.0.0.1:0"); }

/// Gives all that the server sends before it closes.
std::string ask(const Address& server, std::string_view request) {
    TcpStream stream = TcpStream::connect(server).value();
    stream.writeAll(request).value();
    std::string reply;
    std::array<char, 4096> buffer{};
    while (const std::size_t count = stream.read(buffer).value()) reply.append(buffer.data(), count);
    return reply;
}

/// Moves to shard 1, and there sends back one byte.
void answerOnShardOne(TcpStream stream) {
    std::string byte(1, ' ');
    stream.read(byte).value();
    if (thisShard() == 1) {
        stream.writeAll(byte).value();
    } else {
        stream.moveTo(1, byte).value();
    }
}

void inspect(const HttpRequest& request, HttpResponse& response) {
    EXPECT_TRUE(request.method() == "POST");
    EXPECT_TRUE(request.target() == "/users/7/a/b?q=1");
    EXPECT_TRUE(request.path() == "/users/7/a/b");
    EXPECT_TRUE(request.isHttp11());
    EXPECT_TRUE(request.param("id") == "7");
    EXPECT_TRUE(request.param("rest") == "a/b");
    EXPECT_TRUE(request.query("q").value() == "1");
    EXPECT_TRUE(request.header("HOST").value() == "here");
    EXPECT_TRUE(request.peerAddress().family() == Address::Family::Ipv4);
    const std::span<const HttpField> query = request.queryFields();
    const std::span<const HttpField> headers = request.headers();
    EXPECT_TRUE(query.front().name == "q");
    EXPECT_TRUE(headers.front().value == "here");

    response.setStatus(201).addHeader("X-Mine", "yes").closeConnection();
    EXPECT_TRUE(response.send(request.body(), "text/html"));
}

} // namespace

TEST(Servers, ServerOptionsInOrder) {
    const ServerOptions options{Balancing::RoundRobin, 1, 2ns, {.backlog = 3}};
    EXPECT_TRUE(options.balancing == Balancing::RoundRobin);
    EXPECT_TRUE(options.maxConnections == 1);
    EXPECT_TRUE(options.drainTime == 2ns);
    EXPECT_TRUE(options.listen.backlog == 3);
}

TEST(Servers, Tcp) {
    Runtime{{.shards = 2, .pin = false}}.run([] {
        const TcpServer::Handler handler = answerOnShardOne;
        TcpServer server{anyPort(), [](TcpStream) { return "a handler's result is ignored"; }};
        server.stop();
        for (const Balancing balancing :
             {Balancing::FewestConnections, Balancing::RoundRobin, Balancing::ReusePort, Balancing::LeastBusy}) {
            server = TcpServer{anyPort(), handler, {.balancing = balancing}};
            EXPECT_TRUE(ask(server.localAddress(), "x") == "x");
            const std::vector<std::size_t> connections = server.connections();
            EXPECT_TRUE(connections.size() == 2);
            server.stop(1h);
        }
    });
}

TEST(Servers, HttpOptionsInOrder) {
    const HttpOptions options{1, 2, 3ns, 4ns, 5ns, 6ns, std::optional<TlsContext>{}, {.maxConnections = 7}};
    EXPECT_TRUE(options.maxHeaderBytes == 1);
    EXPECT_TRUE(options.maxBodyBytes == 2);
    EXPECT_TRUE(options.headerTimeout == 3ns);
    EXPECT_TRUE(options.bodyTimeout == 4ns);
    EXPECT_TRUE(options.writeTimeout == 5ns);
    EXPECT_TRUE(options.idleTimeout == 6ns);
    EXPECT_FALSE(options.tls);
    EXPECT_TRUE(options.server.maxConnections == 7);
}

TEST(Servers, HttpValues) {
    static_assert(HttpResponse::plainText == "text/plain; charset=utf-8");
    const HttpField field{"name", "value"};
    EXPECT_TRUE(field.name == "name");
    EXPECT_TRUE(field.value == "value");
    const HttpRequest empty;
    EXPECT_TRUE(empty.body().empty());
}

TEST(Servers, Http) {
    const HttpHandler inPieces = [](const HttpRequest&, HttpResponse& response) {
        EXPECT_TRUE(response.write("one "));
        EXPECT_TRUE(response.flush());
        EXPECT_TRUE(response.write("two"));
    };
    HttpRouter routes;
    routes.get("/", [](const HttpRequest&, HttpResponse& response) { return response.send("home"); })
        .post("/users/{id}/{rest...}", inspect)
        .add("DELETE", "/pieces", inPieces);

    Runtime{{.shards = 2, .pin = false}}.run([&] {
        const HttpServer server{anyPort(), routes};
        const TcpServer& base = server;
        EXPECT_TRUE(ask(base.localAddress(), "GET / HTTP/1.0\r\n\r\n").ends_with("\r\nhome"));
        EXPECT_TRUE(ask(base.localAddress(), "DELETE /pieces HTTP/1.0\r\n\r\n").ends_with("\r\none two"));

        const HttpServer limited{anyPort(), routes, {.maxBodyBytes = 4, .server = {.drainTime = 1s}}};
        const std::string reply = ask(limited.localAddress(),
                                      "POST /users/7/a/b?q=1 HTTP/1.1\r\nHost: here\r\nContent-Length: 4\r\n\r\nbody");
        EXPECT_TRUE(reply.starts_with("HTTP/1.1 201"));
        EXPECT_TRUE(reply.contains("X-Mine: yes"));
        EXPECT_TRUE(reply.ends_with("\r\nbody"));
    });
}

// Only compiled, as the default address has a fixed port.
static_assert(std::constructible_from<AdminServer, const Runtime&>);

TEST(Servers, MetricsAtTheAdminEndpoint) {
    Runtime runtime{{.shards = 1, .pin = false}};
    AdminServer admin{runtime, anyPort()};
    admin = AdminServer{runtime, anyPort()};

    const MetricLabels labels = std::map<std::string, std::string>{{"kind", "a"}};
    const CounterMetric jobs{runtime, "jobs_total", "Jobs."};
    const CounterMetric errors{runtime, "errors_total", "Errors.", labels};
    const GaugeMetric depth{runtime, "depth", "Depth."};
    const GaugeMetric width{runtime, "width", "Width.", {{"kind", "a"}}};
    const HistogramMetric sizes{runtime, "sizes", "Sizes.", {1, 10}};
    const HistogramMetric times{runtime, "times", "Times.", {1, 10}, labels};

    const std::string page = runtime.run([&] {
        jobs.add();
        errors.add(2);
        depth.set(3);
        width.add(4);
        sizes.observe(5);
        times.observe(6);
        return ask(admin.localAddress(), "GET /metrics HTTP/1.0\r\n\r\n");
    });
    EXPECT_TRUE(page.contains(R"(jobs_total{shard="0"} 1)"));
    EXPECT_TRUE(page.contains(R"(errors_total{shard="0",kind="a"} 2)"));
    EXPECT_TRUE(page.contains(R"(depth{shard="0"} 3)"));
    EXPECT_TRUE(page.contains(R"(width{shard="0",kind="a"} 4)"));
    EXPECT_TRUE(page.contains(R"(sizes_bucket{shard="0",le="10"} 1)"));
    EXPECT_TRUE(page.contains(R"(times_sum{shard="0",kind="a"} 6)"));
}

static_assert(std::copyable<HttpRouter> && std::copyable<HttpOptions> && std::copyable<TlsContext>);
static_assert(std::movable<TcpServer> && std::movable<HttpServer> && std::movable<AdminServer>);
