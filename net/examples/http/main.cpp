// pinwheel-http: a few routes, to measure against.

#include <pinwheel/program.hpp>

#include <charconv>

using namespace pinwheel;

namespace {

constexpr std::size_t bodyBytesPerShard = std::size_t{256} * 1024 * 1024;

void burn(const HttpRequest& request, HttpResponse& response) {
    const std::string_view text = request.query("us").value_or("");
    unsigned microseconds = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), microseconds);
    if (error != std::errc{} || end != text.end() || microseconds > 100'000) {
        (void)response.setStatus(400).send("give ?us=N, with a whole number from 0 to 100000\n");
        return;
    }
    for (const Clock::time_point until = now() + std::chrono::microseconds{microseconds}; now() < until;) {
    }
    (void)response.send("burnt " + std::to_string(microseconds) + " us\n");
}

HttpRouter routes() {
    return HttpRouter{}
        .get("/", [](const HttpRequest&, HttpResponse& response) { (void)response.send("Hello, World!"); })
        .post("/echo", [](const HttpRequest& request,
                          HttpResponse& response) { (void)response.send(request.body(), "application/octet-stream"); })
        .get("/shard",
             [](const HttpRequest&, HttpResponse& response) { (void)response.send(std::to_string(thisShard())); })
        .get("/burn", burn);
}

struct TlsFiles {
    std::optional<std::string> certificate;
    std::optional<std::string> key;

    [[nodiscard]] std::optional<TlsContext> load() const {
        if (!certificate && !key) return std::nullopt;
        if (!certificate || !key) throw std::invalid_argument{"--tls-cert and --tls-key go together"};
#ifdef PINWHEEL_TLS
        return TlsContext::server(*certificate, *key);
#else
        throw std::invalid_argument{"--tls-cert needs a build with PINWHEEL_TLS"};
#endif
    }
};

} // namespace

int main(int argc, char** argv) {
    TlsFiles tls;
    const std::vector<program::Flag> flags{
        {"--tls-cert", "FILE", "Serve HTTPS, with this PEM certificate chain",
         [&](const std::string& path) { tls.certificate = path; }},
        {"--tls-key", "FILE", "The certificate's PEM key", [&](const std::string& path) { tls.key = path; }},
    };
    const auto serve = [&](const program::ServerSetup& setup) {
        const HttpOptions options{
            .tls = tls.load(), .server = setup.options, .maxBufferedBodyBytes = bodyBytesPerShard};
        const HttpServer server{setup.address, routes(), options};
        setup.serveUntilSignalled(server);
    };
    return program::runServer(
        argc, argv, {.name = "pinwheel-http", .description = "An HTTP server on every core.", .flags = flags}, serve);
}
