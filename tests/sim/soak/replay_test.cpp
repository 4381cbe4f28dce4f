// One seed gives one run, whatever else the process and the machine have done or are doing.

#include "soak.hpp"

#include <support/certificates.hpp>

#include <pinwheel/core/file_system.hpp>

#include <fstream>
#include <set>
#include <thread>

namespace pinwheel::test {
namespace {

#ifdef PINWHEEL_TLS

struct TlsContexts {
    TlsContext server;
    TlsContext client;
};

/// Four shards use TCP, HTTPS and files, and then sleep for a day.
class MixedProgram {
public:
    explicit MixedProgram(const TlsContexts& tls) noexcept : tls_{tls} {}

    void run() {
        Runtime{{.shards = 4}}.run([&] {
            HttpRouter routes;
            routes.get("/{name}", [&](const HttpRequest& request, HttpResponse& response) {
                note("serves " + std::string{request.param("name")});
                response.send(std::to_string(statFile("/tmp/" + std::string{request.param("name")})->size)).value();
            });
            const HttpServer https{anyHost(443), routes, {.tls = tls_.server}};
            const TcpServer echoing{anyHost(7), echo};
            invokeOnAll([this] { work(); });
        });
    }

    std::string order;  ///< Which shard did what.
    std::string output; ///< The same, with the times, the ports and the bytes.

private:
    void work() {
        const std::string name = std::to_string(thisShard());
        TcpStream plain = TcpStream::connect("localhost:7").value();
        EXPECT_TRUE(echoes(plain));
        note("echoes", plain.localAddress().toString());

        replaceFile("/tmp/" + name, patterned(1000 + thisShard())).value();
        note("saves");

        TlsStream secure =
            TlsStream::connect(TcpStream::connect("localhost:443").value(), tls_.client, "localhost").value();
        secure.writeAll("GET /" + name + " HTTP/1.0\r\n\r\n").value();
        const std::string response = readUpTo(secure);
        EXPECT_THAT(response, testing::EndsWith("100" + name));
        note("gets", response);

        sleepFor(24h);
        note("wakes");
    }

    void note(const std::string& event, const std::string& details = "") {
        const std::string line = std::to_string(thisShard()) + ' ' + event + ';';
        order += line;
        output += line + std::to_string(now().time_since_epoch().count()) + details;
    }

    const TlsContexts& tls_;
};

struct Recording {
    std::string summary; ///< The fingerprint, and a hash of the output.
    std::string order;
};

Recording record(std::uint64_t seed, const TlsContexts& tls) {
    MixedProgram program{tls};
    const SimulationResult result = simulate({.seed = seed}, [&](Simulation&) { program.run(); });
    EXPECT_EQ(result.failure, "");
    EXPECT_GE(result.elapsed, 24h);
    return {std::to_string(result.fingerprint) + ' ' + std::to_string(std::hash<std::string>{}(program.output)),
            program.order};
}

/// Each seed has one of two keys. The length of an ECDSA signature is random, and an RSA key keeps random state.
std::array<TlsContexts, 2> loadContexts(const std::string& directory) {
    const auto load = [&](const std::string& certificate, const std::string& key) {
        return TlsContexts{TlsContext::server(directory + certificate, directory + key),
                           TlsContext::client({.caFile = directory + certificate})};
    };
    return {load("/certificate.pem", "/key.pem"), load("/rsa.pem", "/rsa-key.pem")};
}

std::uint64_t seedsToReplay() { return seedsToSoak(sanitized ? 20 : 100); }

/// Runs the seeds from the last down, while other threads keep the CPUs busy, and writes what they gave.
void recordInChild(const std::string& directory) {
    std::atomic<bool> isDone = false;
    std::vector<std::jthread> load;
    for (int i = 0; i < 2; ++i) {
        load.emplace_back([&] {
            while (!isDone) continue;
        });
    }
    const std::array<TlsContexts, 2> tls = loadContexts(directory);
    std::ofstream summaries{directory + "/summaries"};
    for (std::uint64_t seed = seedsToReplay(); seed != 0; --seed)
        summaries << record(seed, tls[seed % 2]).summary << '\n';
    isDone = true;
}

TEST(SoakOfReplay, GivesOneRunForEachSeedInAnyProcessAndManyOrders) {
    if (const char* directory = secure_getenv("PINWHEEL_REPLAY_DIRECTORY")) {
        recordInChild(directory);
        return;
    }
    const Certificate certificate;
    const std::string directory = std::filesystem::path{certificate.file()}.parent_path();
    (void)certificate.derive("rsa.pem", "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost "
                                        "-addext subjectAltName=DNS:localhost -keyout rsa-key.pem");
    const std::array<TlsContexts, 2> tls = loadContexts(directory);

    std::vector<std::string> summaries;
    std::set<std::string> orders;
    for (std::uint64_t seed = 1; seed <= seedsToReplay(); ++seed) {
        const Recording first = record(seed, tls[seed % 2]);
        ASSERT_EQ(record(seed, tls[seed % 2]).summary, first.summary) << "seed " << seed;
        summaries.push_back(first.summary);
        orders.insert(first.order);
    }
    std::cout << orders.size() << " orders in " << summaries.size() << " seeds\n";
    EXPECT_GE(orders.size(), summaries.size() * 9 / 10);

    const std::string child = "env -u GTEST_TOTAL_SHARDS -u GTEST_SHARD_INDEX PINWHEEL_REPLAY_DIRECTORY=" + directory +
                              " '" + std::filesystem::read_symlink("/proc/self/exe").string() +
                              "' --gtest_brief --gtest_filter=SoakOfReplay.*";
    ASSERT_EQ(std::system(child.c_str()), 0); // NOLINT(concurrency-mt-unsafe): there is one thread
    std::ifstream fromChild{directory + "/summaries"};
    for (std::size_t seed = summaries.size(); seed != 0; --seed) {
        std::string summary;
        std::getline(fromChild, summary);
        ASSERT_EQ(summary, summaries[seed - 1]) << "seed " << seed;
    }
}

#endif

} // namespace
} // namespace pinwheel::test
