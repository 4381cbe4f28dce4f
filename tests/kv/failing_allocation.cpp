// The linker sends calls of `operator new` here. Unlike a replacement of that, this leaves the sanitizers' in use.

#include "failing_allocation.hpp"

#include <new>

namespace kv::test {
namespace {

thread_local FailingAllocation* plannedFailure = nullptr;

} // namespace

FailingAllocation::FailingAllocation(std::size_t successes) noexcept : successes_{successes} { plannedFailure = this; }

FailingAllocation::~FailingAllocation() { plannedFailure = nullptr; }

void* realNew(std::size_t bytes) asm("__real__Znwm");
void* wrappedNew(std::size_t bytes) asm("__wrap__Znwm");

void* wrappedNew(std::size_t bytes) {
    if (plannedFailure != nullptr && plannedFailure->failsNext()) throw std::bad_alloc{};
    return realNew(bytes);
}

} // namespace kv::test
