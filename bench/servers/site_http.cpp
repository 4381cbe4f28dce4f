// Answers `GET /api/resource500/7` as pinwheel-http answers `GET /`, but among 1,000 routes and behind three
// middlewares.

#include <pinwheel/program.hpp>

#include <string>

using namespace pinwheel;

namespace {

Result<void> greet(const HttpRequest&, HttpResponse& response) { return response.send("Hello, World!"); }

void forbidSniffing(const HttpRequest&, HttpResponse& response, HttpNext next) {
    response.addHeader("X-Content-Type-Options", "nosniff");
    next();
}

void requireCookie(const HttpRequest& request, HttpResponse& response, HttpNext next) {
    if (request.header("Cookie")) {
        next();
    } else {
        response.setStatus(401);
    }
}

HttpRouter routes(const CounterMetric& successes) {
    HttpRouter router;
    router.use([&successes](const HttpRequest&, HttpResponse& response, HttpNext next) {
        next();
        if (response.status() == 200) successes.add();
    });
    router.use(forbidSniffing);
    router.use(requireCookie);
    for (int number = 0; number < 1000; ++number)
        router.get("/api/resource" + std::to_string(number) + "/{id}", checkedHandler(greet));
    return router;
}

} // namespace

int main(int argc, char** argv) {
    return program::runServer(argc, argv, {.name = "pinwheel-site"}, [](const program::ServerSetup& setup) {
        const CounterMetric successes{theRuntime(), "site_successes_total", "Requests that were answered with 200."};
        const HttpServer server{setup.address, routes(successes), {.server = setup.options}};
        setup.serveUntilSignalled(server);
    });
}
