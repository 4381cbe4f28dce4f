// A server that links only pinwheel::net. Its `program` must not meet Pinwheel's, which has a header of its own.

#include <pinwheel/net.hpp>

#include <csignal>
#include <iostream>

using namespace pinwheel;

namespace program {
constexpr const char* greeting = "Hello, you!\n";
}

int main() {
    HttpRouter routes;
    routes.get("/hello/you", checkedHandler([](const HttpRequest&, HttpResponse& response) {
                   return response.send(program::greeting);
               }));
    Runtime{}.run([&] {
        Signals signals{SIGTERM};
        const HttpServer server{*Address::parse("127.0.0.1:0"), routes};
        std::cout << "listening on " << server.localAddress().toString() << '\n' << std::flush;
        signals.receive().value();
    });
}
