#pragma once

#include "value.hpp"

#include <algorithm>
#include <list>
#include <span>
#include <string_view>

namespace kv {

/// A queue of bytes for a client. Unsent replies can reach hundreds of megabytes, which would take long to move, so the
/// queue is a chain of chunks: neither adding at the back nor taking from the front moves what is already there. No
/// call waits; one thread at a time.
class Output {
public:
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

    /// Throws `std::bad_alloc`, perhaps with a part added.
    void append(std::string_view bytes) {
        if (chunks_.empty() || chunks_.back().room < bytes.size()) {
            appendAcrossChunks(bytes);
        } else {
            appendToLastChunk(bytes);
        }
    }
    /// Shares the bytes if they have an owner, and otherwise copies them. Throws `std::bad_alloc`.
    void append(const Value& value);
    /// Takes `count` bytes from the front and appends them to `other`. Throws `std::bad_alloc`.
    void moveTo(Output& other, std::size_t count);

    /// Fills some of `pieces` with up to `pieceBytes` from the front. They stay valid until they are consumed.
    [[nodiscard]] std::span<const std::string_view> front(std::span<std::string_view> pieces) const noexcept;
    void consume(std::size_t count) noexcept;

private:
    /// Has either a block of its own, or a share in another.
    struct Chunk {
        std::string_view bytes;
        std::size_t room = 0; ///< The free bytes of `own`, which follow `bytes`.
        Block own = {};
        std::shared_ptr<const Block> shared = nullptr;
    };

    void appendToLastChunk(std::string_view bytes) noexcept {
        Chunk& last = chunks_.back();
        std::ranges::copy(bytes, last.own.data() + (last.own.size() - last.room));
        last.bytes = {last.bytes.data(), last.bytes.size() + bytes.size()};
        last.room -= bytes.size();
        size_ += bytes.size();
    }
    void appendAcrossChunks(std::string_view bytes);
    void addChunk(std::size_t wantedBytes);
    void consumeFromFirstChunk(std::size_t count) noexcept;

    std::list<Chunk> chunks_;
    std::size_t size_ = 0;
};

} // namespace kv
