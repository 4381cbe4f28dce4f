#include "run.hpp"

#include "../output_file.hpp"
#include "../plural.hpp"
#include "report.hpp"
#include "session.hpp"
#include "step_progress.hpp"
#include "units.hpp"

#include <pinwheel/core/detail/diag/printable.hpp>
#include <pinwheel/core/reactor.hpp>
#include <pinwheel/core/signals.hpp>
#include <pinwheel/shard/runtime.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <stdexcept>

namespace pinwheel::cli::sweep {
namespace {

struct Findings {
    std::string title;
    Json report;
    std::optional<std::string> cutShortBecause;
};

std::runtime_error cutShort(const std::string& reason) {
    return std::runtime_error{"the sweep was cut short: " + reason};
}

bool isHttps(const Settings& settings) { return settings.url.starts_with("https:"); }

void checkSettings(const Settings& settings) {
    if (!settings.admin)
        throw std::invalid_argument{"give --admin with the server's admin endpoint, such as --admin localhost:9180"};
    if (settings.json && settings.csv) throw std::invalid_argument{"give --json or --csv, not both"};
    if (settings.body && settings.bodyFile) throw std::invalid_argument{"give --body or --body-file, not both"};
    if (settings.tls && !isHttps(settings))
        throw std::invalid_argument{"--tls-ca and --insecure need a URL that begins with https://"};
    if (settings.maxRate < Seconds{1} / settings.stepLength)
        throw std::invalid_argument{"--max-rate is too low for a request in each step; raise it, or --duration"};
}

Target targetOf(const Settings& settings) {
    const bool hasBody = settings.body || settings.bodyFile;
    const Duration usualTimeout = std::max<Duration>(std::chrono::seconds{5}, 2 * settings.p99Limit);
    Target target{.url = settings.url,
                  .method = settings.method.value_or(hasBody ? "POST" : "GET"),
                  .headers = settings.headers,
                  .body = settings.bodyFile ? readBodyFile(*settings.bodyFile) : settings.body.value_or(""),
                  .timeout = settings.timeout.value_or(usualTimeout)};
#ifdef PINWHEEL_TLS // without it, no https URL is accepted
    if (isHttps(settings)) target.tls = TlsContext::client(settings.tls.value_or(TlsClientOptions{}));
#endif
    return target;
}

unsigned connectionsFor(const Settings& settings, const ServerStats& server) {
    const auto eightForEachShard = static_cast<unsigned>(8 * server.shardCount());
    return settings.connections.value_or(std::max({64U, eightForEachShard, settings.runtime.shards.value_or(0)}));
}

// The next three wait; fibers of the generator's runtime only.

/// Runs steps until the search ends, and gives nothing. Otherwise gives the reason why it could not go on.
std::optional<std::string> runSteps(Session& session, CapacitySearch& search, std::map<unsigned, Json>& windows) {
    // Progress begins only now, so that a wrong address gives its one line and nothing else.
    StepProgress progress{search.options().p99Limit};
    while (const std::optional<unsigned> rate = search.nextRate()) {
        try {
            progress.begin(*rate);
            MeasuredStep measured = session.run(*rate);
            progress.end(measured.step);
            search.record(measured.step);
            windows[*rate] = std::move(measured.window);
        } catch (const WrongServer&) {
            throw;
        } catch (const std::runtime_error& error) {
            return fmt::format("at {} a second, {}", *rate, error.what());
        } catch (const Cancelled&) {
            return fmt::format("at {} a second, it was interrupted", *rate);
        }
    }
    return std::nullopt;
}

/// A second signal ends the program as usual.
void cancelAtSignal(FiberHandle fiber) {
    Signals signals{SIGINT, SIGTERM};
    const Result<int> signal = signals.receive();
    if (signal) fiber.cancel();
}

Findings findCapacity(const Settings& settings, const Target& target, const ServerStats& server,
                      Circumstances circumstances) {
    const unsigned connections = circumstances.connections;
    Session session{
        target, server, {.connections = connections, .stepLength = settings.stepLength, .p99Limit = settings.p99Limit}};
    CapacitySearch search{{.p99Limit = settings.p99Limit,
                           .stepLength = settings.stepLength,
                           .maxRate = settings.maxRate,
                           .firstLatency = session.firstLatency()}};
    std::map<unsigned, Json> windows;
    Fiber<std::optional<std::string>> steps = spawn([&] { return runSteps(session, search, windows); });
    const Fiber<void> interrupter = spawn([fiber = steps.handle()] { cancelAtSignal(fiber); });
    circumstances.cutShortBecause = steps.join();
    if (search.steps().empty()) throw cutShort(circumstances.cutShortBecause.value());

    return {.title = fmt::format("Sweep of {} {} (status {}), over {} from {}", target.method, target.url,
                                 session.firstStatus(), formatCount(connections, "connection"),
                                 formatCount(shardCount(), "shard")),
            .report = makeReport(target, circumstances, search, windows),
            .cutShortBecause = circumstances.cutShortBecause};
}

Findings runGenerator(const Settings& settings, const Target& target) {
    // Where the generator's shards go depends on where the server's are, so that is asked before they start.
    const ServerStats server = Reactor{}.run([&] { return ServerStats{*settings.admin}; });
    const unsigned connections = connectionsFor(settings, server);
    const Topology topology = Topology::detect();
    RuntimeOptions options =
        placeGenerator(withEnvironment(settings.runtime), topology, server.localCpus(), connections);
    options.stalls.threshold = {}; // the report says so if the generator is late
    const Circumstances circumstances{connections, sharesCpus(options, topology, server.localCpus())};
    Runtime runtime{options};
    return runtime.run([&] { return findCapacity(settings, target, server, circumstances); });
}

void printFindings(const Findings& findings, const Settings& settings) {
    if (settings.json) {
        fmt::print("{}\n", findings.report.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace));
    } else if (settings.csv) {
        fmt::print("{}", reportAsCsv(findings.report));
    } else {
        fmt::print("{}\n\n{}", detail::printable(findings.title), reportAsTable(findings.report, coloursForStdout()));
    }
}

} // namespace

void runSweep(const Settings& settings) {
    checkSettings(settings);
    const Target target = targetOf(settings);
    std::optional<OutputFile> html;
    if (settings.html) html.emplace(*settings.html);

    const Findings findings = runGenerator(settings, target);
    printFindings(findings, settings);
    if (html) html->writePage({{"title", findings.title}, {"summary", findings.report}, {"samples", Json::array()}});
    if (findings.cutShortBecause) throw cutShort(*findings.cutShortBecause);
}

} // namespace pinwheel::cli::sweep
