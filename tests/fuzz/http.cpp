// The requests, and the refusal if there is one, do not depend on how the input is split, and keep to the limits.

#include "fuzz.hpp"

#include "http/h1/message/body_decoder.hpp"
#include "http/h1/message/head_parser.hpp"
#include "http/request/body_buffer.hpp"

#include <algorithm>

namespace {

using namespace pinwheel::detail;

constexpr std::size_t headerLimit = 256;
constexpr std::size_t bodyLimit = 64;
constexpr std::size_t budgetLimit = 48;

/// Plays a connection whose input arrives `step` bytes at a time.
class SplitInput final : public BodySource {
public:
    SplitInput(std::string_view bytes, std::size_t step) : toCome_{bytes}, step_{step} {}

    Refusable<> readRequest(HeadParser& parser, const RequestHead& head, BodyBuffer& body) {
        for (;;) {
            const Refusable<HeadParser::Progress> progress = parser.take(unread_);
            if (!progress) return std::unexpected{progress.error()};
            if (*progress == HeadParser::Progress::Complete) break;
            if (toCome_.empty()) return clientHasGone;
            receiveMore();
        }
        decoder_.emplace(head.bodyLength, headerLimit);
        return body.readAll(*this, head.bodyLength, bodyLimit);
    }

    void setTiming(BodyTiming) noexcept override {}
    Refusable<std::string_view> nextPiece(std::uint64_t room, pinwheel::Deadline) override {
        for (;;) {
            const Refusable<std::string_view> piece = decoder_->takePiece(unread_, room);
            if (!piece || !piece->empty() || decoder_->done()) return piece;
            if (toCome_.empty()) return clientHasGone;
            receiveMore();
        }
    }

private:
    /// The bytes get new memory of their exact size, so that a read past them, or through an old view, shows.
    void receiveMore() {
        require(unread_.size() < headerLimit);
        const std::string_view more = toCome_.substr(0, step_);
        toCome_.remove_prefix(more.size());
        const std::string joined = std::string{unread_}.append(more);
        buffer_ = std::vector<char>(joined.begin(), joined.end());
        unread_ = {buffer_.data(), buffer_.size()};
    }

    std::string_view toCome_;
    std::size_t step_;
    std::vector<char> buffer_;
    std::string_view unread_;
    std::optional<BodyDecoder> decoder_;
};

void describe(const RequestHead& head, std::string_view body, std::vector<std::string>& seen) {
    require(body.size() <= budgetLimit);
    require(head.path.starts_with('/') || head.path == "*");
    for (const std::string_view part : {head.method, head.target, head.path, body}) seen.emplace_back(part);
    for (const auto& [name, value] : head.query) seen.push_back(std::string{name}.append(value));
    for (const auto& [name, value] : head.headers) {
        seen.push_back(std::string{name}.append(value));
        require(seen.back().find_first_of("\r\n") == std::string::npos);
    }
}

std::vector<std::string> transcript(std::string_view bytes, std::size_t step) {
    SplitInput input{bytes, step};
    RequestHead head;
    HeadParser parser{headerLimit, head};
    BodyBudget budget{.limit = budgetLimit};
    BodyBuffer body{budget};
    std::vector<std::string> seen;
    for (;;) {
        const Refusable<> received = input.readRequest(parser, head, body);
        if (!received) {
            require(budget.used == 0);
            seen.push_back(std::to_string(received.error().status));
            return seen;
        }
        require(budget.used == body.view().size());
        describe(head, body.view(), seen);
        body.clear();
        head.clear();
        parser.reset();
    }
}

} // namespace

void fuzz(std::string_view bytes) { require(transcript(bytes, 1) == transcript(bytes, bytes.size())); }
