#pragma once

#include "fixture.hpp"

#include <platform/linux/linux_file_platform.hpp>

#include <condition_variable>
#include <deque>
#include <thread>

namespace pinwheel::test {

/// Makes the threads that pass it wait while it is shut.
class Gate {
public:
    void shut() { set(true); }
    void open() { set(false); }

    void pass() {
        std::unique_lock lock{mutex_};
        ++waiting_;
        changed_.wait(lock, [this] { return !isShut_; });
        --waiting_;
    }

    void waitUntilSomeoneWaits() const {
        waitUntil([this] { return waiting_ != 0; }, "a call has reached the gate");
    }

private:
    void set(bool isShut) {
        const std::lock_guard lock{mutex_};
        isShut_ = isShut;
        changed_.notify_all();
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    bool isShut_ = false;
    std::atomic<int> waiting_ = 0;
};

/// A ring that has one thread give its commands to a platform's `transfer`, in order.
class ThreadRing final : public detail::IoRing {
public:
    explicit ThreadRing(detail::FilePlatform& platform) : platform_{platform} {}

    [[nodiscard]] int fd() const noexcept override { return eventFd_.get(); }

    void prepare(const detail::IoCommand& command, void* token) noexcept override {
        prepared_.emplace_back(command, token);
    }

    /// Every third call is refused, as by a kernel that is short of memory.
    bool submit() noexcept override {
        ++submits_;
        if (submits_ % 3 == 0) return false;
        sizesOfSubmits.push_back(prepared_.size());
        const std::lock_guard lock{mutex_};
        submitted_.insert(submitted_.end(), prepared_.begin(), prepared_.end());
        prepared_.clear();
        changed_.notify_one();
        return true;
    }

    [[nodiscard]] std::size_t completions() const noexcept {
        const std::lock_guard lock{mutex_};
        return completed_.size();
    }

    [[nodiscard]] bool hasCompletions() const noexcept override { return completions() != 0; }

    /// Like the kernel, it gives only a few at a time.
    std::span<const Completion> takeCompletions() noexcept override {
        const std::lock_guard lock{mutex_};
        taken_.clear();
        while (taken_.size() < 2 && !completed_.empty()) {
            taken_.push_back(completed_.front());
            completed_.pop_front();
        }
        return taken_;
    }

    std::vector<std::size_t> sizesOfSubmits;

private:
    using Entry = std::pair<detail::IoCommand, void*>;

    void serve(const std::stop_token& stop) {
        std::unique_lock lock{mutex_};
        while (changed_.wait(lock, stop, [this] { return !submitted_.empty(); })) {
            const auto [command, token] = submitted_.front();
            submitted_.pop_front();
            lock.unlock();
            const Result<std::size_t> count = platform_.transfer(command);
            lock.lock();
            completed_.push_back({token, count});
            detail::platform().signalEventFd(eventFd_.get());
        }
    }

    detail::FilePlatform& platform_;
    const detail::Descriptor eventFd_ = detail::platform().makeEventFd();
    unsigned submits_ = 0;
    std::vector<Entry> prepared_;
    std::vector<Completion> taken_;

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::deque<Entry> submitted_;
    std::deque<Completion> completed_;
    std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

/// This thread's file platform for as long as it lives: real files, on a disk with no cache that does as it is told,
/// under either back end. Set a hook only while no call is under way.
class ScriptedDisk final : public detail::LinuxFilePlatform, detail::NonCopyable {
public:
    ScriptedDisk() noexcept { detail::thisFilePlatform = this; }
    ~ScriptedDisk() { detail::thisFilePlatform = &previous_; }

    /// May change the command, or give an error in its place.
    std::function<Result<void>(detail::IoCommand&)> beforeTransfer = [](detail::IoCommand&) { return Result<void>{}; };
    /// Hears of "sync", "sync directory", "rename" and "close", and may give an error in the call's place.
    std::function<Result<void>(std::string_view)> before = [](std::string_view) { return Result<void>{}; };
    std::function<std::unique_ptr<detail::IoRing>()> newRing = [this] {
        auto ring = std::make_unique<ThreadRing>(*this);
        lastRing = ring.get();
        return ring;
    };
    const ThreadRing* lastRing = nullptr; ///< Valid while its reactor lives.
    bool hasDirectIo = true;
    std::size_t directAlignment = 512;
    Gate transfers;
    std::vector<detail::SyncScope> scopesOfSyncs; ///< It takes one sync at a time.

    detail::Storage storageOf(int /*fd*/) noexcept override { return detail::Storage::LocalDisk; }

    Result<std::size_t> enableDirectIo(int /*fd*/) noexcept override {
        if (!hasDirectIo) return failure(Error::NoDirectIo);
        return directAlignment;
    }

    std::optional<std::size_t> readCached(int /*fd*/, std::uint64_t /*offset*/,
                                          std::span<char> /*buffer*/) noexcept override {
        return std::nullopt;
    }

    Result<std::size_t> transfer(const detail::IoCommand& command) noexcept override {
        transfers.pass();
        detail::IoCommand changed = command;
        PINWHEEL_TRY(beforeTransfer(changed));
        return LinuxFilePlatform::transfer(changed);
    }

    Result<void> sync(int fd, detail::SyncScope scope) noexcept override {
        scopesOfSyncs.push_back(scope);
        return before(statusOfOpen(fd)->kind == detail::InodeStatus::Kind::Directory ? "sync directory" : "sync");
    }

    Result<void> rename(const std::string& from, const std::string& to) noexcept override {
        PINWHEEL_TRY(before("rename"));
        return LinuxFilePlatform::rename(from, to);
    }

    Result<void> close(detail::Descriptor /*file*/) noexcept override { return before("close"); }

    bool hasSystemCallFilter() noexcept override { return false; }

    Result<std::unique_ptr<detail::IoRing>> makeRing(const detail::RingOptions& /*options*/) override {
        return newRing();
    }

    /// Writes stop short at this offset, and then fail.
    void fillAt(std::uint64_t limit) {
        beforeTransfer = [limit](detail::IoCommand& command) -> Result<void> {
            if (command.direction == detail::IoDirection::Read) return {};
            if (command.offset >= limit) return failure(std::errc::no_space_on_device);
            command.memory = command.memory.first(std::min<std::size_t>(command.memory.size(), limit - command.offset));
            return {};
        };
    }

private:
    detail::FilePlatform& previous_ = detail::filePlatform();
};

class OnScriptedDisk : public InEachSetting {
protected:
    ScriptedDisk disk;
};

inline const auto bothBackends = testing::Values(Setting{"Ring", Backend::Uring}, Setting{"Helpers", Backend::Helpers});

} // namespace pinwheel::test
