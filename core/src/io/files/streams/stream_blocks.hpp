#pragma once

#include "platform/linux/mapped_memory.hpp"

#include <pinwheel/core/file_stream.hpp>

#include <vector>

namespace pinwheel::detail {

/// The blocks of a FileReader or a FileWriter, which take turns, each with the fiber that reads or writes it.
///
/// Those fibers are shielded. A stop would otherwise cancel them, and clean-up could not finish a file. Each makes one
/// call, so none delays the stop for long.
class StreamBlocks : NonCopyable {
public:
    /// Throws `std::invalid_argument`. The file must outlive this object.
    StreamBlocks(const File& file, const FileStreamOptions& options);

    [[nodiscard]] std::size_t blockSize() const noexcept { return blockSize_; }
    [[nodiscard]] std::size_t count() const noexcept { return fibers_.size(); }

    /// Must succeed before the memory is used. Only the first time does it do anything, and it may then wait.
    [[nodiscard]] Result<void> prepareMemory(Deadline deadline);

    // Blocks are numbered from zero without end. Numbers that are `count` apart share their memory and their fiber.

    [[nodiscard]] std::span<char> memoryOf(std::uint64_t number) const noexcept;

    /// These two fail if there is no fiber to be had, and can then be called again.
    [[nodiscard]] Result<void> startRead(std::uint64_t number, std::uint64_t offset);
    [[nodiscard]] Result<void> startWrite(std::uint64_t number, std::uint64_t offset);

    /// Waits for a block that was started. The outer error is the wait's, after which this can be called again.
    [[nodiscard]] Result<Result<std::size_t>> join(std::uint64_t number, Deadline deadline);

private:
    using BlockFiber = Fiber<Result<std::size_t>>;

    [[nodiscard]] BlockFiber& fiberOf(std::uint64_t number) noexcept { return fibers_[number % count()]; }

    template <std::invocable F>
    [[nodiscard]] Result<void> start(std::uint64_t number, const char* name, F transfer);

    const File& file_;
    const std::size_t blockSize_;
    MappedMemory memory_;
    bool memoryIsReady_;
    std::vector<BlockFiber> fibers_; ///< Last, so that they have ended before the memory is freed.
};

/// Spans a call on a stream, and stops the program if two fibers are in calls at once.
class ExclusiveStreamCall : NonCopyable {
public:
    ExclusiveStreamCall(bool& isInCall, const char* what) noexcept;
    ~ExclusiveStreamCall() { isInCall_ = false; }

private:
    bool& isInCall_;
};

} // namespace pinwheel::detail
