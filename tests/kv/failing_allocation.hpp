#pragma once

#include <cstddef>

namespace kv::test {

/// While it lives, one `new` on this thread throws `std::bad_alloc`: the one after `successes` others.
class FailingAllocation {
public:
    explicit FailingAllocation(std::size_t successes) noexcept;
    FailingAllocation(const FailingAllocation&) = delete;
    FailingAllocation& operator=(const FailingAllocation&) = delete;
    ~FailingAllocation();

    [[nodiscard]] bool happened() const noexcept { return seen_ > successes_; }
    /// Counts an allocation, and says whether it is the one.
    [[nodiscard]] bool failsNext() noexcept { return seen_++ == successes_; }

private:
    std::size_t successes_;
    std::size_t seen_ = 0;
};

} // namespace kv::test
