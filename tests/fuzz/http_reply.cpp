// A reply, or the error in its place, does not depend on how the input is split, and no header of it has a line break.

#include "fuzz.hpp"

#include "http/client/reply/reply_decoder.hpp"

#include <vector>

namespace {

using namespace pinwheel;
using namespace pinwheel::detail;

constexpr std::size_t replyHeadLimit = 256;

/// Input that arrives `step` bytes at a time.
class Arrivals {
public:
    Arrivals(std::string_view bytes, std::size_t step) : toCome_{bytes}, step_{step} {}

    /// False at the end. The bytes get new memory of their exact size, so that a read past them shows.
    bool receiveMore() {
        require(unread.size() <= replyHeadLimit);
        const std::string_view more = toCome_.substr(0, step_);
        toCome_.remove_prefix(more.size());
        const std::string joined = std::string{unread}.append(more);
        buffer_ = std::vector<char>(joined.begin(), joined.end());
        unread = {buffer_.data(), buffer_.size()};
        return !more.empty();
    }

    std::string_view unread;

private:
    std::string_view toCome_;
    std::size_t step_;
    std::vector<char> buffer_;
};

Result<void> readReply(Arrivals& input, std::string& seen) {
    ReplyHead head;
    ReplyHeadParser parser{head, replyHeadLimit, false};
    while (!parser.done()) {
        if (!input.receiveMore()) return failure(Error::EndOfStream);
        PINWHEEL_TRY(parser.take(input.unread));
    }
    require(head.status >= 200 && head.status <= 599);
    seen += std::to_string(head.status);
    for (const auto& [name, value] : head.headers) seen.append(name).append(":").append(value);
    require(seen.find_first_of("\r\n") == std::string::npos);

    ReplyDecoder decoder{head, replyHeadLimit};
    std::uint64_t length = 0;
    while (!decoder.done()) {
        const std::string_view piece = PINWHEEL_TRY(decoder.takePiece(input.unread));
        seen += piece;
        length += piece.size();
        if (piece.empty() && !decoder.done() && !input.receiveMore()) PINWHEEL_TRY(decoder.noteEndOfInput());
    }
    require(head.framing != ReplyHead::Framing::Length || length == head.contentLength);
    return {};
}

std::string outcomeOf(std::string_view bytes, std::size_t step) {
    Arrivals input{bytes, step};
    std::string seen;
    const Result<void> read = readReply(input, seen);
    return seen + (read ? "whole" : read.error().message());
}

} // namespace

void fuzz(std::string_view bytes) { require(outcomeOf(bytes, 1) == outcomeOf(bytes, bytes.size())); }
