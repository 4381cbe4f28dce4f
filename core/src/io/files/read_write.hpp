#pragma once

// Each read and write takes the quickest way that does not block the shard.
//
//     the file               a read                                   a write
//     on a disk, buffered    in place while cached, then the queue    the queue, or a helper if it is long
//     on a disk, direct      the queue                                the queue
//     in memory (tmpfs)      in place                                 a helper
//     special                a helper                                 a helper
//
// The queue is the reactor's TransferQueue, which feeds its back end.
//
// A buffered write can block on a lock, on the journal, or on the limit of dirty pages, so it is never made in place. A
// short one is quicker through a ring than on a helper, and a long one is slower. Neither is divided, so writes that
// overlap do not mix.

#include "io/files/open_file.hpp"

namespace pinwheel::detail {

/// These two wait; after `FileUse::begin`.
[[nodiscard]] Result<void> readRanges(const OpenFile& file, std::span<File::Range> ranges, Deadline deadline);
[[nodiscard]] Result<void> writeBytes(const OpenFile& file, std::uint64_t offset, std::string_view bytes,
                                      Deadline deadline);

/// Repeats a command until it is done, or the file ends, and gives the count. Blocks.
[[nodiscard]] Result<std::size_t> transferAll(FilePlatform& platform, IoCommand command) noexcept;
/// Writes all the bytes, or gives an error. Blocks.
[[nodiscard]] Result<void> writeAllBlocking(FilePlatform& platform, int fd, std::uint64_t offset,
                                            std::string_view bytes) noexcept;

} // namespace pinwheel::detail
