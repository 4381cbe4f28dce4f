#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace pinwheel {

/// Owns bytes at an aligned address, as direct I/O needs. `File::makeBuffer` makes one that suits a file.
///
/// It converts to the `std::span<char>` that a read takes, and to the `std::string_view` that a write takes. No call
/// waits; any thread.
class AlignedBuffer {
public:
    /// Owns no bytes.
    AlignedBuffer() = default;
    /// Owns `size` zeros, which can take as long to write as a vector's. Throws `std::invalid_argument` unless
    /// `alignment` is a power of two.
    AlignedBuffer(std::size_t size, std::size_t alignment);

    /// Leaves `other` empty.
    AlignedBuffer(AlignedBuffer&& other) noexcept
        : memory_{std::move(other.memory_)}, bytes_{std::exchange(other.bytes_, {})} {}
    /// Frees the bytes that this had.
    AlignedBuffer& operator=(AlignedBuffer other) noexcept {
        std::swap(memory_, other.memory_);
        std::swap(bytes_, other.bytes_);
        return *this;
    }

    /// How many bytes there are.
    [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }
    /// The first byte.
    [[nodiscard]] char* data() noexcept { return bytes_.data(); }
    /// The first byte.
    [[nodiscard]] const char* data() const noexcept { return bytes_.data(); }
    /// The first byte.
    [[nodiscard]] char* begin() noexcept { return data(); }
    /// The first byte.
    [[nodiscard]] const char* begin() const noexcept { return data(); }
    /// Just past the last byte.
    [[nodiscard]] char* end() noexcept { return data() + size(); }
    /// Just past the last byte.
    [[nodiscard]] const char* end() const noexcept { return data() + size(); }
    /// One byte. The index is not checked.
    [[nodiscard]] char& operator[](std::size_t index) noexcept { return bytes_[index]; }
    /// One byte. The index is not checked.
    [[nodiscard]] const char& operator[](std::size_t index) const noexcept { return bytes_[index]; }

    /// All the bytes, to read into or to take a part of.
    [[nodiscard]] std::span<char> span() noexcept { return bytes_; }
    /// All the bytes, to write or to take a part of.
    [[nodiscard]] std::string_view view() const noexcept { return {data(), size()}; }
    /// As `view`.
    operator std::string_view() const noexcept { return view(); }

private:
    struct Free {
        void operator()(void* memory) const noexcept { std::free(memory); }
    };

    std::unique_ptr<void, Free> memory_;
    std::span<char> bytes_; ///< The aligned part of `memory_`.
};

} // namespace pinwheel
