#include "session.hpp"

#include "units.hpp"

#include <pinwheel/shard/runtime.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <stdexcept>

namespace pinwheel::cli::sweep {
namespace {

std::string remedyFor(std::error_code error, const Target& target) {
    if (error.category().name() == std::string_view{"certificate"})
        return "; to trust a test certificate, give --tls-ca FILE or --insecure";
    if (error == std::errc::timed_out) return fmt::format(" after {} (see --timeout)", formatDuration(target.timeout));
    if (error.category().name() == std::string_view{"tls"}) return "; if the server has no TLS, use http://";
    if (requestWasSent(error) && !target.tls) return "; it may be no HTTP server, or need https://";
    return "";
}

[[noreturn]] void throwFirstFailure(std::error_code error, const Target& target) {
    if (error == HttpError::InvalidMethod) throw std::invalid_argument{"--method: " + error.message()};
    if (error == HttpError::InvalidHeader || error == HttpError::ReservedHeader)
        throw std::invalid_argument{"--header: " + error.message()};
    const std::string_view what = requestWasSent(error) ? "no answer from" : "cannot connect to";
    throw std::runtime_error{fmt::format("{} {}: {}{}", what, target.url, error.message(), remedyFor(error, target))};
}

double highestLoadIn(const Utilization& window) {
    double highest = 0;
    for (const ShardUtilization& shard : window.shards)
        highest = std::max(highest, shard.stats.busyRatio() + shard.stealRatio());
    return std::min(highest, 1.0);
}

/// The part of a step that the generator's counts give.
Step stepFrom(const Tally& tally, unsigned rate, const SessionOptions& options) {
    Step step{.offeredPerSecond = rate,
              .length = options.stepLength,
              .due = tally.latencies.count(),
              .errors = tally.errors,
              .unsent = tally.unsent,
              .served = tally.served,
              .firstError = tally.firstError};
    if (step.due > 0) {
        step.p50 = tally.latencies.quantile(0.5);
        step.p99 = tally.latencies.quantile(0.99);
    }
    const auto sent = static_cast<Duration::rep>(step.due - step.unsent);
    // If none of the window's requests got a connection, earlier ones took all of the window and more.
    step.meanReplyTime = sent > 0 ? tally.replyTime / sent : options.stepLength;
    step.generator.latenessP99 = tally.lateness.quantile(0.99);
    step.generator.connectionUse = Seconds{tally.connectionTime} / (options.connections * options.stepLength);
    return step;
}

} // namespace

WrongServer::WrongServer(const ServerStats& server, const Target& target)
    : std::runtime_error{fmt::format("the server whose admin endpoint is {} does not get the requests for {}; give "
                                     "the URL and the --admin address of one Pinwheel server",
                                     server.name(), target.url)} {}

Session::Session(const Target& target, const ServerStats& server, const SessionOptions& options)
    : target_{target}, server_{server}, options_{options}, generators_{target, options.connections} {
    sendFirstRequest();
    openConnections();
}

Result<Answer> Session::probe(unsigned connection) const {
    const unsigned index = connection / shardCount();
    return generators_.invokeOn(connection % shardCount(),
                                [index](const Generator& generator) { return generator.probe(index); });
}

void Session::sendFirstRequest() {
    const Clock::time_point start = now();
    const Result<Answer> answer = probe(0);
    firstLatency_ = now() - start;
    if (!answer) throwFirstFailure(answer.error(), target_);
    if (answer->isError()) {
        throw std::runtime_error{
            fmt::format("{} {} gives the status {}, even with no load", target_.method, target_.url, answer->status)};
    }
    firstStatus_ = answer->status;
    requireSameServer(answer->keepsConnection ? 1 : 0);
}

/// This keeps connects and handshakes out of the steps. If the server is slow, the rest open when they are first used.
void Session::openConnections() const {
    const Clock::time_point end = now() + std::chrono::seconds{1};
    unsigned open = 0;
    for (unsigned connection = 1; connection < options_.connections && now() < end; ++connection) {
        const Result<Answer> answer = probe(connection);
        if (answer && answer->keepsConnection) ++open;
        const bool isOneTooMany =
            !answer && (answer.error() == std::errc::timed_out || answer.error() == std::errc::too_many_files_open);
        if (isOneTooMany) {
            throw std::runtime_error{fmt::format("connection {} of {} got no answer: {}; give fewer --connections",
                                                 connection + 1, options_.connections, answer.error().message())};
        }
    }
    requireSameServer(open);
}

void Session::requireSameServer(unsigned openConnections) const {
    if (!server_.hasSeenRequests(openConnections)) throw WrongServer{server_, target_};
}

/// Another server's own clients can pass for our connections, but not for our requests. The two sides' windows differ a
/// little, so only a wide gap over a long enough time counts.
void Session::compareCounts(const Step& step, const Json& window) {
    const std::optional<std::uint64_t> answered = ServerStats::mostRequestsIn(window);
    if (!answered) return;
    counts_.length += step.length;
    counts_.served += step.served;
    counts_.answered += *answered;

    const bool isEnoughToTell = counts_.length >= std::chrono::seconds{1} && counts_.served >= 20;
    if (isEnoughToTell && 4 * counts_.answered < counts_.served) throw WrongServer{server_, target_};
}

Schedule Session::scheduleFor(unsigned rate) const {
    // Replies must be coming at their steady rate when the window begins.
    const Duration length = options_.stepLength;
    const Duration usualWarmUp = std::min<Duration>(length / 5, std::chrono::seconds{1});
    const Duration warmUp = std::max({usualWarmUp, 2 * firstLatency_, server_.leadTime(length)});
    const Clock::time_point windowStart = now() + warmUp;
    return {.rate = rate,
            .warmUp = warmUp,
            .windowStart = windowStart,
            .windowEnd = windowStart + length,
            .giveUp = windowStart + length + std::min(options_.p99Limit, target_.timeout)};
}

MeasuredStep Session::run(unsigned rate) {
    if (hasBacklog_) server_.awaitRest(std::max<Duration>(6 * target_.timeout, std::chrono::seconds{30}));

    const Schedule schedule = scheduleFor(rate);
    generators_.invokeOnAll([&](Generator& generator) { generator.start(schedule); });
    sleepUntil(schedule.windowStart);
    const Utilization before = theRuntime().utilization();
    Json window = server_.window(options_.stepLength);
    const Utilization ownWindow = theRuntime().utilization() - before;
    sleepUntil(schedule.windowEnd); // the server's clock may be a little fast
    const Tally tally = generators_.mapReduce(&Generator::finish, Tally{}, std::plus{});
    hasBacklog_ = tally.leftBacklog;

    Step step = stepFrom(tally, rate, options_);
    step.shards = server_.loadsIn(window);
    step.generator.load = highestLoadIn(ownWindow);
    compareCounts(step, window);
    return {.step = std::move(step), .window = std::move(window)};
}

} // namespace pinwheel::cli::sweep
