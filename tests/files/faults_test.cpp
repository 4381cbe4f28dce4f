// A disk that is slow, full or broken.

#include "scripted_disk.hpp"

namespace pinwheel::test {
namespace {

using DiskFaults = OnScriptedDisk;
INSTANTIATE_TEST_SUITE_P(, DiskFaults, bothBackends);

/// Returns when the read is in flight or queued. One yield is not enough, since a read may itself yield first.
Fiber<Result<std::size_t>> startRead(const File& file, std::span<char> buffer, Deadline deadline = {}) {
    const auto underWay = [] { return statsNow().fileOperationsInFlight + statsNow().fileOperationsQueued; };
    const std::uint64_t before = underWay();
    Fiber<Result<std::size_t>> reader = spawn([&file, buffer, deadline] { return file.readAt(0, buffer, deadline); });
    while (underWay() == before) yield();
    return reader;
}

TEST_P(DiskFaults, ShortAndInterruptedTransfersAreFinished) {
    std::atomic<unsigned> calls = 0;
    disk.beforeTransfer = [&](detail::IoCommand& command) -> Result<void> {
        const unsigned number = ++calls;
        if (number % 3 == 0) return failure(std::errc::interrupted);
        command.memory = command.memory.first(std::min<std::size_t>(command.memory.size(), 512 * (1 + number % 40)));
        return {};
    };
    for (const bool direct : {false, true}) {
        for (const std::size_t size : {24 * kib, 3 * mib}) {
            run([&] {
                const File file = scratch.fileWith("", direct);
                const AlignedBuffer bytes = alignedCopy(noise(size));
                AlignedBuffer buffer = file.makeBuffer(size + mib);
                EXPECT_TRUE(file.writeAt(0, bytes));
                EXPECT_EQ(file.readAt(0, buffer), size);
                EXPECT_TRUE(buffer.view().starts_with(bytes));
            });
        }
    }
}

TEST_P(DiskFaults, AFullDiskIsNamedAndLosesNothingThatWasSynced) {
    disk.fillAt(8 * kib);
    for (const bool direct : {false, true}) {
        run([&] {
            const File file = scratch.fileWith("", direct);
            const AlignedBuffer synced = alignedCopy(noise(pageSize));
            EXPECT_TRUE(file.writeAt(0, synced) && file.sync());
            for (const std::size_t size : {8 * kib, 9 * mib}) {
                EXPECT_EQ(errorOf(file.writeAt(pageSize, file.makeBuffer(size))), std::errc::no_space_on_device);
            }
            EXPECT_TRUE(contentsOf(path).starts_with(synced));
            EXPECT_TRUE(file.writeAt(pageSize, synced) && file.sync());
            EXPECT_EQ(statsNow().fileOperationsInFlight + statsNow().fileOperationsQueued, 0U);
        });
    }
}

TEST_P(DiskFaults, AFileSystemWithoutDirectIoKeepsTheOldFileAndMakesNoNewOne) {
    disk.hasDirectIo = false;
    std::ofstream{path} << "kept";
    run([&] {
        EXPECT_EQ(errorOf(File::openWith(path, {.mode = File::Mode::Truncate, .direct = true})), Error::NoDirectIo);
        const File::Options fresh{.mode = File::Mode::ReadWrite, .create = File::Create::New, .direct = true};
        EXPECT_EQ(errorOf(File::openWith(scratch.path("new"), fresh)), Error::NoDirectIo);
        EXPECT_THAT(listDirectory(scratch.directory()).value(), ElementsAre("file"));
    });
    EXPECT_EQ(contentsOf(path), "kept");
}

TEST_P(DiskFaults, ADirectDeviceIsNotEmptied) {
    run([&] { // the scripted disk takes it for a block device
        EXPECT_EQ(errorOf(File::openWith("/dev/null", {.mode = File::Mode::Truncate, .direct = true})),
                  std::error_code{});
    });
}

TEST_P(DiskFaults, AFailedSyncFailsThoseBesideItAndAllAfterIt) {
    Gate syncs;
    std::atomic<int> calls = 0;
    disk.before = [&](std::string_view) -> Result<void> {
        const bool isFirst = ++calls == 1;
        if (!isFirst) return {}; // as the kernel would
        syncs.pass();
        return failure(std::errc::io_error);
    };
    run([&] {
        const File file = scratch.fileWith("a");
        syncs.shut();
        Scope callers;
        for (int i = 0; i < 3; ++i) callers.spawn([&] { EXPECT_EQ(errorOf(file.syncData()), std::errc::io_error); });
        syncs.waitUntilSomeoneWaits();
        syncs.open();
        callers.join().value();
        EXPECT_EQ(errorOf(file.sync()), std::errc::io_error);
        EXPECT_EQ(errorOf(file.close()), std::errc::io_error);
    });
}

TEST_P(DiskFaults, SyncsThatWaitShareTheNextAndNeverOneThatHadBegun) {
    Gate syncs;
    std::atomic<int> calls = 0;
    disk.before = [&](std::string_view) {
        ++calls;
        syncs.pass();
        return Result<void>{};
    };
    run([&] {
        const File file = scratch.fileWith("a");
        syncs.shut();
        Scope callers;
        callers.spawn([&] { EXPECT_TRUE(file.syncData()); });
        syncs.waitUntilSomeoneWaits();
        for (int i = 0; i < 20; ++i) callers.spawn([&] { EXPECT_TRUE(file.syncData() && calls >= 2); });
        callers.spawn([&] { EXPECT_TRUE(file.sync() && calls >= 2); });
        settle();
        EXPECT_EQ(errorOf(file.sync(1ms)), std::errc::timed_out);
        syncs.open();
        callers.join().value();
        EXPECT_EQ(calls, 2);
    });
    EXPECT_THAT(disk.scopesOfSyncs, ElementsAre(detail::SyncScope::Data, detail::SyncScope::Everything));
}

TEST_P(DiskFaults, ASyncDoesNotWaitForAnotherCallersCpu) {
    Gate syncs;
    disk.before = [&](std::string_view) {
        syncs.pass();
        return Result<void>{};
    };
    run([&] {
        const File file = scratch.fileWith("a");
        syncs.shut();
        Fiber<Result<void>> first = spawn([&] { return file.sync(); });
        syncs.waitUntilSomeoneWaits();
        syncs.open();
        // This reactor, and so the first caller, does not run again until another has synced.
        std::jthread{[&] { inFiber([&] { EXPECT_TRUE(file.sync()); }); }}.join();
        EXPECT_TRUE(first.join());
    });
}

TEST_P(DiskFaults, ACloseReportsItsError) {
    disk.before = [](std::string_view) -> Result<void> { return failure(std::errc::no_space_on_device); };
    run([&] { EXPECT_EQ(errorOf(scratch.fileWith("a").close()), std::errc::no_space_on_device); });
}

TEST_P(DiskFaults, ReplacingSyncsTheFileThenRenamesThenSyncsTheDirectory) {
    const std::vector<std::string> steps{"sync", "close", "rename", "sync directory"};
    std::vector<std::string> seen;
    std::string failing;
    disk.before = [&](std::string_view step) -> Result<void> {
        seen.emplace_back(step);
        if (step == failing) return failure(std::errc::io_error);
        return {};
    };
    run([&] {
        EXPECT_TRUE(replaceFile(path, "old"));
        EXPECT_EQ(seen, steps);
        disk.fillAt(3);
        EXPECT_EQ(errorOf(replaceFile(path, "too long")), std::errc::no_space_on_device);
        for (const std::string& step : steps) {
            failing = step;
            EXPECT_EQ(errorOf(replaceFile(path, "new")), std::errc::io_error);
            EXPECT_EQ(contentsOf(path), step == "sync directory" ? "new" : "old");
            EXPECT_THAT(listDirectory(scratch.directory()).value(), ElementsAre("file"));
        }
    });
}

TEST_P(DiskFaults, ADeadlineOrACancelWithdrawsOnlyWhatHasNotStarted) {
    config.maxFileOperations = 1;
    run([&] {
        const File file = scratch.fileWith("abc");
        std::array<char, 3> buffer{};
        disk.transfers.shut();
        Fiber<Result<std::size_t>> started = startRead(file, buffer, 1ms);
        EXPECT_EQ(errorOf(file.writeAt(0, "xyz", 2ms)), std::errc::timed_out);

        Fiber<Result<std::size_t>> queued = startRead(file, buffer);
        EXPECT_EQ(statsNow().fileOperationsInFlight, 1U);
        EXPECT_EQ(statsNow().fileOperationsQueued, 1U);
        queued.cancel();
        EXPECT_EQ(codeOf([&] { return queued.join(); }), std::errc::operation_canceled);

        started.cancel();
        settle();
        EXPECT_TRUE(started.handle().alive());
        disk.transfers.open();
        EXPECT_EQ(started.join(), 3U);
        EXPECT_EQ(contentsOf(path), "abc");
    });
}

TEST_P(DiskFaults, ADeadlineFinishesAStartedRangeAndWithdrawsTheRest) {
    config.maxFileOperations = 1;
    run([&] {
        const File file = scratch.fileWith(std::string(mib, 'd'));
        std::string first(mib, '-');
        std::string second(1, '-');
        std::array<File::Range, 2> ranges{{{0, first}, {0, second}}};
        disk.transfers.shut();
        Fiber<Result<void>> reader = spawn([&] { return file.readMany(ranges, 1ms); });
        yield();
        sleepFor(2ms);
        settle();
        disk.transfers.open();
        EXPECT_EQ(errorOf(reader.join()), std::errc::timed_out);
        EXPECT_EQ(first.find('-'), std::string::npos);
        EXPECT_EQ(second, "-");
    });
}

TEST_P(DiskFaults, ADeadlineStopsALongDirectReadButNoWrite) {
    config.maxFileOperations = 1;
    const auto withSlowStart = [&](auto call) {
        disk.transfers.shut();
        auto caller = spawn(call);
        yield();
        sleepFor(2ms);
        settle();
        disk.transfers.open();
        return errorOf(caller.join());
    };
    run([&] {
        const File file = scratch.fileWith("", true);
        AlignedBuffer buffer = file.makeBuffer(3 * mib);
        EXPECT_FALSE(withSlowStart([&] { return file.writeAt(0, buffer, 1ms); }));
        EXPECT_EQ(file.size(), 3 * mib);
        EXPECT_EQ(withSlowStart([&] { return file.readAt(0, buffer, 1ms); }), std::errc::timed_out);
    });
}

TEST_P(DiskFaults, ACloseWaitsForWhatIsInFlight) {
    run([&] {
        const File file = scratch.fileWith("abc");
        std::array<char, 3> buffer{};
        disk.transfers.shut();
        Fiber<Result<std::size_t>> reader = startRead(file, buffer);
        EXPECT_EQ(errorOf(file.close(1ms)), std::errc::timed_out);
        EXPECT_EQ(errorOf(file.size()), Error::Closed);

        Fiber<Result<void>> closer = spawn([&] { return file.close(); });
        settle();
        EXPECT_TRUE(closer.handle().alive());
        disk.transfers.open();
        EXPECT_EQ(reader.join(), 3U);
        EXPECT_TRUE(closer.join());
    });
}

TEST_P(DiskFaults, AFileThatIsDestroyedStaysOpenForWhatIsInFlight) {
    run([&] {
        auto file = std::make_unique<File>(scratch.fileWith("abc"));
        const int fd = file->fd();
        std::array<char, 3> buffer{};
        disk.transfers.shut();
        Fiber<Result<std::size_t>> reader = startRead(*file, buffer);
        file.reset();
        disk.transfers.open();
        EXPECT_EQ(reader.join(), 3U);
        EXPECT_EQ(fcntl(fd, F_GETFD), -1);
    });
}

TEST(IdleDisk, GetsItsFirstReadsBeforeTheRestAreBuilt) {
    const Scratch scratch;
    ScriptedDisk disk;
    inFiber([&] {
        std::string bytes(32, '-');
        std::vector<File::Range> ranges;
        for (char& byte : bytes) ranges.push_back({0, {&byte, 1}});
        EXPECT_TRUE(scratch.fileWith("a").readMany(ranges));
        EXPECT_EQ(disk.lastRing->sizesOfSubmits.front(), 2U);
    });
}

TEST_P(DiskFaults, AShardThatWaitsForTheDiskSleepsWithoutWaking) {
    run([&] {
        const File file = scratch.fileWith("abc");
        std::array<char, 3> buffer{};
        disk.transfers.shut();
        Fiber<Result<std::size_t>> reader = startRead(file, buffer);
        disk.transfers.waitUntilSomeoneWaits();

        const ReactorStats before = statsNow();
        sleepFor(50ms);
        const ReactorStats window = statsNow() - before;
        EXPECT_LE(window.numSleeps, 3U);
        EXPECT_LE(std::ranges::max(window.loopLatency.counts), 3U) << "turns that found work";
        disk.transfers.open();
        EXPECT_EQ(reader.join(), 3U);
    });
}

} // namespace
} // namespace pinwheel::test
