// What idle HTTP connections cost the server.

#include "support.hpp"

#include <pinwheel/net.hpp>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

using namespace pinwheel;

/// In a child process, so that both processes have enough descriptors: has each connection served once, and then stops
/// itself.
[[noreturn]] void holdConnections(const Address& server, long count) {
    constexpr std::string_view request = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n";
    std::array<char, 512> reply{};
    for (long i = 0; i < count; ++i) {
        const int fd = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(fd, server.data(), server.size()) != 0) _exit(1);
        if (write(fd, request.data(), request.size()) < 0) _exit(1);
        if (read(fd, reply.data(), reply.size()) <= 0) _exit(1);
    }
    (void)raise(SIGSTOP); // the parent reports a child that has not stopped
    _exit(0);
}

void idleConnections(benchmark::State& state) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    Runtime{}.run([&] {
        const HttpServer server{*Address::parse("127.0.0.1:0"),
                                HttpRouter{}.get("/", checkedHandler([](const HttpRequest&, HttpResponse& response) {
                                                     return response.send("Hello, World!");
                                                 }))};
        while (state.KeepRunning()) {
            const double before = bench::residentBytes();
            const pid_t clients = fork();
            if (clients == 0) holdConnections(server.localAddress(), state.range(0));
            if (clients < 0) {
                state.SkipWithError("cannot fork");
                return;
            }
            int status = 0;
            offload([&] { waitpid(clients, &status, WUNTRACED); });
            if (!WIFSTOPPED(status)) {
                state.SkipWithError("the clients could not all connect; see ulimit -n");
                return;
            }
            state.counters["bytesEach"] = (bench::residentBytes() - before) / static_cast<double>(state.range(0));
            kill(clients, SIGCONT);
            waitpid(clients, nullptr, 0);
        }
    });
}
BENCHMARK(idleConnections)->Name("memory/httpConnections")->Arg(10'000)->Iterations(1)->Unit(benchmark::kSecond);

} // namespace
