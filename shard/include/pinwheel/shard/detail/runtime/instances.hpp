#pragma once

// The part of Sharded<T> that does not depend on T.

#include <pinwheel/core/detail/host.hpp>

#include <cstdint>
#include <functional>

namespace pinwheel::detail {

/// Tells the runtimes of a process apart. A number is never reused.
enum class RuntimeSerial : std::uint64_t {};

/// Shards only.
[[nodiscard]] RuntimeSerial thisRuntime() noexcept;

/// `thisShard()`, which must be a shard of `runtime`.
[[nodiscard]] unsigned thisShardOf(RuntimeSerial runtime, const char* what) noexcept;

/// A post may arrive when its instance has gone, so the post names the instance by an id that is never reused.
enum class InstanceId : std::uint64_t {};

[[nodiscard]] InstanceId newInstanceId() noexcept;
void registerInstance(InstanceId id, void* instance);
void unregisterInstance(InstanceId id) noexcept;
/// The calling shard's instance, or null.
[[nodiscard]] void* findInstance(InstanceId id) noexcept;

/// `invokeOnAll` for clean-up. It is not refused at `maxFibers`, and it reports a step's exception as unhandled, under
/// `label`. Waits; fibers of a shard only.
void cleanUpOnAll(const Label& label, const std::function<void()>& step);

/// `cleanUpOnAll`, in which each step begins after the messages that the calling shard has sent so far, in any
/// scheduling group.
void cleanUpOnAllAfterMessages(const Label& label, const std::function<void()>& step);

} // namespace pinwheel::detail
