#include "io/files/streams/stream_blocks.hpp"

#include "io/files/offsets.hpp"
#include "loop/reactor_state.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel::detail {
namespace {

void requireInRange(const char* name, std::uint64_t value, std::uint64_t least, std::uint64_t most) {
    if (value >= least && value <= most) return;
    throw std::invalid_argument{
        fmt::format("FileStreamOptions::{} is {}; it must be from {} to {}", name, value, least, most)};
}

/// Checks every option first.
std::size_t blockSizeOf(const File& file, const FileStreamOptions& options) {
    requireInRange("offset", options.offset, 0, longestFile);
    requireInRange("blockSize", options.blockSize, 1, 64U << 20U);
    requireInRange("blocks", options.blocks, 1, 256);
    return roundUp(options.blockSize, file.alignment());
}

/// A disk moves a direct file's bytes itself, and does that sooner if they are in few runs of physical memory.
MappedMemory::Pages pagesFor(const File& file) noexcept {
    return isAlignmentOfDirectFile(file.alignment()) ? MappedMemory::Pages::Huge : MappedMemory::Pages::Small;
}

} // namespace

StreamBlocks::StreamBlocks(const File& file, const FileStreamOptions& options)
    : file_{file}, blockSize_{blockSizeOf(file, options)},
      memory_{blockSize_ * options.blocks, file.alignment(), pagesFor(file)},
      memoryIsReady_{!isAlignmentOfDirectFile(file.alignment())}, fibers_(options.blocks) {}

Result<void> StreamBlocks::prepareMemory(Deadline deadline) {
    if (memoryIsReady_) return {};
    PINWHEEL_TRY(runInPool(thisReactor->files.helpers(), [this] { memory_.populate(); }, deadline, "memory"));
    memoryIsReady_ = true;
    return {};
}

std::span<char> StreamBlocks::memoryOf(std::uint64_t number) const noexcept {
    return memory_.bytes().subspan(number % count() * blockSize_, blockSize_);
}

template <std::invocable F>
Result<void> StreamBlocks::start(std::uint64_t number, const char* name, F transfer) {
    try {
        fiberOf(number) = spawn(name, [transfer] {
            const CancelShield shield;
            return transfer();
        });
        return {};
    } catch (const std::system_error& noFiber) {
        return failure(noFiber.code());
    }
}

Result<void> StreamBlocks::startRead(std::uint64_t number, std::uint64_t offset) {
    const std::span<char> memory = memoryOf(number);
    return start(number, "read ahead", [this, offset, memory] { return file_.readAt(offset, memory); });
}

Result<void> StreamBlocks::startWrite(std::uint64_t number, std::uint64_t offset) {
    const std::span<char> memory = memoryOf(number);
    return start(number, "write behind", [this, offset, memory]() -> Result<std::size_t> {
        PINWHEEL_TRY(file_.writeAt(offset, {memory.data(), memory.size()}));
        return memory.size();
    });
}

Result<Result<std::size_t>> StreamBlocks::join(std::uint64_t number, Deadline deadline) {
    // A call that threw has lost its block, which the stream must remember as it does any other failure.
    try {
        return fiberOf(number).join(deadline);
    } catch (const std::system_error& error) {
        return Result<std::size_t>{failure(error.code())};
    } catch (const std::bad_alloc&) {
        return Result<std::size_t>{failure(std::errc::not_enough_memory)};
    }
}

ExclusiveStreamCall::ExclusiveStreamCall(bool& isInCall, const char* what) noexcept : isInCall_{isInCall} {
    if (isInCall_) misuse(what, "was called while another fiber is in a call on the same stream");
    isInCall_ = true;
}

} // namespace pinwheel::detail
