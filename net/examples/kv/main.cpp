// pinwheel-kv: a worked example of shared-nothing state, which Redis's clients can talk to. It keeps nothing on disk,
// has no password, and is no replacement for Redis. A command with keys on several shards is not atomic.
//
// A Session reads commands, which `plan` turns into operations in a Pipeline. That runs each on the Store of the shard
// that owns its key. Every loop whose length a client chooses has a Pacer, and all that a client can make large lives
// in Blocks, so that no client holds up the others.

#include "session.hpp"

#include <pinwheel/program.hpp>

using namespace pinwheel;

int main(int argc, char** argv) {
    kv::mapBlocksSeparately();
    const auto serve = [](const program::ServerSetup& setup) {
        const Sharded<kv::BlockCache> caches;
        const Sharded<kv::Store> stores;
        const TcpServer server{setup.address, [&](TcpStream stream) { kv::Session{std::move(stream), stores}.run(); },
                               setup.options};
        setup.serveUntilSignalled(server);
    };
    return program::runServer(argc, argv,
                              {.name = "pinwheel-kv",
                               .description =
                                   "A sharded key-value store for Redis clients: an example, in memory only, and no "
                                   "replacement for Redis. Commands on several keys are not atomic.",
                               .defaultAddress = "127.0.0.1:6379"},
                              serve);
}
