// A server's `main`.

#include <pinwheel/program.hpp>

#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

using namespace pinwheel;
using namespace std::chrono_literals;

namespace {

template <std::invocable<const program::ServerSetup&> Serve>
int runWith(std::vector<std::string> words, const program::ServerProgram& about, Serve serve) {
    std::vector<char*> arguments(words.size());
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    return program::runServer(static_cast<int>(arguments.size()), arguments.data(), about, serve);
}

} // namespace

TEST(Program, FlagsAndSetup) {
    std::string heard;
    const auto hear = [&](const std::string& value) { heard += value; };
    program::TlsFlags tls;
    const program::ServerProgram about{
        .name = "mine",
        .version = "2.0",
        .description = "A server.",
        .defaultAddress = "localhost:0",
        .flags = tls.flags({program::Flag{"--value", "TEXT", "Help", hear},
                            program::Flag::list("--list", "TEXT", "Help", hear),
                            program::Flag{"--switch", "Help", [&] { heard += "d"; }}}),
        .configureRuntime = [](RuntimeOptions& options) { options.shards = 1; },
    };
    const auto serve = [&](const program::ServerSetup& setup) {
        EXPECT_TRUE(setup.admin && setup.agent != nullptr);
        const Fiber<void> reloader = program::reloadOnSighup(tls.load());
        const TcpServer server{setup.address, [](TcpStream) {}, setup.options};
        const Fiber<void> signaller = spawn([] {
            sleepFor(1ms);
            kill(getpid(), SIGTERM);
        });
        setup.serveUntilSignalled(server);
    };
    EXPECT_TRUE(
        runWith({"mine", "--value=a", "--list", "b", "c", "--switch", "--admin=:0", "--agent=:0"}, about, serve) == 0);
    EXPECT_TRUE(heard == "abcd");
}

TEST(Program, AReturnedErrorIsAFailure) {
    const auto serve = [](const program::ServerSetup&) -> Result<void> { return failure(std::errc::io_error); };
    EXPECT_TRUE(runWith({"mine", "--shards=1"}, {.name = "mine"}, serve) == 1);
}

TEST(Program, Parsers) {
    EXPECT_TRUE(program::parseDuration("1.5 ms") == 1500us);
    EXPECT_TRUE(program::parseCount("7", 1, 9) == 7);
    EXPECT_TRUE(program::parseAddress("localhost:80").toString() == "127.0.0.1:80");
}
