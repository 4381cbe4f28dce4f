// pinwheel-echo: sends every byte back.

#include <pinwheel/program.hpp>

#include <array>
#include <optional>
#include <stdexcept>

using namespace pinwheel;

namespace {

Result<void> echo(TcpStream stream) {
    std::array<char, 16384> buffer;
    for (;;) {
        PINWHEEL_TRY(stream.awaitRequest()); // fails once the server drains
        const std::size_t count = PINWHEEL_TRY(stream.read(buffer));
        if (count == 0) return {};
        PINWHEEL_TRY(stream.writeAll(std::string_view{buffer.data(), count}));

        const std::optional<unsigned> shard = stream.suggestedShard(); // only with --balance adaptive
        if (shard) {
            const Result<void> moved = stream.moveTo(*shard);
            if (moved) return {};
        }
    }
}

void serve(const program::ServerSetup& setup) {
    if (setup.options.shedding) throw std::invalid_argument{"--shed: an echo has no way to refuse a request"};
    const TcpServer server{setup.address, checkedHandler(echo), setup.options};
    setup.serveUntilSignalled(server);
}

} // namespace

int main(int argc, char** argv) {
    const program::ServerProgram about{
        .name = "pinwheel-echo",
        .description = "A TCP echo server on every core.",
        .defaultAddress = "127.0.0.1:7000",
    };
    return program::runServer(argc, argv, about, serve);
}
