#pragma once

#include "platform/sim/kernel/process.hpp"

#include <pinwheel/core/detail/list.hpp>
#include <pinwheel/core/result.hpp>

#include <memory>
#include <set>
#include <vector>

namespace pinwheel::detail::sim {

/// The failure that a system call would report with this `errno`.
[[nodiscard]] inline std::unexpected<std::error_code> systemFailure(int number) noexcept {
    return failure(systemError(number));
}

/// As `Poller::Event` has it.
struct PollState {
    bool readable = false;
    bool writable = false;
    bool exceptional = false;
};

/// One Poller's interest in one Description.
class Watch : public Link {
public:
    virtual void edgeCame() = 0;

protected:
    ~Watch() = default;
};

/// What a descriptor refers to: a file, a socket, an eventfd.
class Description : NonCopyable {
public:
    virtual ~Description() = default;

    [[nodiscard]] PollState poll() const noexcept { return isClosed_ ? PollState{true, true, true} : pollOpen(); }
    void watch(Watch& watch) noexcept { watches_.push_back(watch); }
    /// Its state may have changed.
    void raiseEdge() {
        for (Watch& watch : watches_) watch.edgeCame();
    }

    /// A killed process still holds descriptors that are closed. Its calls on those fail, and its waits end.
    [[nodiscard]] bool isClosed() const noexcept { return isClosed_; }
    void close() {
        if (isClosed_) return;
        isClosed_ = true;
        onClose();
        raiseEdge();
    }

    /// Epoll refuses a file.
    [[nodiscard]] virtual bool canBePolled() const noexcept { return true; }
    /// Whether a killed process needs it in order to unwind. Such a thing reaches no other host.
    [[nodiscard]] virtual bool survivesKill() const noexcept { return false; }

private:
    [[nodiscard]] virtual PollState pollOpen() const noexcept { return {}; }
    virtual void onClose() {}

    List<Watch> watches_;
    bool isClosed_ = false;
};

/// The descriptors of all hosts. As Linux does, it gives out the lowest free number.
///
/// The numbers are far above any real descriptor's. So a real system call on one fails, and a real descriptor that is
/// given to the simulation can be told from its own.
class DescriptorTable : NonCopyable {
public:
    DescriptorTable() noexcept;
    ~DescriptorTable();

    [[nodiscard]] static bool isReal(int fd) noexcept;

    [[nodiscard]] int add(const Process& owner, std::shared_ptr<Description> description);
    /// Null if the descriptor is not open.
    [[nodiscard]] std::shared_ptr<Description> find(int fd) const noexcept;
    /// Makes an open descriptor refer to something else.
    void replace(int fd, std::shared_ptr<Description> description) noexcept;
    void close(int fd);
    /// Closes what the kernel would at a process's death. The numbers stay taken until the process closes them too.
    void closeAllOf(const Process& owner);

private:
    struct Entry {
        const Process* owner = nullptr;
        std::shared_ptr<Description> description;
    };

    [[nodiscard]] std::size_t indexOf(int fd) const noexcept { return static_cast<std::size_t>(fd - firstNumber_); }

    const int firstNumber_;
    std::vector<Entry> entries_;
    std::set<std::size_t> freeEntries_;
};

} // namespace pinwheel::detail::sim
