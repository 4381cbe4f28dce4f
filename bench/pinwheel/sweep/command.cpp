#include "../commands.hpp"
#include "run.hpp"

#include <pinwheel/net/detail/program/runtime_flags.hpp>
#include <pinwheel/net/detail/program/values.hpp>
#include <pinwheel/program.hpp>

#include <memory>
#include <stdexcept>

namespace pinwheel::cli {
namespace sweep {
namespace {

Duration parseStepLength(std::string_view text) {
    const Duration length = program::parseDuration(text);
    // An admin endpoint gives no longer window.
    if (length < std::chrono::milliseconds{10} || length > std::chrono::hours{1})
        detail::refuseValue(text, "from 10ms to 1h");
    return length;
}

TlsClientOptions& tlsOptionsIn(Settings& settings) {
    if (!settings.tls) settings.tls.emplace();
    return *settings.tls;
}

void addRequestFlags(detail::Command& command, Settings& to) {
    command.option("--method", "METHOD", "The request's method (default: GET, or POST with a body)",
                   [&](const std::string& value) { to.method = parseMethod(value); });
    command.repeatable("--header", "'NAME: VALUE'", "A header of the request; may be repeated",
                       [&](const std::string& value) { to.headers.push_back(parseHeader(value)); });
    command.option("--body", "TEXT", "The request's body", [&](const std::string& value) { to.body = value; });
    command.option("--body-file", "FILE", "A file that holds the request's body",
                   [&](const std::string& value) { to.bodyFile = value; });
    command.option("--tls-ca", "FILE", "https: the PEM authorities to trust (default: the system's)",
                   [&](const std::string& value) { tlsOptionsIn(to).caFile = value; });
    command.flag("--insecure", "https: do not check the server's certificate",
                 [&] { tlsOptionsIn(to).verifyPeer = false; });
}

void addLoadFlags(detail::Command& command, Settings& to) {
    command.option("--p99", "DURATION", "The latency that 99% of a step's requests must be within (default: 50ms)",
                   [&](const std::string& value) { to.p99Limit = detail::parsePositiveDuration(value); });
    command.option("--duration", "DURATION", "How long to measure each step (default: 1s)",
                   [&](const std::string& value) { to.stepLength = parseStepLength(value); });
    command.option("--max-rate", "N", "Offer no more than this many requests a second",
                   [&](const std::string& value) { to.maxRate = program::parseCount(value, 1, 100'000'000); });
    command.option("--connections", "N",
                   "Connections, each with one request at a time (default: 64, or 8 for each of the server's shards)",
                   [&](const std::string& value) { to.connections = program::parseCount(value, 1, 50'000); });
    command.option("--timeout", "DURATION", "How long a request may take once sent (default: 5s, or twice --p99)",
                   [&](const std::string& value) { to.timeout = detail::parsePositiveDuration(value); });
}

void addReportFlags(detail::Command& command, Settings& to) {
    command.flag("--json", "Print JSON instead of a table", [&] { to.json = true; });
    command.flag("--csv", "Print CSV instead of a table", [&] { to.csv = true; });
    command.option("--html", "FILE", "Also write a page of charts against the load",
                   [&](const std::string& value) { to.html = value; });
}

} // namespace
} // namespace sweep

void addSweepCommand(detail::Command& parent) {
    detail::Command& command =
        parent.subcommand("sweep", "Raise the load on a running HTTP server, to find its capacity and what limits it");
    const auto settings = std::make_shared<sweep::Settings>();
    sweep::Settings& to = *settings;
    command.option("URL", "", "What to request, such as localhost:8080/path",
                   [&](const std::string& value) { to.url = sweep::parseUrl(value); });
    command.option("--admin", "ADDRESS", "That server's admin endpoint, such as localhost:9180 (required)",
                   [&](const std::string& value) { to.admin.emplace(value); });
    sweep::addLoadFlags(command, to);
    sweep::addRequestFlags(command, to);
    sweep::addReportFlags(command, to);
    detail::addRuntimeFlags(command, to.runtime);
    command.action([settings] { sweep::runSweep(*settings); });
}

} // namespace pinwheel::cli
