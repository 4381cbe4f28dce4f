#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace pinwheel::detail {

/// A scheduling group's number in one process. Groups are numbered in the order made, and never end.
enum class GroupId : std::uint8_t { Main = 0 };

inline constexpr std::size_t maxGroups = 256;
inline constexpr unsigned sharesOfMain = 100;

[[nodiscard]] constexpr std::size_t indexOf(GroupId group) noexcept { return std::to_underlying(group); }

/// What a group was first made with. A definition is never freed. The gdb helper depends on the layout.
struct GroupDefinition {
    const char* nameStart;
    std::size_t nameSize;
    unsigned firstShares;

    [[nodiscard]] std::string_view name() const noexcept { return {nameStart, nameSize}; }
};

inline constexpr GroupDefinition definitionOfMain{"main", 4, sharesOfMain};

/// Names a group in a way that holds on every simulated host too, each of which has numbers of its own.
struct GroupReference {
    const GroupDefinition* definition;
    GroupId likelyId; ///< Saves a search, if it is right.
};

/// The group of the code that this thread is running, which all work that the code makes inherits. Whatever starts to
/// run a piece of work sets it first.
extern thread_local constinit GroupId thisGroup [[gnu::tls_model("initial-exec")]];

/// Sets `thisGroup` for as long as it lives. It changes what new work inherits, and not whose turn it is.
class ThisGroupGuard : NonCopyable {
public:
    explicit ThisGroupGuard(GroupId group) noexcept : outer_{std::exchange(thisGroup, group)} {}
    ~ThisGroupGuard() { thisGroup = outer_; }

private:
    GroupId outer_;
};

// The process's groups. No call waits; any thread.

/// At least one, since "main" is always there.
[[nodiscard]] std::size_t groupCount() noexcept;
/// Those made so far, in the order of their numbers.
[[nodiscard]] std::span<const GroupId> allGroups() noexcept;
[[nodiscard]] GroupId idInThisProcess(GroupReference group) noexcept;
[[nodiscard]] GroupReference referenceTo(GroupId group) noexcept;
[[nodiscard]] std::string_view nameOf(GroupId group) noexcept;
[[nodiscard]] unsigned sharesOf(GroupId group) noexcept;
/// Changes whenever any group's shares do.
[[nodiscard]] std::uint64_t sharesVersion() noexcept;

} // namespace pinwheel::detail
