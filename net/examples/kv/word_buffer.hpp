#pragma once

#include "memory/block.hpp"
#include "pacer.hpp"
#include "resp.hpp"

#include <algorithm>
#include <memory>

namespace kv {

/// Holds the words of the commands that wait in a pipeline. The pipeline points at those words, so the buffer never
/// grows or moves until it is cleared. One fiber at a time.
class WordBuffer {
public:
    /// Always true of an empty buffer. Never waits.
    [[nodiscard]] bool hasRoomFor(const Request& request) const noexcept {
        return size_ == 0 || (size_ + request.wordCount()) * sizeof(std::string_view) <= block_.size();
    }

    /// Takes the words of a request for which there is room. They are valid until `clear`. May wait; fibers only.
    [[nodiscard]] Words add(Request request) {
        if (size_ == 0) block_ = Block{std::max(request.wordCount(), leastCapacity) * sizeof(std::string_view)};
        std::string_view* words = reinterpret_cast<std::string_view*>(block_.data()) + size_;
        for (std::size_t i = 0; i < request.wordCount(); ++i) {
            std::construct_at(words + i, request.takeWord());
            pacer_.step();
        }
        size_ += request.wordCount();
        return {words, request.wordCount()};
    }

    /// Drops the words, and frees their memory. Never waits.
    void clear() noexcept {
        block_ = {};
        size_ = 0;
    }

private:
    static constexpr std::size_t leastCapacity = 4096;

    Block block_;
    std::size_t size_ = 0;
    Pacer pacer_;
};

} // namespace kv
