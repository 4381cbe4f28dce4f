#pragma once

#include <pinwheel/core/result.hpp>

#include <functional>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace pinwheel::detail {

/// The affinity mask of the process's main thread, which Pinwheel never pins. Any thread.
[[nodiscard]] std::vector<unsigned> processCpus();

[[nodiscard]] std::vector<unsigned> thisThreadsCpus();

/// Lets the calling thread run on exactly `cpus`. A new thread needs this: it inherits its creator's mask, which on a
/// shard is one CPU.
Result<void> confineThisThread(std::span<const unsigned> cpus);

/// Starts one of the library's own threads. Its name, of which the kernel keeps 15 bytes, is for `top -H` and `perf`.
/// Throws `std::system_error`.
[[nodiscard]] std::thread startThread(const std::string& name, std::move_only_function<void()> function);

/// As `startThread`, on `cpus`, or if that is empty on those of the main thread.
[[nodiscard]] std::thread startHelperThread(const std::string& name, std::vector<unsigned> cpus,
                                            std::move_only_function<void()> function);

/// False on a running reactor and on the library's own threads, which a stop may itself be waiting for.
[[nodiscard]] bool mayBlockThisThread() noexcept;

/// Makes `isExitingFromInside` work on the calling thread. The library's own threads need not call it.
void watchForExit() noexcept;

/// Whether the calling thread called `std::exit` on a running reactor or on one of the library's threads. It will never
/// return there, so a destructor that it runs must not wait for a stop, nor free what the other threads use.
[[nodiscard]] bool isExitingFromInside() noexcept;

} // namespace pinwheel::detail
