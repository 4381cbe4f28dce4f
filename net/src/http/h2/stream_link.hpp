#pragma once

#include "http/h2/session.hpp"

namespace pinwheel::detail {

/// What the parts of one stream all know of it.
struct Http2StreamLink {
    Http2Session* session = nullptr; ///< Null once the stream has closed, or its connection has ended.
    Http2StreamId id = 0;
    bool connectionHasNoInput = false; ///< The client has half-closed, or closed.

    [[nodiscard]] bool isOpen() const noexcept { return session != nullptr; }
    [[nodiscard]] bool clientHasGone() const noexcept { return !isOpen() || connectionHasNoInput; }
};

} // namespace pinwheel::detail
