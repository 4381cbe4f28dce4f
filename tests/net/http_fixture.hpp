#pragma once

#include <support/sockets.hpp>

namespace pinwheel::test {

using testing::EndsWith;
using testing::Not;
using testing::StartsWith;
using Request = const HttpRequest&;

/// Writes until that fails.
inline Result<void> writeEndlessBody(HttpResponse& response) {
    for (;;) PINWHEEL_TRY(response.write(std::string(1000, 'x')));
}

/// These are plain handlers, so what they return is ignored: some tests' clients leave before their answer.
inline HttpRouter testRoutes() {
    const auto say = [](const std::string& text) {
        return [text](Request, HttpResponse& response) { return response.send(text); };
    };
    HttpRouter routes;
    routes.get("/", say("root"));
    routes.get("/files/{path...}",
               [](Request request, HttpResponse& response) { return response.send(request.param("path")); });
    routes.get("/users/{id}", [](Request request, HttpResponse& response) {
        return response.send(std::string{request.param("id")} + "|" +
                             std::string{request.query("q r").value_or("none")});
    });
    routes.get("/users/me", say("me"));
    routes.post("/echo", [](Request request, HttpResponse& response) { return response.send(request.body()); });
    routes.get("/header", [](Request request, HttpResponse& response) {
        response.addHeader("X-Was", request.header("x-is").value_or(""));
        return response.send(request.header("host").value_or(""));
    });
    routes.get("/redirect", [](Request request, HttpResponse& response) {
        response.setStatus(302).addHeader("Location", request.query("to").value());
    });
    routes.get("/pieces", [](Request request, HttpResponse& response) -> Result<void> {
        PINWHEEL_TRY(response.write("ab"));
        PINWHEEL_TRY(response.write(""));
        PINWHEEL_TRY(response.write(submitTo(1, [] { return "cde"; })));
        if (request.query("fail")) throw std::runtime_error{"midway"};
        return {};
    });
    routes.get("/last", [](Request, HttpResponse& response) { response.closeConnection(); });
    routes.get("/empty", [](Request, HttpResponse& response) { return response.setStatus(204).send("dropped"); });
    routes.get("/endless", [](Request, HttpResponse& response) { return writeEndlessBody(response); });
    return routes;
}

struct Http : testing::Test {
    static constexpr std::size_t dateLineLength = 37;

    /// Runs `body` beside a server.
    void serve(const std::function<void()>& body, const HttpOptions& options = {}) {
        onShards(shards, [&] {
            HttpServer made{loopback(), routes, options};
            server = &made;
            body();
        });
    }
    [[nodiscard]] TcpStream send(std::string_view bytes) const {
        TcpStream client = TcpStream::connect(server->localAddress()).value();
        (void)client.writeAll(bytes); // a server that refuses it need not take it all
        return client;
    }
    /// All that comes back, without the dates.
    [[nodiscard]] static std::string answers(TcpStream client) {
        (void)client.shutdownWrite(); // the server may have reset the connection
        std::string text = readUpTo(client);
        while (text.contains("Date: ")) text.erase(text.find("Date: "), dateLineLength);
        return text;
    }
    [[nodiscard]] std::string ask(std::string_view bytes) const { return answers(send(bytes)); }
    [[nodiscard]] std::string get(const std::string& target) const {
        return ask("GET " + target + " HTTP/1.1\r\nHost: h\r\n\r\n");
    }

    unsigned shards = 2;
    HttpRouter routes = testRoutes();
    HttpServer* server = nullptr;
    CapturedLog log;
};

inline const std::string plainHead = "HTTP/1.1 200 OK\r\nContent-Type: text/plain; charset=utf-8\r\n";
inline const std::string rootRequest = "GET / HTTP/1.1\r\nHost: h\r\n\r\n";
inline const std::string rootResponse = plainHead + "Content-Length: 4\r\n\r\nroot";
inline const std::string postHead = "POST /echo HTTP/1.1\r\nHost: h\r\n";
inline const std::string chunkedHead = postHead + "Transfer-Encoding: chunked\r\n\r\n";

} // namespace pinwheel::test
