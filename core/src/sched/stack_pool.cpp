#include <pinwheel/core/detail/sched/stack_pool.hpp>

#include <pinwheel/core/detail/time/timers.hpp>
#include <pinwheel/core/result.hpp>

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <ctime>
#include <new>

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_STACK_REGISTER(bottom, top) 0U
#define VALGRIND_STACK_DEREGISTER(id) (void)(id)
#endif

namespace pinwheel::detail {
namespace {

constexpr int madviseGuardInstall = 102; // Linux 6.13; older headers lack the name

#ifdef __aarch64__
constexpr std::size_t leastGuardSize = 64 * 1024; // what -fstack-clash-protection assumes there
#else
constexpr std::size_t leastGuardSize = 4096;
#endif

std::size_t wholePages(std::size_t bytes) noexcept {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    return (bytes + page - 1) / page * page;
}

/// Stacks are an odd number of pages apart, or their tops would compete for a few sets of the TLB.
std::size_t guardSizeFor(const Config& config) noexcept {
    const std::size_t page = wholePages(1);
    const std::size_t guard = wholePages(std::max(config.guardSize, leastGuardSize));
    const std::size_t pagesApart = (guard + wholePages(config.stackSize)) / page;
    return pagesApart % 2 == 0 ? guard + page : guard;
}

/// Maps zeroes at `address`, or anywhere if that is null. Null on failure.
std::byte* mapZeroes(std::byte* address, std::size_t size) noexcept {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK | (address != nullptr ? MAP_FIXED : 0);
    void* memory = mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    madvise(memory, size, MADV_NOHUGEPAGE); // one huge page would make sixteen stacks fully resident
    return static_cast<std::byte*>(memory);
}

/// Some emulators accept the advice and ignore it, so the kernel is made to write to a trial guard.
bool guardRegionsWork() noexcept {
    const std::size_t size = wholePages(1);
    std::byte* page = mapZeroes(nullptr, size);
    if (page == nullptr) return false;
    const bool faults = madvise(page, size, madviseGuardInstall) == 0 &&
                        syscall(SYS_clock_gettime, CLOCK_MONOTONIC, page) != 0 && errno == EFAULT;
    munmap(page, size);
    return faults;
}

} // namespace

StackPool::StackPool(const Config& config, Timers& timers)
    : timers_{timers}, stackSize_{wholePages(config.stackSize)}, guardSize_{guardSizeFor(config)},
      useGuardRegions_{config.useGuardRegions && RUNNING_ON_VALGRIND == 0 && guardRegionsWork()} {
    warm_.reserve(std::clamp<std::size_t>(config.cachedStacks, 1, config.maxFibers));
}

StackPool::~StackPool() {
    for (const unsigned id : valgrindIds_) VALGRIND_STACK_DEREGISTER(id);
    for (const Slab& slab : slabs_) munmap(slab.memory, slabSize());
}

Stack StackPool::acquire() {
    if (hasWarm()) return acquireWarm();
    return surplus_.empty() ? acquireCold() : acquireSurplus();
}

Stack StackPool::stackAt(std::size_t number) const noexcept {
    std::byte* const end = slabs_[number / stacksPerSlab].memory + (number % stacksPerSlab + 1) * stride();
    return {end - bytesAboveTop(number), number};
}

Stack StackPool::acquireSurplus() noexcept {
    const Stack newest = stackAt(surplus_.back());
    surplus_.pop_back();
    unusedSurplus_ = std::min(unusedSurplus_, surplus_.size());
    if (surplus_.empty()) disarm();

    // Only a burst gets this far, and its stacks are in neither the TLB nor the cache.
    constexpr std::size_t stacksAhead = 4;
    constexpr std::size_t linesOfSpawn = 5;
    if (surplus_.size() >= stacksAhead) {
        const std::byte* const top = stackAt(surplus_[surplus_.size() - stacksAhead]).top;
        for (std::size_t line = 1; line <= linesOfSpawn; ++line) __builtin_prefetch(top - 64 * line, 1);
    }
    return newest;
}

Stack StackPool::acquireCold() {
    if (slabsWithRoom_.empty()) addSlab();
    const std::uint32_t slabNumber = slabsWithRoom_.back();
    Slab& slab = slabs_[slabNumber];
    const auto index = static_cast<std::uint32_t>(std::countr_zero(slab.cold));
    const std::uint64_t bit = std::uint64_t{1} << index;
    std::byte* guard = slab.memory + index * stride();
    if ((slab.guarded & bit) == 0) installGuard(guard);
    slab.guarded |= bit;
    slab.cold &= ~bit;
    if (slab.cold == 0) slabsWithRoom_.pop_back();
    return stackAt(std::size_t{slabNumber} * stacksPerSlab + index);
}

void StackPool::addSlab() {
    // Reserved first, so that nothing can fail once the slab is mapped, nor later in a release or an eviction.
    slabs_.reserve(std::bit_ceil(slabs_.size() + 1));
    slabsWithRoom_.reserve(slabs_.capacity());
    surplus_.reserve(slabs_.capacity() * stacksPerSlab);
    std::byte* memory = mapZeroes(nullptr, slabSize());
    if (memory == nullptr) {
        throw std::system_error{systemError(errno), "cannot map fiber stacks (see ulimit -v and vm.max_map_count)"};
    }
    slabsWithRoom_.push_back(static_cast<std::uint32_t>(slabs_.size()));
    slabs_.push_back({memory});
    if (RUNNING_ON_VALGRIND == 0) return;
    for (std::byte* guard = memory; guard != memory + slabSize(); guard += stride()) {
        valgrindIds_.push_back(VALGRIND_STACK_REGISTER(guard + guardSize_, guard + stride()));
    }
}

void StackPool::installGuard(std::byte* guard) const {
    // Even where guard regions work, locked memory refuses them.
    bool installed = false;
    if (useGuardRegions_) installed = madvise(guard, guardSize_, madviseGuardInstall) == 0;
    if (!installed) installed = mprotect(guard, guardSize_, PROT_NONE) == 0;
    if (installed) return;
    throw std::system_error{errno == ENOMEM ? Error::TooManyMappings : systemError(errno), "cannot spawn a fiber"};
}

void StackPool::releaseAsSurplus(Stack stack) noexcept {
    // A ManualClock may never reach a timer, or may skip to it. So there, only the newest stack is kept.
    const bool hasRealTime = timers_.manualClock() == nullptr;
    if (!hasRealTime) evictSurplus();

    surplus_.push_back(static_cast<std::uint32_t>(stack.number));
    if (!hasRealTime || armed()) return;

    // A second that began now would count only this stack as unused, and the rest of its burst would wait for another.
    constexpr std::chrono::milliseconds restOfBurst{100};
    unusedSurplus_ = 0;
    timers_.arm(*this, saturatingAdd(timers_.now(), restOfBurst));
}

void StackPool::beginSecond() noexcept {
    unusedSurplus_ = surplus_.size();
    timers_.arm(*this, saturatingAdd(timers_.now(), std::chrono::seconds{1}));
}

void StackPool::evictSurplus() noexcept {
    disarm();
    while (!surplus_.empty()) (void)evictFromOneSlab(surplus_.size()); // the loop needs no count
}

void StackPool::expire() noexcept {
    constexpr std::size_t enoughForATurn = 16; // each may take a system call
    std::size_t evicted = 0;
    while (evicted < std::min(unusedSurplus_, enoughForATurn)) evicted += evictFromOneSlab(unusedSurplus_ - evicted);
    unusedSurplus_ -= evicted;

    if (unusedSurplus_ != 0) {
        timers_.arm(*this, timers_.now());
    } else if (!surplus_.empty()) {
        beginSecond();
    }
}

std::size_t StackPool::evictFromOneSlab(std::size_t most) noexcept {
    const std::uint32_t slabNumber = surplus_.back() / stacksPerSlab;
    std::uint64_t stacks = 0;
    std::size_t count = 0;
    while (count != most && surplus_.back() / stacksPerSlab == slabNumber) {
        stacks |= std::uint64_t{1} << (surplus_.back() % stacksPerSlab);
        surplus_.pop_back();
        ++count;
    }

    Slab& slab = slabs_[slabNumber];
    if (slab.cold == 0) slabsWithRoom_.push_back(slabNumber);
    slab.cold |= stacks;
    giveMemoryBack(slab, stacks);
    return count;
}

void StackPool::giveMemoryBack(Slab& slab, std::uint64_t stacks) noexcept {
    // Mapping an unused slab afresh also gives back its page tables, and the mappings that its guards took.
    const bool slabIsUnused = ~slab.cold == 0;
    if (slabIsUnused && mapZeroes(slab.memory, slabSize()) != nullptr) {
        slab.guarded = 0;
        return;
    }

    // Each call interrupts the other shards, to flush their TLBs. So neighbours share one, which keeps their guards.
    while (stacks != 0) {
        const auto first = static_cast<std::size_t>(std::countr_zero(stacks));
        const auto count = static_cast<std::size_t>(std::countr_one(stacks >> first));
        madvise(slab.memory + first * stride() + guardSize_, count * stride() - guardSize_, MADV_DONTNEED);
        stacks &= stacks + (std::uint64_t{1} << first); // the carry clears the lowest run of ones
    }
}

} // namespace pinwheel::detail
