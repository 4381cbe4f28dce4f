#pragma once

// The part of Sharded<T> that does not depend on T.

#include <pinwheel/core/detail/host.hpp>

#include <cstdint>
#include <functional>

namespace pinwheel::detail {

enum class RuntimeSerial : std::uint64_t {};

[[nodiscard]] RuntimeSerial thisRuntime() noexcept;

/// `thisShard()`, which must be a shard of `runtime`.
[[nodiscard]] unsigned thisShardOf(RuntimeSerial runtime, const char* what) noexcept;

/// A post names its instance by id, never reused, because it may arrive when the instance has gone.
enum class InstanceId : std::uint64_t {};

[[nodiscard]] InstanceId newInstanceId() noexcept;
void enrolInstance(InstanceId id, void* instance);
void retireInstance(InstanceId id) noexcept;
/// The calling shard's instance, or null.
[[nodiscard]] void* findInstance(InstanceId id) noexcept;

/// `invokeOnAll` for clean-up: it is not refused at `maxFibers`, and it reports the steps' exceptions.
void cleanUpOnAll(const Label& label, const std::function<void()>& step);

} // namespace pinwheel::detail
