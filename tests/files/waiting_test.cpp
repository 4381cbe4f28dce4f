// How file calls wait, and let others run, on real files.

#include "fixture.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>

#include <thread>

namespace pinwheel::test {
namespace {

using FileWaits = InEachSetting;
INSTANTIATE_TEST_SUITE_P(, FileWaits, everySetting);

/// Some file systems, such as a container's overlay, refuse every read that must not wait.
bool servesReadsInPlace(const File& file) {
    std::array<char, 1> byte{};
    detail::FilePlatform& platform = detail::filePlatform();
    return platform.storageOf(file.fd()) == detail::Storage::Memory || platform.readCached(file.fd(), 0, byte);
}

TEST_P(FileWaits, AreNoneForACachedRead) {
    config.idlerInterval = 1h; // so that no yield is due, however slow the machine is
    run([&] {
        const File file = scratch.fileWith("cached");
        if (!servesReadsInPlace(file)) GTEST_SKIP() << "the file system has no RWF_NOWAIT";
        bool otherHasRun = false;
        const Fiber<void> other = spawn([&] { otherHasRun = true; });
        std::array<char, 100> buffer{};
        EXPECT_EQ(file.readAt(0, buffer), 6U);
        EXPECT_EQ(file.readAt(6, buffer), 0U);
        EXPECT_FALSE(otherHasRun);
        EXPECT_EQ(statsNow().numCachedFileReads, 2U);
    });
}

TEST_P(FileWaits, ThatNeverComeStillStarveNobodyAndCanBeCancelled) {
    run([&] {
        const File file = scratch.fileWith("cached");
        std::array<char, 1> byte{};
        const std::array<std::function<bool()>, 4> calls{
            [&] { return file.readAt(0, byte).has_value(); }, [&] { return file.readAt(0, {}).has_value(); },
            [&] { return file.writeAt(0, "").has_value(); }, [&] { return file.size().has_value(); }};
        for (const std::function<bool()>& call : calls) {
            const auto repeat = [&] {
                while (call()) {
                }
            };
            EXPECT_EQ(errorOf(withTimeout(1ms, repeat)), std::errc::timed_out);
        }
    });
}

TEST_P(FileWaits, ThatNeverComeStillEndAReadOfManyRangesAtItsDeadline) {
    run([&] {
        const File file = scratch.fileWith("cached");
        std::string bytes(1000, '-');
        std::vector<File::Range> ranges;
        for (char& byte : bytes) ranges.push_back({0, {&byte, 1}});
        EXPECT_EQ(errorOf(file.readMany(ranges, 0s)), std::errc::timed_out);
        EXPECT_EQ(bytes.back(), '-');
    });
}

TEST_P(FileWaits, ComeEvenForACachedReadWithoutPreadv2) {
    config.usePreadv2 = false;
    run([&] {
        std::array<char, 100> buffer{};
        EXPECT_EQ(scratch.fileWith("cached").readAt(0, buffer), 6U);
        EXPECT_EQ(statsNow().numCachedFileReads, isInMemory() ? 1U : 0U);
    });
}

TEST_P(FileWaits, OrYieldsInterruptALongCachedRead) {
    run([&] {
        const File file = scratch.fileWith(noise(16 * mib));
        std::string buffer(16 * mib, '\0');
        int turns = 0;
        const Fiber<void> other = spawn([&] {
            for (;; yield()) ++turns;
        });
        EXPECT_EQ(file.readAt(0, buffer), 16 * mib);
        EXPECT_GE(turns, 3);
    });
}

/// The kernel's writes pass a sanitizer unseen. So each buffer is also filled once its read has returned, and must stay
/// so.
void readOntoStackUntilCancelled(const File& file, std::uint64_t offset) {
    alignas(pageSize) std::array<char, pageSize> buffer;
    try {
        for (;;) EXPECT_EQ(file.readAt(offset, buffer), pageSize);
    } catch (const Cancelled&) {
        static const std::string marks(pageSize, 'm');
        std::ranges::copy(marks, buffer.begin());
        const CancelShield shield;
        sleepFor(200us);
        EXPECT_TRUE(std::string_view(buffer.data(), pageSize) == marks);
    }
}

TEST_P(FileWaits, ThatAreCancelledLeaveTheStackAlone) {
    config.maxFileOperations = 32;
    run([&] {
        const File file = scratch.fileWith(std::string(100 * pageSize, 'd'), true);
        std::uint64_t inFlightAtCancels = 0;
        for (int round = 0; round < 100; ++round) {
            Scope readers;
            for (std::size_t page = 0; page < 100; ++page) {
                readers.spawn([&, page] { readOntoStackUntilCancelled(file, page * pageSize); });
            }
            yield();
            sleepFor(round * 2us);
            inFlightAtCancels += statsNow().fileOperationsInFlight;
        }
        EXPECT_EQ(inFlightAtCancels == 0, isInMemory());
        EXPECT_EQ(statsNow().fileOperationsInFlight + statsNow().fileOperationsQueued, 0U);
    });
}

TEST_P(FileWaits, OutlastAStopAndTheReactorsDestructor) {
    config.maxFileOperations = 8;
    int cleanUps = 0;
    std::optional<File> file;
    const auto readThenCleanUp = [&] {
        const AtExit cleanUp{[&] {
            const CancelShield shield;
            AlignedBuffer page = file->makeBuffer(pageSize);
            cleanUps += file->readAt(0, page) == pageSize ? 1 : 0;
        }};
        readOntoStackUntilCancelled(*file, 0);
    };
    {
        Reactor reactor{config};
        reactor.run([&] {
            file = scratch.fileWith(noise(pageSize), true);
            for (int i = 0; i < 20; ++i) spawn(readThenCleanUp).detach();
            settle();
        });
        EXPECT_EQ(cleanUps, 20);
        spawn(readThenCleanUp).detach();
    }
    EXPECT_EQ(cleanUps, 21);
}

TEST_P(FileWaits, EndForEveryOneOfManyCompletionsThatComeTogether) {
    run([&] {
        const File file = scratch.fileWith(noise(pageSize), true);
        int done = 0;
        Scope readers;
        for (int i = 0; i < 128; ++i) {
            readers.spawn([&] {
                AlignedBuffer page = file.makeBuffer(pageSize);
                done += file.readAt(0, page) == pageSize ? 1 : 0;
            });
        }
        settle();
        computeFor(50ms); // the completions pile up, and no later one wakes the reactor
        readers.join().value();
        EXPECT_EQ(done, 128);
    });
}

TEST_P(FileWaits, KeepAManualClockFromSkipping) {
    ManualClock clock{ManualClock::Mode::SkipWhenIdle};
    config.clock = &clock;
    run([&] {
        const Clock::time_point start = now();
        const Fiber<void> sleeper = spawn([] { sleepFor(1h); });
        const File file = scratch.fileWith(noise(pageSize), true);
        AlignedBuffer page = file.makeBuffer(pageSize);
        EXPECT_TRUE(file.readAt(0, page) && file.writeAt(0, page) && file.sync() && file.close());
        EXPECT_EQ(now(), start);
    });
}

TEST_P(FileWaits, AreNotBehindOffload) {
    config.offloadThreads = 1;
    run([&] {
        std::atomic<bool> released = false;
        const Fiber<void> hog = spawn([&] { offload([&] { released.wait(false); }); });
        yield();
        const File file = scratch.fileWith(noise(pageSize), true);
        AlignedBuffer page = file.makeBuffer(pageSize);
        EXPECT_TRUE(file.readAt(0, page) && file.sync() && statFile(path));
        released = true;
        released.notify_all();
    });
}

TEST_P(FileWaits, OfAnyShardsEndBeforeAClose) {
    RuntimeOptions options = unpinned(5);
    options.reactor = config;
    Runtime{options}.run([&] {
        const File file = scratch.fileWith(std::string(5 * pageSize, '-'), true);
        std::atomic<int> rounds = 0;
        const auto useUntilClosed = [&]() -> Result<void> {
            const AlignedBuffer own = alignedCopy(noise(pageSize, thisShard() + 1));
            AlignedBuffer page = file.makeBuffer(pageSize);
            for (;; ++rounds) {
                PINWHEEL_TRY(file.writeAt(thisShard() * pageSize, own));
                PINWHEEL_TRY(file.readAt(thisShard() * pageSize, page));
                EXPECT_TRUE(page.view() == own.view());
                PINWHEEL_TRY(file.syncData());
            }
        };
        Scope users;
        for (unsigned shard = 0; shard < 5; ++shard) {
            users.spawn([&, shard] { EXPECT_EQ(errorOf(submitTo(shard, useUntilClosed)), Error::Closed); });
        }
        waitUntil([&] { return rounds > 50; });
        EXPECT_TRUE(submitTo(3, [&] { return file.close(); }));
        users.join().value();
    });
}

TEST_P(FileWaits, AreLeftToAHelperOnlyWhenARemovedFileIsDestroyed) {
    config.offloadThreads = 1;
    const auto isOpen = [](int fd) { return fcntl(fd, F_GETFD) != -1; };
    run([&] {
        std::optional<File> named = scratch.fileWith("a");
        std::optional<File> removed = File::open(scratch.path("removed"), File::Mode::Truncate).value();
        ASSERT_TRUE(removeFile(scratch.path("removed")));
        const std::array fds{named->fd(), removed->fd()};

        // To open a pipe blocks until its other end is opened, which keeps the one helper busy.
        const std::string pipe = scratch.path("pipe");
        ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
        Fiber<Result<File>> blocker = spawn([&] { return File::open(pipe); });
        yield();
        named.reset();
        removed.reset();
        EXPECT_TRUE(isOpen(fds[1]));
        EXPECT_FALSE(isOpen(fds[0]));

        const detail::Descriptor otherEnd{open(pipe.c_str(), O_RDWR)};
        const Result<File> opened = blocker.join();
        EXPECT_TRUE(statFile(path)); // behind the close, on the same helper
        EXPECT_FALSE(isOpen(fds[1]));
    });
}

TEST(RemoteFile, IsKnownToBeRemovedWithNoQuestionToItsServer) {
    const Scratch scratch;
    const detail::Descriptor file{open(scratch.path().c_str(), O_CREAT | O_RDWR, 0600)};
    const auto isRemovedWithoutFstat = [&] {
        bool isRemoved = false;
        std::jthread{[&] {
            (void)refuseSystemCall(SYS_fstat, EIO);
            (void)refuseSystemCall(SYS_newfstatat, EIO);
            isRemoved = detail::filePlatform().isRemoved(file.get(), detail::Storage::RemoteDisk);
        }}.join();
        return isRemoved;
    };
    EXPECT_FALSE(isRemovedWithoutFstat());
    std::filesystem::remove(scratch.path());
    EXPECT_TRUE(isRemovedWithoutFstat());
}

TEST(FileDeathTest, ACallOutsideAFiberStopsTheProgramThoughItWouldNotWait) {
    const File file = Reactor{}.run([] { return File::open("/dev/null").value(); });
    EXPECT_DEATH((void)file.readAt(0, {}), "File::readAt");
    EXPECT_DEATH((void)statFile("/"), "statFile");
}

} // namespace
} // namespace pinwheel::test
