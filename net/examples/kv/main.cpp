#include "session.hpp"

#include <pinwheel/program.hpp>

#include <utility>

using namespace pinwheel;

namespace {

void serve(const program::ServerSetup& setup) {
    // Stores and sessions return their Blocks to the caches, so the caches are made first, and end last.
    const Sharded<kv::BlockCache> caches;
    const Sharded<kv::Store> stores;
    const auto runSession = [&](TcpStream stream) { kv::Session{std::move(stream), stores}.run(); };
    const TcpServer server{setup.address, runSession, setup.options};
    setup.serveUntilSignalled(server);
}

} // namespace

int main(int argc, char** argv) {
    kv::mapBlocksSeparately();
    const program::ServerProgram about{
        .name = "pinwheel-kv",
        .description = "A sharded key-value store for Redis clients: an example, in memory only, and no "
                       "replacement for Redis. Commands on several keys are not atomic.",
        .defaultAddress = "127.0.0.1:6379",
    };
    return program::runServer(argc, argv, about, serve);
}
