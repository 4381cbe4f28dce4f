#pragma once

// What a failed run says. Those that take a Kernel need its mutex.

#include "platform/sim/kernel/kernel.hpp"

#include <exception>
#include <string>

namespace pinwheel::detail::sim {

[[nodiscard]] std::string describeException(const std::exception_ptr& error);

// These three go on to list each thread and fiber, with what it waits for.
[[nodiscard]] std::string describeDeadlock(const Kernel& kernel);
[[nodiscard]] std::string describeLastStep(const Kernel& kernel, std::uint64_t maxSteps);
[[nodiscard]] std::string describeAbandonment(const Kernel& kernel);

[[nodiscard]] std::string describeUseOfRealDescriptor(const Thread& user, int fd);
[[nodiscard]] std::string describeForeignThread(const ForeignThread& found);
/// `error` is the exception in flight, or null.
[[nodiscard]] std::string describeTermination(const Thread& thread, const std::exception_ptr& error);
/// `work` is what the thread's reactor is running, or empty.
[[nodiscard]] std::string describeStuckThread(const Thread& thread, const std::string& work, bool isBlocked,
                                              Duration limit);

} // namespace pinwheel::detail::sim
