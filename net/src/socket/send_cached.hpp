#pragma once

#include <pinwheel/core/file.hpp>
#include <pinwheel/net/tcp_stream.hpp>

#include <cstdint>

namespace pinwheel::detail {

/// Sends the start of a range straight from the page cache, with no copy, and gives the count. Zero means that it
/// cannot, and the caller must read the bytes and write them, which also tells whether the file has ended. An error is
/// the connection's.
///
/// As `TcpStream::write` does, it waits for room in the socket, and may yield afterwards. It does not wait for a disk.
[[nodiscard]] Result<std::size_t> sendCached(TcpStream& stream, const File& file, std::uint64_t offset,
                                             std::uint64_t length, Deadline deadline);

} // namespace pinwheel::detail
