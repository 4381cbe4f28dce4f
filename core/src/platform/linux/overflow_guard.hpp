#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>

#include <cstddef>
#include <memory>

namespace pinwheel::detail {

/// While the guard lives, a fiber of this thread that overflows its stack is named before the program dies. Any other
/// fault goes to the handler that was there before.
class OverflowGuard : NonCopyable {
public:
    OverflowGuard();
    ~OverflowGuard();

private:
    /// The handler cannot run on the stack that is full. Null if the thread has a signal stack already.
    std::unique_ptr<std::byte[]> signalStack_;
};

} // namespace pinwheel::detail
