#include "run.hpp"

#include "../output_file.hpp"
#include "../plural.hpp"
#include "report.hpp"
#include "session.hpp"
#include "step_progress.hpp"
#include "units.hpp"

#include <pinwheel/core/detail/diag/printable.hpp>
#include <pinwheel/core/reactor.hpp>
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
};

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

/// Waits; a fiber of the generator's runtime only.
Findings findCapacity(const Settings& settings, const Target& target, const ServerStats& server, unsigned connections) {
    Session session{
        target, server, {.connections = connections, .stepLength = settings.stepLength, .p99Limit = settings.p99Limit}};
    CapacitySearch search{{.p99Limit = settings.p99Limit,
                           .stepLength = settings.stepLength,
                           .maxRate = settings.maxRate,
                           .firstLatency = session.firstLatency()}};
    // Progress begins only now, so that a wrong address gives its one line and nothing else.
    StepProgress progress{settings.p99Limit};
    std::map<unsigned, Json> windows;
    while (const std::optional<unsigned> rate = search.nextRate()) {
        progress.begin(*rate);
        MeasuredStep measured = session.run(*rate);
        progress.end(measured.step);
        search.record(measured.step);
        windows[*rate] = std::move(measured.window);
    }
    return {.title = fmt::format("Sweep of {} {} (status {}), over {} from {}", target.method, target.url,
                                 session.firstStatus(), formatCount(connections, "connection"),
                                 formatCount(shardCount(), "shard")),
            .report = makeReport(target, connections, search, windows)};
}

Findings runGenerator(const Settings& settings, const Target& target) {
    // Where the generator's shards go depends on where the server's are, so that is asked before they start.
    const ServerStats server = Reactor{}.run([&] { return ServerStats{*settings.admin}; });
    const unsigned connections = connectionsFor(settings, server);
    RuntimeOptions options =
        placeGenerator(withEnvironment(settings.runtime), Topology::detect(), server.localCpus(), connections);
    options.stalls.threshold = {}; // the report says so if the generator is late
    Runtime runtime{options};
    return runtime.run([&] { return findCapacity(settings, target, server, connections); });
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
}

} // namespace pinwheel::cli::sweep
