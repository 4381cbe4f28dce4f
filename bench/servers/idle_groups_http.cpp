// Answers `GET /` as pinwheel-http does, beside idle scheduling groups.

#include "../suites/idle_groups.hpp"

#include <pinwheel/program.hpp>

using namespace pinwheel;

namespace {

Result<void> greet(const HttpRequest&, HttpResponse& response) { return response.send("Hello, World!"); }

} // namespace

int main(int argc, char** argv) {
    return program::runServer(argc, argv, {.name = "pinwheel-idle-groups"}, [](const program::ServerSetup& setup) {
        const Sharded<bench::IdleGroups> idle;
        const HttpServer server{setup.address, HttpRouter{}.get("/", checkedHandler(greet)), {.server = setup.options}};
        setup.serveUntilSignalled(server);
    });
}
