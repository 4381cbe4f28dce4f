#include "output.hpp"

#include "../pacer.hpp"

namespace kv {
namespace {

constexpr std::size_t leastChunkBytes = 256;
constexpr std::size_t mostChunkBytes = std::size_t{64} << 10U;

} // namespace

void Output::append(const Value& value) {
    if (!value.owner) {
        append(value.bytes);
        return;
    }
    chunks_.push_back({.bytes = value.bytes, .shared = value.owner});
    size_ += value.bytes.size();
}

void Output::appendAcrossChunks(std::string_view bytes) {
    while (!bytes.empty()) {
        if (chunks_.empty() || chunks_.back().room == 0) addChunk(bytes.size());
        const std::string_view part = bytes.substr(0, chunks_.back().room);
        appendToLastChunk(part);
        bytes.remove_prefix(part.size());
    }
}

void Output::addChunk(std::size_t wantedBytes) {
    const std::size_t doubled = chunks_.empty() ? 0 : 2 * chunks_.back().own.size();
    Block block{std::clamp(std::max(wantedBytes, doubled), leastChunkBytes, mostChunkBytes)};
    chunks_.push_back({.bytes = block.first(0), .room = block.size(), .own = std::move(block)});
}

void Output::moveTo(Output& other, std::size_t count) {
    while (count != 0) {
        const Chunk& first = chunks_.front();
        const std::string_view part = first.bytes.substr(0, count);
        if (first.shared) {
            other.append(Value{part, first.shared});
        } else {
            other.append(part);
        }
        consumeFromFirstChunk(part.size());
        count -= part.size();
    }
}

std::span<const std::string_view> Output::front(std::span<std::string_view> pieces) const noexcept {
    std::size_t count = 0;
    std::size_t allowed = pieceBytes;
    for (const Chunk& chunk : chunks_) {
        if (count == pieces.size() || allowed == 0) break;
        if (chunk.bytes.empty()) continue;
        pieces[count] = chunk.bytes.substr(0, allowed);
        allowed -= pieces[count].size();
        ++count;
    }
    return pieces.first(count);
}

void Output::consume(std::size_t count) noexcept {
    while (count != 0) {
        const std::size_t part = std::min(count, chunks_.front().bytes.size());
        consumeFromFirstChunk(part);
        count -= part;
    }
}

void Output::consumeFromFirstChunk(std::size_t count) noexcept {
    Chunk& first = chunks_.front();
    first.bytes.remove_prefix(count);
    size_ -= count;
    if (!first.bytes.empty()) return;
    if (first.shared || chunks_.size() > 1) {
        chunks_.pop_front();
        return;
    }
    // The last chunk stays, so that a steady client causes no allocation.
    first.bytes = first.own.first(0);
    first.room = first.own.size();
}

} // namespace kv
