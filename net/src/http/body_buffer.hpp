#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <cstddef>
#include <memory>
#include <string_view>

namespace pinwheel::detail {

/// How many bytes of request bodies one shard of a server holds, and may hold.
struct BodyBudget {
    std::size_t limit = 0;
    std::size_t used = 0;

    [[nodiscard]] std::size_t available() const noexcept { return limit - used; }
};

/// One request's body. Bytes count against the budget from their arrival until `clear`, so a client that only
/// announces a body takes nothing from the others.
class BodyBuffer : NonCopyable {
public:
    explicit BodyBuffer(BodyBudget& budget) noexcept : budget_{budget} {}
    ~BodyBuffer() { clear(); }

    /// A NUL follows it, for handlers that give it to C.
    [[nodiscard]] std::string_view view() const noexcept { return {size_ != 0 ? memory_.get() : "", size_}; }
    [[nodiscard]] bool budgetAllows(std::size_t count) const noexcept { return count <= budget_.available(); }

    /// False, with nothing changed, if the budget or the memory has run out. At most `mostToFollow` bytes will be
    /// appended after these.
    [[nodiscard]] bool append(std::string_view bytes, std::size_t mostToFollow) noexcept;
    /// Keeps a small body's memory for the next.
    void clear() noexcept;

private:
    [[nodiscard]] bool grow(std::size_t capacity) noexcept;
    void freeMemory() noexcept;

    BodyBudget& budget_;
    std::unique_ptr<char[]> memory_;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0; ///< Without the byte for the NUL.
};

} // namespace pinwheel::detail
