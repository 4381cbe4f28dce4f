#include "session.hpp"

#include "commands.hpp"

namespace kv {

void Session::run() {
    while (!closing_) {
        // Once the server drains, commands that have begun to arrive are still served, and then no more.
        if (!stream_.awaitRequest() && !stream_.isReadable()) break;
        if (stream_.fill().value_or(0) == 0) break;

        const std::size_t length = planCommands();
        if (!pipeline_.run(replies_) || replies_.size() + backlog_.size() > maxUnsentBytes) {
            return disconnect("over 256 MiB of replies are unsent");
        }
        stream_.consume(length);
        closing_ |= stream_.draining() && stream_.buffered().empty();
        sendReplies();
    }
    if (writer_.handle().alive()) {
        const pinwheel::Fiber<void> discarding = pinwheel::spawn([this] {
            while (stream_.fill().value_or(0) != 0) stream_.consume(SIZE_MAX);
        });
        writer_.join();
    }
    if (closing_ || stream_.inner().unsentBytes() != 0) closeGracefully(stream_);
}

void Session::disconnect(const std::string& reason) {
    pinwheel::logMessage(pinwheel::LogLevel::Warning,
                         "closing " + stream_.inner().peerAddress().toString() + ": " + reason);
    stream_.close();
}

std::size_t Session::planCommands() {
    recycle(words_);
    commandEnds_.clear();
    parser_.releaseWords();
    std::size_t length = 0;
    std::optional<ProtocolError> error;
    try {
        while (const std::size_t taken = parser_.parse(stream_.buffered().substr(length), words_)) {
            length += taken;
            commandEnds_.push_back(words_.size());
        }
    } catch (const ProtocolError& caught) {
        error = caught;
    }

    for (std::size_t start = 0; const std::size_t end : commandEnds_) {
        if (end != start && !closing_) closing_ = !plan(pipeline_, Words{words_}.subspan(start, end - start));
        start = end;
    }
    if (error && !std::exchange(closing_, true))
        pipeline_.reply().error(std::string{"ERR Protocol error: "} + error->what());
    return length;
}

void Session::sendReplies() {
    if (replies_.empty() || writer_.handle().alive()) return;
    const auto sent = stream_.inner().tryWrite(replies_);
    closing_ |= !sent;
    if (!sent || *sent == replies_.size()) return recycle(replies_);
    replies_.erase(0, sent->value_or(0));
    writer_ = pinwheel::spawn([this] { sendBacklog(); });
}

void Session::sendBacklog() {
    while (!replies_.empty()) {
        backlog_.swap(replies_);
        for (std::string_view rest = backlog_; !rest.empty();) {
            const auto sent = stream_.inner().write(rest, std::chrono::seconds{60});
            if (!sent)
                return sent.error() == std::errc::timed_out ? disconnect("it has read nothing for 60 s")
                                                            : stream_.close();
            rest.remove_prefix(*sent);
        }
        recycle(backlog_);
    }
}

} // namespace kv
