#pragma once

/// @file
/// A timeline of what each shard did, for a viewer such as Perfetto. No other public header includes this one.

#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>
#include <pinwheel/shard/runtime.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace pinwheel {
namespace detail {
struct Recording;
}

/// The bounds of one recording. A plain value.
struct TraceOptions {
    static constexpr std::chrono::seconds maxDuration{60}; ///< The limit of `duration`.

    /// How long to record: above zero, and at most `maxDuration`.
    Duration duration = std::chrono::seconds{1};
    /// The most events of all shards together, up to 100 million. Each takes 16 bytes from the start. It is rounded up
    /// to a multiple of 1,024, with that many for each shard at least.
    std::size_t maxEvents = 1'000'000;
};

/// What `recordTrace` has recorded. Copies share it. No call waits, unless `writeJson` is given a function that does;
/// any thread. Writing a million events takes some tenths of a second, so do not do that on a shard that serves.
class Trace {
public:
    /// Takes the next piece of a text.
    using Writer = std::function<Result<void>(std::string_view piece)>;

    /// @cond
    explicit Trace(std::shared_ptr<const detail::Recording> recording) noexcept : recording_{std::move(recording)} {}
    /// @endcond

    /// How many events were recorded.
    [[nodiscard]] std::uint64_t eventCount() const noexcept;
    /// How many came after `TraceOptions::maxEvents` was reached. A shard's track ends at its first such event.
    [[nodiscard]] std::uint64_t droppedCount() const noexcept;

    /// The timeline in the Trace Event format: a track for each shard with what ran, spun and slept, and an arrow for
    /// each call between shards and for its reply.
    [[nodiscard]] std::string toJson() const;
    /// As `toJson`, piece by piece. Gives the first error of `write`.
    [[nodiscard]] Result<void> writeJson(const Writer& write) const;

private:
    std::shared_ptr<const detail::Recording> recording_;
};

/// Records what the shards do from now on, for the duration. That wakes each shard twice, and a shard that is stuck
/// holds nothing up.
///
/// Gives `std::errc::device_or_resource_busy` while the runtime has another recording. Throws `std::invalid_argument`
/// for options beyond their limits. Waits on a fiber, and blocks an ordinary thread.
///
///     const Result<Trace> trace = recordTrace(runtime, {.duration = 2s});
///     if (trace) std::ofstream{"trace.json"} << trace->toJson();
[[nodiscard]] Result<Trace> recordTrace(const Runtime& runtime, const TraceOptions& options = {});

} // namespace pinwheel
