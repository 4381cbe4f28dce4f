#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <mutex>
#include <vector>

namespace pinwheel::detail {

/// Descriptors that one server holds, only so that it has some to give up at the process's limit. Any thread.
class DescriptorReserve : NonCopyable {
public:
    explicit DescriptorReserve(std::size_t size);

    /// Frees one for the caller's next system call, unless another thread is quicker. False if none is left.
    [[nodiscard]] bool release() noexcept;
    /// Takes back as many as the process has free.
    void refill() noexcept;

private:
    const std::size_t size_;
    std::mutex mutex_;
    std::vector<Descriptor> spares_;
};

} // namespace pinwheel::detail
