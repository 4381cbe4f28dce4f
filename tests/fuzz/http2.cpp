// Whatever a client sends after the preface, in pieces of any size, the connection and its handlers end once it has
// half-closed, no handler sees a malformed request, and all memory goes back.

#include "connection.hpp"

#include "http/h2/serve.hpp"

namespace {

using namespace pinwheel;

/// Reads and writes in turns, so that its waits mix with the client's frames.
Result<void> echoBack(const HttpRequest& request, HttpResponse& response) {
    require(request.path().starts_with('/') && !request.target().contains(' '));
    for (const auto& [name, value] : request.headers()) {
        require(!name.empty() && !name.contains(':'));
        require(value.find_first_of(std::string_view{"\r\n\0", 3}) == std::string_view::npos);
    }
    std::array<char, 16> buffer{};
    while (const std::size_t count = PINWHEEL_TRY(request.read(buffer))) {
        PINWHEEL_TRY(response.write({buffer.data(), count}));
        PINWHEEL_TRY(response.flush());
    }
    return response.addTrailer("done", "yes").finish();
}

HttpRouter routes() {
    HttpRouter all;
    all.any("/{path...}", echoBack, {.streamBody = true});
    all.any("/whole", echoBack);
    all.any("/wait", [](const HttpRequest&, HttpResponse&) { sleepFor(Duration::max()); },
            {.cancelOnDisconnect = true});
    all.any("/large",
            [](const HttpRequest&, HttpResponse& response) { return response.send(std::string(70'000, 'x')); });
    all.any("/abort", [](const HttpRequest&, HttpResponse& response) {
        (void)response.write("part"); // the client may have gone
        response.abort();
    });
    all.any("/last", [](const HttpRequest&, HttpResponse& response) { response.closeConnection(); });
    return all;
}

} // namespace

void fuzz(std::string_view bytes) {
    static const HttpRouter router = routes();
    (void)converse(bytes, [](detail::Transport transport) {
        using namespace std::string_view_literals;
        const HttpOptions options{.maxHeaderBytes = 256, .maxBodyBytes = 64, .maxConcurrentStreams = 3};
        detail::HttpService service{router, options};
        const std::string_view start = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"sv;
        detail::Parking parking = serveHttp2(service, std::move(transport), start);
        while (parking.connection) parking = serveHttp2(service, static_cast<detail::ParkedHttp&>(*parking.connection));
        require(service.bodyBudget.used == 0);
    });
}
