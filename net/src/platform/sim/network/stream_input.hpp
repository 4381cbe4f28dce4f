#pragma once

#include "platform/sim/network/network.hpp"

#include <algorithm>
#include <deque>

namespace pinwheel::detail::sim {

/// What a stream socket has received, and nobody has read yet.
class StreamInput {
public:
    [[nodiscard]] bool empty() const noexcept { return bytes_.empty(); }
    [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }
    void append(std::string_view bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }

    /// Reads at least one byte of `socket`'s input, which is not empty.
    ///
    /// A reader may take a short read to mean that nothing is left, and then wait for an edge. So when this leaves
    /// something on purpose, it raises one, as if the rest had arrived a moment later.
    [[nodiscard]] std::size_t read(SimulatedSocket& socket, std::span<char> buffer) {
        const std::size_t possible = std::min(buffer.size(), bytes_.size());
        const std::size_t count = socket.network.chooseLength(possible);
        const auto end = bytes_.begin() + static_cast<std::ptrdiff_t>(count);
        std::copy(bytes_.begin(), end, buffer.begin());
        bytes_.erase(bytes_.begin(), end);
        if (count < possible) socket.raiseEdge();
        return count;
    }

private:
    std::deque<char> bytes_;
};

} // namespace pinwheel::detail::sim
