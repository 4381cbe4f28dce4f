#pragma once

#include <pinwheel/core/detail/host.hpp>

#include <mutex>
#include <vector>

namespace pinwheel::detail {

/// At the process's descriptor limit, `accept` fails. So a server can hold descriptors that it does not use, and give
/// one up for each connection. Any thread.
class DescriptorReserve : NonCopyable {
public:
    explicit DescriptorReserve(std::size_t size);

    /// Frees a descriptor for the caller's next system call, though another thread may take it first. False if none is
    /// left.
    [[nodiscard]] bool release() noexcept;
    /// Takes back as many descriptors as the process has free, up to the size of the reserve.
    void refill() noexcept;

private:
    const std::size_t size_;
    std::mutex mutex_;
    std::vector<Descriptor> spares_;
};

} // namespace pinwheel::detail
