#include "requests.hpp"

#include <pinwheel/shard/submit.hpp>

#include <array>
#include <bit>
#include <stdexcept>

namespace pinwheel::cli {
namespace {

using Bytes = std::array<char, sizeof(std::uint64_t)>;

std::uint64_t scrambleOnNextShard(std::uint64_t number) {
    return submitTo((thisShard() + 1) % shardCount(), [number] { return scramble(number); });
}

void check(std::uint64_t number, std::uint64_t answer) {
    if (answer != scramble(number))
        throw std::runtime_error{"request " + std::to_string(number) + " got a wrong reply"};
}

Result<void> sendNumber(TcpStream& stream, std::uint64_t number) {
    const auto bytes = std::bit_cast<Bytes>(number);
    return stream.writeAll(std::string_view{bytes.data(), bytes.size()});
}

Result<std::uint64_t> receiveNumber(TcpStream& stream) {
    // A read that does not fill its buffer shows that the socket is empty, which saves the next read a system call.
    std::array<char, 2 * sizeof(Bytes)> buffer{};
    for (std::size_t filled = 0; filled != sizeof(Bytes);) {
        const std::size_t count = PINWHEEL_TRY(stream.read(std::span{buffer}.subspan(filled)));
        filled += count;
        if (count == 0 || filled > sizeof(Bytes)) return failure(std::errc::protocol_error);
    }
    return std::bit_cast<std::array<std::uint64_t, 2>>(buffer)[0];
}

Result<std::uint64_t> askForScrambled(TcpStream& stream, std::uint64_t number) {
    PINWHEEL_TRY(sendNumber(stream, number));
    return receiveNumber(stream);
}

} // namespace

Requester messageRequester() {
    return [](std::uint64_t number) { check(number, scrambleOnNextShard(number)); };
}

Requester echoRequester(const Address& server) {
    Result<TcpStream> connected = TcpStream::connect(server);
    if (!connected) throw std::system_error{connected.error(), "cannot connect to " + server.toString()};
    return [stream = std::move(*connected)](std::uint64_t number) mutable {
        const Result<std::uint64_t> answer = askForScrambled(stream, number);
        if (!answer) throw std::system_error{answer.error(), "a request failed"};
        check(number, *answer);
    };
}

void answerEchoRequests(TcpStream stream) {
    // The client is in this process, and reports any failure of the connection, so this side only has to end.
    for (;;) {
        const Result<std::uint64_t> number = receiveNumber(stream);
        if (!number) return;
        const Result<void> sent = sendNumber(stream, scrambleOnNextShard(*number));
        if (!sent) return;
    }
}

} // namespace pinwheel::cli
