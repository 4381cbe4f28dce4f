#include "generator.hpp"

#include <pinwheel/core/this_fiber.hpp>
#include <pinwheel/shard/this_shard.hpp>

#include <fmt/format.h>

namespace pinwheel::cli::sweep {

Generator::Generator(const Target& target, unsigned connections) {
    for (unsigned number = thisShard(); number < connections; number += shardCount()) connections_.emplace_back(target);
}

void Generator::start(const Schedule& schedule) {
    schedule_ = schedule;
    nextNumber_ = schedule.firstNumber() + thisShard();
    tally_ = {};
    finishing_.reset();
    for (const Connection& connection : connections_) senders_.spawn([this, &connection] { sendWhenDue(connection); });
}

Tally Generator::finish() {
    finishing_.set();
    senders_.join().value();
    return tally_;
}

void Generator::sendWhenDue(const Connection& connection) {
    for (;;) {
        const Clock::time_point due = claimNextRequest();
        const Clock::time_point freeSince = now();
        if (freeSince < due) (void)finishing_.wait(due); // a timeout means that the request is due

        const bool isAfterWindow = due >= schedule_.windowEnd;
        if (isAfterWindow && finishing_.tryWait()) return;
        if (!isAfterWindow && now() > schedule_.giveUp) {
            giveUp(due);
        } else {
            send(connection, due, freeSince);
        }
        maybeYield(); // a request can fail without ever waiting
    }
}

Clock::time_point Generator::claimNextRequest() noexcept {
    const Clock::time_point due = schedule_.dueTime(nextNumber_);
    nextNumber_ += shardCount();
    return due;
}

void Generator::send(const Connection& connection, Clock::time_point due, Clock::time_point freeSince) {
    const Clock::time_point sent = now();
    const Result<Answer> answer = connection.exchange();
    const Clock::time_point ended = now();

    const bool isGood = answer && !answer->isError();
    if (isGood && schedule_.isInWindow(ended)) ++tally_.served;
    if (!answer && answer.error() == std::errc::timed_out) tally_.leftBacklog = true;
    tally_.connectionTime += schedule_.overlap(sent, ended);

    if (!schedule_.isInWindow(due)) return;
    tally_.latencies.add(ended - due);
    tally_.lateness.add(sent - std::max(due, freeSince));
    tally_.replyTime += ended - sent;
    if (!isGood) countError(answer);
}

void Generator::giveUp(Clock::time_point due) {
    if (!schedule_.isInWindow(due)) return;
    tally_.latencies.add(now() - due);
    ++tally_.unsent;
}

void Generator::countError(const Result<Answer>& answer) {
    ++tally_.errors;
    if (!tally_.firstError.empty()) return;
    tally_.firstError = answer ? fmt::format("status {}", answer->status) : answer.error().message();
}

} // namespace pinwheel::cli::sweep
