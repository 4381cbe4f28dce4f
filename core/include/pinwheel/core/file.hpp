#pragma once

#include <pinwheel/core/aligned_buffer.hpp>
#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace pinwheel {
namespace detail {
class OpenFile;
struct FileAccess;
} // namespace detail

/// A file whose calls hold up only the fiber that makes them.
///
/// A read that the page cache can serve is done in place. For other reads, and for most writes, the fiber waits for
/// the shard's io_uring. The remaining calls run on helper threads that do nothing else.
///
/// Unless it says otherwise, a call may wait, and is for fibers only. Fibers of any shards may have calls under way at
/// once. A deadline or a cancellation withdraws a call that has not started. One that has started is waited for, and
/// gives its result, so a buffer on the stack is safe. A read that is withdrawn may have filled part of its buffer.
///
///     const File file = PINWHEEL_TRY(File::open("data.bin"));
///     const std::size_t count = PINWHEEL_TRY(file.readAt(0, buffer));
class File {
public:
    /// What `open` allows, and what it does to the file.
    enum class Mode : std::uint8_t {
        Read,      ///< The file must exist.
        ReadWrite, ///< Creates the file if it is missing.
        Truncate,  ///< As ReadWrite, and empties it.
    };

    /// Whether `openWith` makes the file, whatever the mode says of that.
    enum class Create : std::uint8_t {
        Never,     ///< The file must exist.
        IfMissing, ///< The file may exist.
        New,       ///< The file must not exist.
    };

    /// How `openWith` opens a file.
    struct Options {
        Mode mode = Mode::Read;            ///< As for `open`.
        std::optional<Create> create = {}; ///< If unset, as `mode` says.
        unsigned permissions = 0666;       ///< For a file that is made, less the umask. At most 07777.
        /// Bypasses the page cache. Each offset, length and address must then be a multiple of `alignment()`.
        bool direct = false;
    };

    /// One of the reads of a `readMany`.
    struct Range {
        std::uint64_t offset = 0;    ///< Where in the file to start.
        std::span<char> buffer = {}; ///< What to fill.
        std::size_t count = 0;       ///< Set by the call: the buffer's size, unless the file ended first.
    };

    /// Opens the file. A path with a NUL in it gives `Error::NulInPath`, which equals `std::errc::invalid_argument`.
    [[nodiscard]] static Result<File> open(const std::string& path, Mode mode = Mode::Read, Deadline deadline = {});
    /// As `open`, with more choices. A file that cannot be direct gives `Error::NoDirectIo`, and keeps its bytes.
    [[nodiscard]] static Result<File> openWith(const std::string& path, const Options& options, Deadline deadline = {});

    /// Leaves `other` closed. Never waits; any thread.
    File(File&& other) noexcept = default;
    /// Lets go of this object's file as the destructor does. Never waits; any thread.
    File& operator=(File&& other) noexcept = default;
    /// Closes the file in place, or when the calls under way have ended. The last close of a removed file frees its
    /// blocks, which is slow, so a reactor has a helper thread do that. Never waits; any thread.
    ~File() = default;

    /// Fills the buffer unless the file ends first, and gives the count. A long direct read goes in pieces, of which a
    /// deadline or a cancellation withdraws those that have not started.
    [[nodiscard]] Result<std::size_t> readAt(std::uint64_t offset, std::span<char> buffer,
                                             Deadline deadline = {}) const;
    /// Reads all the ranges at once, with one wait, and sets each one's `count`. A deadline or a cancellation withdraws
    /// those that have not started. After an error, neither the counts nor the buffers mean anything.
    [[nodiscard]] Result<void> readMany(std::span<Range> ranges, Deadline deadline = {}) const;
    /// Writes all the bytes, or gives an error. After a timeout none were written, and after another error any may be.
    [[nodiscard]] Result<void> writeAt(std::uint64_t offset, std::string_view bytes, Deadline deadline = {}) const;

    /// Returns when what was written has reached the device, as `fsync` does. Calls that overlap share one sync.
    ///
    /// The kernel reports a lost write only once. So after a sync has failed, every later one of this File gives the
    /// same error.
    [[nodiscard]] Result<void> sync(Deadline deadline = {}) const;
    /// As `sync`, but leaves out what is not needed to read the bytes back, such as the times, as `fdatasync` does.
    [[nodiscard]] Result<void> syncData(Deadline deadline = {}) const;

    /// The file's length in bytes.
    [[nodiscard]] Result<std::uint64_t> size(Deadline deadline = {}) const;
    /// Sets the file's length. A longer file gets zeros, for which no room is reserved.
    [[nodiscard]] Result<void> truncate(std::uint64_t size, Deadline deadline = {}) const;
    /// Reserves room on the disk for the first `size` bytes. A shorter file is extended with zeros.
    [[nodiscard]] Result<void> allocate(std::uint64_t size, Deadline deadline = {}) const;

    /// Takes the file's exclusive `flock`, until this File is closed. If another File has it, in this process or
    /// another, gives `Error::FileLocked`, and does not wait for it.
    [[nodiscard]] Result<void> tryLock(Deadline deadline = {}) const;

    /// Refuses further calls with `Error::Closed`, waits for those under way, and closes the file. Gives the error of
    /// the close, or of an earlier sync. It does not sync. After a timeout, it can be called again.
    [[nodiscard]] Result<void> close(Deadline deadline = {}) const;

    /// The descriptor, which stays this File's own; -1 once `close` has been called. Never waits; any thread.
    [[nodiscard]] int fd() const noexcept;
    /// What each offset, length and address must be a multiple of: 1 unless the file is direct. A call that breaks
    /// that rule gives `Error::Misaligned`. Never waits; any thread.
    [[nodiscard]] std::size_t alignment() const noexcept;
    /// A buffer of zeros that suits this file. Its size is `size`, rounded up to the alignment. Never waits; any
    /// thread.
    [[nodiscard]] AlignedBuffer makeBuffer(std::size_t size) const;

    /// @cond
    friend const detail::OpenFile* insideOf(const File& file) noexcept { return file.opened_.get(); }
    /// @endcond

private:
    friend detail::FileAccess;

    explicit File(std::shared_ptr<detail::OpenFile> opened) noexcept : opened_{std::move(opened)} {}

    std::shared_ptr<detail::OpenFile> opened_; ///< Shared only with the calls under way.
};

} // namespace pinwheel
