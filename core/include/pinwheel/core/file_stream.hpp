#pragma once

/// @file
/// Reading and writing a file in order. `<pinwheel/core.hpp>` leaves this header out, since a program may have these
/// names already.

#include <pinwheel/core/fiber.hpp>
#include <pinwheel/core/file.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace pinwheel {

/// The settings of a FileReader or a FileWriter, which takes `blockSize * blocks` bytes of memory at most.
struct FileStreamOptions {
    /// Where in the file to start, below 2^63. To append, give the file's size.
    std::uint64_t offset = 0;
    /// The bytes of each read or write, from 1 byte to 64 MiB. It is rounded up to the file's alignment.
    std::size_t blockSize = std::size_t{1024} * 1024;
    /// How many blocks may be under way at once, from 1 to 256.
    std::size_t blocks = 4;
};

/// Reads a file in order, and reads ahead while the caller works. The file may be direct, and no call need be aligned.
///
/// The reads run on fibers of the caller's scheduling group. So one fiber at a time may use a reader, all on one shard,
/// and the destructor waits for those that are under way. A call may wait; fibers only. After a timeout, or
/// `Error::TooManyFibers`, the reader can go on. A read's error is given again by every later call, and so is the end,
/// even if the file grows.
///
///     FileReader in{PINWHEEL_TRY(File::open("table.bin"))};
///     for (;;) {
///         const std::string_view block = PINWHEEL_TRY(in.next());
///         if (block.empty()) break;
///         digest.add(block);
///     }
class FileReader {
public:
    /// Throws `std::invalid_argument` for an option that is out of range. Never waits.
    explicit FileReader(File file, const FileStreamOptions& options = {});
    /// Leaves `other` fit only to be destroyed or assigned to. Never waits.
    FileReader(FileReader&& other) noexcept;
    /// First does what the destructor does.
    FileReader& operator=(FileReader&& other) noexcept;
    ~FileReader();

    /// Gives the next bytes, up to a block of them, with no copy. They are valid until the next call. Empty is the end.
    [[nodiscard]] Result<std::string_view> next(Deadline deadline = {});
    /// Copies at least one byte, and gives the count. Zero is the end, unless the buffer is empty.
    [[nodiscard]] Result<std::size_t> read(std::span<char> buffer, Deadline deadline = {});
    /// Fills the buffer, or gives `Error::EndOfStream`. After an error, `position` tells how much it took.
    [[nodiscard]] Result<void> readExactly(std::span<char> buffer, Deadline deadline = {});

    /// The offset in the file of the next byte. Never waits.
    [[nodiscard]] std::uint64_t position() const noexcept;
    /// The file, for calls of your own. Never waits.
    [[nodiscard]] const File& file() const noexcept;

private:
    class State;
    std::unique_ptr<State> state_;
};

/// Writes a file in order, while the caller goes on. The file may be direct, and no call need be aligned.
///
/// The writes run on fibers of the caller's scheduling group. So one fiber at a time may use a writer, all on one
/// shard, and the destructor waits for those that are under way. It discards the rest: call `finish`. A call may wait;
/// fibers only. After a timeout, or `Error::TooManyFibers`, the writer can go on. A write's error comes from a later
/// call, and from all after that.
///
///     FileWriter out{PINWHEEL_TRY(File::open("table.bin", File::Mode::Truncate))};
///     for (const std::string& row : rows) PINWHEEL_TRY(out.write(row));
///     const File table = PINWHEEL_TRY(out.finish());
class FileWriter {
public:
    /// Throws `std::invalid_argument` for an option that is out of range. Never waits.
    explicit FileWriter(File file, const FileStreamOptions& options = {});
    /// Leaves `other` fit only to be destroyed or assigned to. Never waits.
    FileWriter(FileWriter&& other) noexcept;
    /// First does what the destructor does.
    FileWriter& operator=(FileWriter&& other) noexcept;
    ~FileWriter();

    /// Takes a copy of all the bytes. After a timeout, `position` tells how many it took.
    [[nodiscard]] Result<void> write(std::string_view bytes, Deadline deadline = {});
    /// Returns when the file has all that was given so far. It does not sync. In a direct file, zeros follow up to the
    /// alignment, until they are written over or `finish` cuts them off.
    [[nodiscard]] Result<void> flush(Deadline deadline = {});
    /// Writes the rest, makes the file end at `position`, syncs it, and hands it back. Later calls give
    /// `Error::Closed`. A device keeps its length, and so the zeros that `flush` describes.
    [[nodiscard]] Result<File> finish(Deadline deadline = {});

    /// The offset in the file of the next byte. Never waits.
    [[nodiscard]] std::uint64_t position() const noexcept;
    /// The file, for calls of your own, until `finish` has handed it back. Never waits.
    [[nodiscard]] const File& file() const noexcept;

private:
    class State;
    std::unique_ptr<State> state_;
};

} // namespace pinwheel
