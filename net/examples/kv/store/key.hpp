#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kv {

using HashSecret = std::array<std::uint64_t, 2>;

/// SipHash-1-3. Waits if the bytes are more than `pieceBytes`; fibers only then.
[[nodiscard]] std::uint64_t sipHash(std::string_view bytes, const HashSecret& secret);

/// Replaces the process's random secret, so that a simulated run can be replayed. Before any Key is made.
void useHashSecret(const HashSecret& secret) noexcept;

/// A key's name with its hash, which chooses the shard and the place in that shard's table.
struct Key {
    std::string_view name;
    std::uint64_t hash = 0;

    /// Each process hashes with a random secret, so no client can choose names that collide.
    ///
    /// A name longer than `pieceBytes` would take too long to copy or compare. It is cut to one byte more than that, so
    /// it equals no shorter name, and the hash of the whole name stands for the rest. Waits as `sipHash` does.
    [[nodiscard]] static Key of(std::string_view name);
};

} // namespace kv
