#pragma once

#include <pinwheel/core/future.hpp>
#include <pinwheel/core/mutex.hpp>
#include <pinwheel/shard/detail/host.hpp>

#include <optional>
#include <string>
#include <vector>

namespace pinwheel::detail {

/// The page at /stats: `toJson` of the window since `earlier`, with the runtime's age and what each shard is running.
[[nodiscard]] std::string statsPage(const RuntimeView& runtime, const Utilization& earlier);

/// The page at /fibers. Only a shard can list its fibers, and a stuck shard does not answer. So that requests do not
/// pile up in such a shard's inbox, this class keeps each unanswered one from one rendering to the next.
///
/// For the fibers of one reactor, which must not be among the shards that it shows.
class FibersPage {
public:
    explicit FibersPage(RuntimeView runtime) : runtime_{std::move(runtime)}, listings_(runtime_.shardCount()) {}

    /// Wakes every shard. One that does not answer soon is shown as stuck. Waits.
    [[nodiscard]] std::string render();

private:
    void requestListings();

    RuntimeView runtime_;
    std::vector<std::optional<Future<std::vector<FiberSummary>>>> listings_; ///< The latest request to each shard.
    Mutex rendering_;
};

/// Puts U+FFFD in place of bytes that are not UTF-8, as the JSON pages do in their strings.
[[nodiscard]] std::string replaceInvalidUtf8(const std::string& text);

} // namespace pinwheel::detail
