#pragma once

#include <support/sockets.hpp>

namespace pinwheel::test {

using testing::EndsWith;
using testing::Not;
using testing::StartsWith;
using Request = const HttpRequest&;

inline HttpRouter testRoutes() {
    const auto say = [](const std::string& text) {
        return [text](Request, HttpResponse& response) { (void)response.send(text); };
    };
    return HttpRouter{}
        .get("/", say("root"))
        .get("/files/{path...}",
             [](Request request, HttpResponse& response) { (void)response.send(request.param("path")); })
        .get("/users/{id}",
             [](Request request, HttpResponse& response) {
                 (void)response.send(std::string{request.param("id")} + "|" +
                                     std::string{request.query("q r").value_or("none")});
             })
        .get("/users/me", say("me"))
        .post("/echo", [](Request request, HttpResponse& response) { (void)response.send(request.body()); })
        .get("/header",
             [](Request request, HttpResponse& response) {
                 (void)response.addHeader("X-Was", request.header("x-is").value_or(""))
                     .send(request.header("host").value_or(""));
             })
        .get("/redirect",
             [](Request request, HttpResponse& response) {
                 response.setStatus(302).addHeader("Location", request.query("to").value());
             })
        .get("/pieces",
             [](Request request, HttpResponse& response) {
                 (void)response.write("ab"), (void)response.write(""),
                     (void)response.write(submitTo(1, [] { return "cde"; }));
                 if (request.query("fail")) throw std::runtime_error{"midway"};
             })
        .get("/last", [](Request, HttpResponse& response) { response.closeConnection(); })
        .get("/empty", [](Request, HttpResponse& response) { (void)response.setStatus(204).send("dropped"); })
        .get("/endless", [](Request, HttpResponse& response) {
            while (response.write(std::string(1000, 'x'))) {
            }
        });
}

struct Http : testing::Test {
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
        (void)client.shutdownWrite();
        std::string text = readUpTo(client);
        for (std::size_t at = 0; (at = text.find("Date: ")) != std::string::npos;) text.erase(at, 37);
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
