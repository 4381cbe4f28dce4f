#include "session.hpp"

#include "commands/commands.hpp"

#include <fmt/format.h>

#include <any>
#include <array>
#include <atomic>
#include <new>

namespace kv {
namespace {

constexpr std::chrono::seconds writeTimeout{60};
constexpr std::size_t mostInputMoved = 4096;
using WritePieces = std::array<std::string_view, 32>;

std::atomic<std::int64_t> nextClientId = 1;

/// What a client would miss, if its connection moved to another shard without it.
struct CarriedClient {
    std::int64_t id;
    std::string name;
    Protocol protocol;
};

} // namespace

Session::Session(pinwheel::TcpStream stream, const pinwheel::Sharded<Store>& stores)
    : stream_{std::move(stream)}, client_{.pipeline = {stores, replies_}} {
    auto* carried = std::any_cast<CarriedClient>(&stream_.carriedState());
    if (carried == nullptr) {
        client_.id = nextClientId.fetch_add(1);
        return;
    }
    client_.id = carried->id;
    client_.name = std::move(carried->name);
    client_.pipeline.protocol = carried->protocol;
}

void Session::run() {
    try {
        serve();
    } catch (const TooManyUnsentReplies& error) {
        disconnect(error.what());
    } catch (const std::bad_alloc&) {
        disconnect("out of memory");
    }
}

void Session::serve() {
    while (!client_.closing) {
        const bool hasInput = receive();
        if (!hasInput) break;
        runCommands();
        if (stream_.draining() && input_.empty()) client_.closing = true;
        const bool hasMoved = moveIfSuggested();
        if (hasMoved) return;
        if (!input_.empty()) pinwheel::maybeYield(); // more of a command is on its way, so the next read may not wait
    }
    finishSending();
    if (client_.closing || stream_.unsentBytes() != 0) closeGracefully(stream_);
}

bool Session::receive() {
    // Once the server drains, commands that have begun to arrive are still served, and then no more.
    if (input_.empty()) {
        const pinwheel::Result<void> awaited = stream_.awaitRequest();
        if (!awaited && !stream_.isReadable()) return false;
    }
    const pinwheel::Result<std::size_t> count = stream_.read(input_.room());
    if (!count) return false; // the client has gone, which ends the session as the end of its input does
    input_.commit(*count);
    return *count != 0;
}

bool Session::moveIfSuggested() {
    // A move takes no reply along, and copies the input, so it waits for a moment with little of either.
    if (client_.closing || !replies_.empty() || input_.bytes().size() > mostInputMoved) return false;
    const std::optional<unsigned> shard = stream_.suggestedShard();
    if (!shard) return false;
    stream_.carriedState() = CarriedClient{client_.id, client_.name, client_.pipeline.protocol};
    return stream_.moveTo(*shard, input_.bytes()).has_value();
}

void Session::runCommands() {
    std::string_view rest = input_.bytes();
    try {
        Pacer pacer;
        while (!client_.closing) {
            const std::optional<Request> request = parser_.parse(rest);
            if (!request) break;
            rest.remove_prefix(request->length());
            if (request->wordCount() != 0) addCommand(*request);
            pacer.step(request->length());
        }
    } catch (const ProtocolError& error) {
        client_.reply().error(fmt::format("ERR Protocol error: {}", error.what()));
        client_.closing = true;
    }
    runPipeline();
    parser_.releaseWords();
    input_.consume(input_.bytes().size() - rest.size());
}

void Session::addCommand(const Request& request) {
    if (client_.pipeline.isFull() || !words_.hasRoomFor(request)) runPipeline();
    if (stream_.shouldShed()) {
        refuseForOverload(client_);
    } else {
        plan(client_, words_.add(request));
    }
}

void Session::runPipeline() {
    client_.pipeline.endCommand();
    client_.pipeline.run();
    words_.clear();
    sendReplies();
}

void Session::sendReplies() {
    if (replies_.empty() || writer_.handle().alive()) return;
    WritePieces pieces;
    const auto sent = stream_.tryWrite(replies_.front(pieces));
    if (!sent) {
        stream_.close();
        return;
    }
    replies_.consume(sent->value_or(0));
    if (!replies_.empty()) writer_ = pinwheel::spawn([this] { sendBacklog(); });
}

void Session::sendBacklog() {
    while (!replies_.empty()) {
        WritePieces pieces;
        const pinwheel::Result<std::size_t> sent = stream_.write(replies_.front(pieces), writeTimeout);
        if (!sent && sent.error() == std::errc::timed_out) {
            disconnect("it has read nothing for 60 s");
            return;
        }
        if (!sent) {
            stream_.close();
            return;
        }
        replies_.consume(*sent);
        pinwheel::maybeYield();
    }
}

void Session::finishSending() {
    if (!writer_.handle().alive()) return;
    // A client may read no reply until it has written all its commands, so its input must keep flowing.
    const pinwheel::Fiber<void> discarding = pinwheel::spawn([this] { discardInput(); });
    writer_.join();
}

void Session::discardInput() {
    std::array<char, 16384> ignored;
    for (;;) {
        const pinwheel::Result<std::size_t> count = stream_.read(ignored);
        if (!count || *count == 0) return;
        pinwheel::maybeYield();
    }
}

void Session::disconnect(std::string_view reason) {
    const pinwheel::Address peer = stream_.peerAddress();
    stream_.close(); // formatting the message may throw for want of memory, so the close comes first
    pinwheel::logMessage(pinwheel::LogLevel::Warning, fmt::format("closing {}: {}", peer.toString(), reason));
}

} // namespace kv
