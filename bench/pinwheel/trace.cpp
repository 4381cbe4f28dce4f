#include "admin_client.hpp"
#include "commands.hpp"
#include "output_file.hpp"
#include "plural.hpp"

#include <pinwheel/core/detail/diag/printable.hpp>
#include <pinwheel/core/reactor.hpp>
#include <pinwheel/net/detail/program/values.hpp>
#include <pinwheel/shard/trace.hpp>

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include <memory>
#include <optional>
#include <stdexcept>

namespace pinwheel::cli {
namespace {

struct TraceSettings {
    std::string address;
    Duration duration = TraceOptions{}.duration;
    std::optional<std::string> output;
};

Duration parseTraceDuration(std::string_view text) {
    const Duration duration = detail::parsePositiveDuration(text);
    if (duration > TraceOptions::maxDuration)
        detail::refuseValue(text, fmt::format("a duration of at most {}", TraceOptions::maxDuration));
    return duration;
}

constexpr std::chrono::minutes timeToSend{5};

/// Throws unless an admin endpoint replies. Waits.
HttpReply requestTrace(const AdminClient& admin, Duration duration) {
    (void)admin.get("/stats"); // only to check the address
    const std::string path = fmt::format("/trace?seconds={}", std::chrono::duration<double>{duration}.count());
    try {
        return admin.fetch(path, duration + timeToSend);
    } catch (const std::runtime_error&) {
        throw admin.stoppedAnswering();
    }
}

/// Waits.
std::string fetchTrace(const AdminClient& admin, Duration duration) {
    constexpr std::size_t mostBytes = std::size_t{2} << 30U;
    HttpReply reply = requestTrace(admin, duration);
    switch (reply.status()) {
    case 200: break;
    case 403:
        throw std::runtime_error{admin.name() + " does not allow traces; start the server with --admin-traces, or "
                                                "give its AdminServer the option {.allowTraces = true}"};
    case 404: throw std::runtime_error{admin.name() + " is of a release that has no traces"};
    case 409: throw std::runtime_error{admin.name() + " is recording another trace; try again when that has ended"};
    default: throw std::runtime_error{fmt::format("{} gave the status {}, and no trace", admin.name(), reply.status())};
    }

    Result<std::string> trace = reply.readAll(mostBytes, timeToSend);
    if (!trace) throw std::system_error{trace.error(), "the trace from " + admin.name() + " was cut short"};
    return std::move(*trace);
}

/// The counts are on the first line, which opens the list of events. Parsing all of those would take seconds.
Json countsIn(const std::string& trace) {
    return Json::parse(trace.substr(0, trace.find('\n')) + "]}").at("otherData");
}

void saveTrace(const TraceSettings& settings) {
    const AdminClient admin{settings.address};
    if (!settings.output) throw std::invalid_argument{"give --output with the file to write, such as trace.json"};
    const std::string path = *settings.output == "-" ? "/dev/stdout" : *settings.output;
    const OutputFile output{path};

    const std::string trace = Reactor{}.run([&] { return fetchTrace(admin, settings.duration); });
    const Json counts = countsIn(trace);
    output.write(trace);

    // The output may be stdout.
    const auto events = counts.at("events").get<std::uint64_t>();
    fmt::print(stderr, "Wrote {} to {}; open it at https://ui.perfetto.dev\n", formatCount(events, "event"),
               detail::printable(path));
    if (const auto dropped = counts.at("dropped").get<std::uint64_t>(); dropped != 0)
        fmt::print(stderr, "The trace was full before its end, and dropped {} more; a shorter --duration would fit\n",
                   dropped);
}

} // namespace

void addTraceCommand(detail::Command& parent) {
    detail::Command& command =
        parent.subcommand("trace", "Record a timeline of a server that was started with --admin-traces");
    const auto settings = std::make_shared<TraceSettings>();
    TraceSettings& to = *settings;
    command.option("ADDRESS", "", "The server's admin endpoint, such as localhost:9180",
                   [&](const std::string& value) { to.address = value; });
    command.option("--duration", "DURATION", "How long to record, up to 60s (default: 1s)",
                   [&](const std::string& value) { to.duration = parseTraceDuration(value); });
    command.option("--output", "FILE",
                   "Where to write the Trace Event JSON, which Perfetto opens; - is stdout (required)",
                   [&](const std::string& value) { to.output = value; });
    command.action([settings] { saveTrace(*settings); });
}

} // namespace pinwheel::cli
