#include "platform/sim/kernel/descriptors.hpp"

namespace pinwheel::detail::sim {
namespace {

constexpr int lowestNumber = 1'100'000'000; // `fs.nr_open` is seldom above 2^30
constexpr int highestFirstNumber = 2'000'000'000;

/// An object that outlives its run, such as a ReactorHandle, may close its descriptor in a later one. So the later run
/// must not use that number. Only one run exists at a time.
constinit int firstNumberOfNextRun = lowestNumber;

} // namespace

DescriptorTable::DescriptorTable() noexcept : firstNumber_{firstNumberOfNextRun} {}

DescriptorTable::~DescriptorTable() {
    const bool allAreClosed = freeEntries_.size() == entries_.size();
    if (allAreClosed) return;
    firstNumberOfNextRun = firstNumber_ + static_cast<int>(entries_.size());
    if (firstNumberOfNextRun > highestFirstNumber) firstNumberOfNextRun = lowestNumber;
}

bool DescriptorTable::isReal(int fd) noexcept { return fd >= 0 && fd < lowestNumber; }

int DescriptorTable::add(const Process& owner, std::shared_ptr<Description> description) {
    if (freeEntries_.empty()) {
        freeEntries_.insert(entries_.size());
        entries_.emplace_back();
    }
    const std::size_t index = freeEntries_.extract(freeEntries_.begin()).value();
    entries_[index] = {&owner, std::move(description)};
    return firstNumber_ + static_cast<int>(index);
}

std::shared_ptr<Description> DescriptorTable::find(int fd) const noexcept {
    if (fd < firstNumber_ || indexOf(fd) >= entries_.size()) return nullptr;
    return entries_[indexOf(fd)].description;
}

void DescriptorTable::replace(int fd, std::shared_ptr<Description> description) noexcept {
    entries_[indexOf(fd)].description = std::move(description);
}

void DescriptorTable::close(int fd) {
    const std::shared_ptr<Description> description = find(fd);
    if (!description) return;
    entries_[indexOf(fd)] = {};
    freeEntries_.insert(indexOf(fd));
    description->close();
}

void DescriptorTable::closeAllOf(const Process& owner) {
    for (const Entry& entry : entries_) {
        if (entry.owner == &owner && !entry.description->survivesKill()) entry.description->close();
    }
}

} // namespace pinwheel::detail::sim
