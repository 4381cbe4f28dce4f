#pragma once

#include "http/refusal.hpp"
#include "http/request/body_source.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace pinwheel::detail {

/// How many bytes of request bodies one shard of a server holds, and may hold.
struct BodyBudget {
    std::size_t limit = 0;
    std::size_t used = 0;

    [[nodiscard]] std::size_t available() const noexcept { return limit - used; }
};

/// Most handlers see their request's body whole, so this collects the pieces, within a limit for each body and a budget
/// for all. Bytes count against the budget from their arrival until `clear`, so a client that only announces a body
/// takes nothing from the others.
class BodyBuffer : NonCopyable {
public:
    explicit BodyBuffer(BodyBudget& budget) noexcept : budget_{budget} {}
    ~BodyBuffer() { clear(); }

    /// Reads a body into this buffer, which must be empty, and is so again after a refusal. A body over `maxBytes` gets
    /// 413, and one that the budget or the memory has no room for gets 503. If `length` shows that in advance, the
    /// source is asked for nothing. Waits.
    [[nodiscard]] Refusable<> readAll(BodySource& source, std::optional<std::uint64_t> length, std::size_t maxBytes,
                                      Deadline deadline = {});

    /// A NUL follows the body, for handlers that give it to C.
    [[nodiscard]] std::string_view view() const noexcept { return {size_ != 0 ? memory_.get() : "", size_}; }
    /// Keeps a small body's memory for the next one.
    void clear() noexcept;

private:
    /// The body may have `mostBytes` in all.
    [[nodiscard]] Refusable<> appendPieces(BodySource& source, std::size_t mostBytes, Deadline deadline);
    /// At most `mostToFollow` bytes will be appended after these.
    [[nodiscard]] Refusable<> append(std::string_view bytes, std::size_t mostToFollow) noexcept;
    [[nodiscard]] Refusable<> grow(std::size_t capacity) noexcept;
    void freeMemory() noexcept;

    BodyBudget& budget_;
    std::unique_ptr<char[]> memory_;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0; ///< Without the byte for the NUL.
};

} // namespace pinwheel::detail
