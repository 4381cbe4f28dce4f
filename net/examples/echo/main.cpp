// pinwheel-echo: sends every byte back.

#include <pinwheel/program.hpp>

#include <array>

using namespace pinwheel;

namespace {

void echo(TcpStream stream) {
    std::array<char, 16384> buffer;
    while (stream.awaitRequest()) {
        const Result<std::size_t> count = stream.read(buffer);
        if (!count || *count == 0 || !stream.writeAll(std::string_view{buffer.data(), *count})) return;
    }
}

void serve(const program::ServerSetup& setup) {
    const TcpServer server{setup.address, echo, setup.options};
    setup.serveUntilSignalled(server);
}

} // namespace

int main(int argc, char** argv) {
    return program::runServer(argc, argv,
                              {.name = "pinwheel-echo",
                               .description = "A TCP echo server on every core.",
                               .defaultAddress = "127.0.0.1:7000"},
                              serve);
}
