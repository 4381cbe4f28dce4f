#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>
#include <pinwheel/core/detail/sched/group_id.hpp>

#include <array>
#include <atomic>
#include <mutex>

namespace pinwheel::detail {

/// The scheduling groups of one process, real or simulated. Any thread.
///
/// A static SchedulingGroup outlives a simulated process, so one run may construct it while the next only uses it. Both
/// runs must go the same way. So a simulated process numbers a group, and begins to schedule by it, at its first use.
class GroupTable : NonCopyable {
public:
    enum class Numbering : std::uint8_t { AtDefinition, AtFirstUse };

    constexpr explicit GroupTable(Numbering numbering) noexcept : numbering_{numbering} {}

    /// Gives the process's first definition of that name. Throws `std::length_error` if the table is full.
    [[nodiscard]] GroupReference define(std::string_view name, unsigned shares);
    /// Numbers the group if it is new here.
    [[nodiscard]] GroupId idOf(GroupReference group) noexcept;

    [[nodiscard]] std::size_t count() const noexcept { return count_.load(std::memory_order_acquire); }
    [[nodiscard]] const GroupDefinition& definitionOf(GroupId group) const noexcept;
    [[nodiscard]] unsigned sharesOf(GroupId group) const noexcept;
    void setShares(GroupId group, unsigned shares) noexcept;
    [[nodiscard]] std::uint64_t sharesVersion() const noexcept { return version_.load(std::memory_order_acquire); }

private:
    struct Record {
        std::atomic<const GroupDefinition*> definition = &definitionOfMain; ///< Released after the shares.
        std::atomic<unsigned> shares = sharesOfMain;                        ///< Orders nothing.
    };
    static_assert(sizeof(Record) == 16, "the gdb helper depends on it");

    // With the mutex held.
    [[nodiscard]] const GroupDefinition* findDefinition(std::string_view name) const noexcept;
    void addDefinition(const GroupDefinition& definition);
    [[nodiscard]] GroupId number(const GroupDefinition& definition) noexcept;

    std::array<Record, maxGroups> records_{}; ///< By number. First, because the gdb helper finds it there.
    std::atomic<std::size_t> count_ = 1;      ///< Released once a new record is complete.
    std::atomic<std::uint64_t> version_ = 0;  ///< Released after each change of shares.

    const Numbering numbering_;
    std::mutex mutex_;
    std::array<const GroupDefinition*, maxGroups> definitions_{&definitionOfMain};
    std::size_t definitionCount_ = 1;
};

/// Never null. Each thread starts out with the real process's.
extern thread_local constinit GroupTable* thisGroupTable [[gnu::tls_model("initial-exec")]];

} // namespace pinwheel::detail
