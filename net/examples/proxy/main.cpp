// pinwheel-proxy: a reverse proxy that streams both ways, with a pool of connections on each shard.

#include "proxy.hpp"
#include "upstreams.hpp"

#include <pinwheel/program.hpp>

#include <stdexcept>
#include <string>
#include <vector>

using namespace pinwheel;

namespace {

Duration parseTimeout(const std::string& text) {
    const Duration timeout = program::parseDuration(text);
    if (timeout == Duration::zero()) throw std::invalid_argument{"it must be more than zero"};
    return timeout;
}

TlsContext trustOnly([[maybe_unused]] const std::string& file) {
#ifdef PINWHEEL_TLS
    return TlsContext::client({.caFile = file});
#else
    throw std::invalid_argument{"this needs a build with PINWHEEL_TLS"};
#endif
}

std::vector<program::Flag> flagsFor(proxy::Options& options) {
    return {
        program::Flag::list(
            "--upstream", "URL", "Forward to this server; give several to share the requests out",
            [&](const std::string& value) { options.upstreams.push_back(proxy::parseUpstream(value)); }),
        {"--timeout", "DURATION", "Give 504 if an upstream is silent for this long (default: 60s)",
         [&](const std::string& value) { options.timeout = parseTimeout(value); }},
        {"--connect-timeout", "DURATION", "Pass over an upstream that takes this long to connect (default: 2s)",
         [&](const std::string& value) { options.connectTimeout = parseTimeout(value); }},
        {"--pool", "N", "Connections from each shard to each upstream; more requests wait (default: 10000)",
         [&](const std::string& value) { options.connectionsPerUpstream = program::parseCount(value, 1, 1'000'000); }},
        {"--upstream-ca", "FILE", "Trust these PEM authorities for https upstreams (default: the system's)",
         [&](const std::string& value) { options.tls = trustOnly(value); }},
    };
}

} // namespace

int main(int argc, char** argv) {
    proxy::Options forwarding;
    program::TlsFlags tls;
    const program::ServerProgram about{
        .name = "pinwheel-proxy",
        .description = "A streaming reverse proxy for HTTP, on every core.",
        .defaultAddress = "127.0.0.1:8000",
        .flags = tls.flags(flagsFor(forwarding)),
    };
    return program::runServer(argc, argv, about, [&](const program::ServerSetup& setup) {
        if (forwarding.upstreams.empty())
            throw std::invalid_argument{"give at least one --upstream, such as http://127.0.0.1:8080"};
        const HttpOptions options{.tls = tls.load(), .server = setup.options};
        const Fiber<void> reloader = program::reloadOnSighup(options.tls);
        const HttpServer server{setup.address, proxy::routes(forwarding), options};
        setup.serveUntilSignalled(server);
    });
}
