#include "scripted_disk.hpp"

#include <io/files/queue/disk_users.hpp>

namespace pinwheel::test {
namespace {

using FileStreams = InEachSetting;
INSTANTIATE_TEST_SUITE_P(, FileStreams, everySetting);

using StreamFaults = OnScriptedDisk;
INSTANTIATE_TEST_SUITE_P(, StreamFaults, bothBackends);

constexpr FileStreamOptions smallBlocks{.blockSize = pageSize, .blocks = 3};

std::string readToEnd(FileReader& in) {
    std::string all;
    std::string buffer(1000, '\0');
    for (;;) {
        const std::size_t before = all.size();
        all.append(buffer, 0, in.read(buffer).value());
        all += in.next().value();
        if (all.size() == before) return all;
    }
}

void expectRoundTrip(const Scratch& scratch, bool direct, std::size_t size, const FileStreamOptions& options) {
    SCOPED_TRACE(testing::Message() << "direct " << direct << ", size " << size << ", blocks " << options.blocks);
    const std::string bytes = noise(size);
    FileWriter out{scratch.fileWith(std::string(size + 10'000, 'o'), direct), options};
    for (std::size_t step = 0; out.position() < size; step = 3 * step + 1) {
        ASSERT_TRUE(out.write(std::string_view{bytes}.substr(out.position(), step)));
    }
    FileReader in{out.finish().value(), options};
    EXPECT_TRUE(contentsOf(scratch.path()) == bytes);
    EXPECT_TRUE(readToEnd(in) == bytes);
    EXPECT_EQ(in.position(), size);
}

TEST_P(FileStreams, CarryAnyLengthInAnyPiecesAndSetTheExactLength) {
    run([&] {
        for (const bool direct : {false, true}) {
            for (const std::size_t size : {0U, 1U, 4095U, 4096U, 4097U, 12'288U, 50'000U}) {
                expectRoundTrip(scratch, direct, size, smallBlocks);
            }
            expectRoundTrip(scratch, direct, 9000, {.blockSize = 1000, .blocks = 1});
            expectRoundTrip(scratch, direct, 5 * mib + 1, {});
        }
    });
}

TEST_P(FileStreams, StartAtAnOffset) {
    const std::string bytes = noise(3 * pageSize + 10);
    run([&] {
        for (const std::size_t offset : {1UL, pageSize + 7, bytes.size(), bytes.size() + 1, mib}) {
            FileReader in{scratch.fileWith(bytes, true), {.offset = offset, .blockSize = pageSize}};
            EXPECT_TRUE(readToEnd(in) == bytes.substr(std::min(offset, bytes.size()))) << offset;
        }
        FileWriter out{scratch.fileWith("abcdef"), {.offset = 3}};
        EXPECT_TRUE(out.write("X") && out.finish());
        EXPECT_EQ(contentsOf(path), "abcX");
        EXPECT_EQ(errorOf(out.write("more")), Error::Closed);
        EXPECT_EQ(errorOf(out.finish()), Error::Closed);
    });
}

TEST_P(FileStreams, AppendToADirectFileOfAnyLength) {
    const std::string old = noise(pageSize + 7);
    run([&] {
        for (const std::size_t offset : {old.size(), old.size() - 3, old.size() + 9, 3 * pageSize + 1}) {
            for (const std::string& more : {std::string{}, noise(2 * pageSize, 2)}) {
                FileWriter out{scratch.fileWith(old, true), {.offset = offset, .blockSize = pageSize}};
                ASSERT_TRUE(out.flush() && out.write(more) && out.finish());
                std::string expected = old;
                expected.resize(offset);
                EXPECT_TRUE(contentsOf(path) == expected + more) << offset;
            }
        }
    });
}

TEST_P(FileStreams, GiveAnErrorWhileThereIsNoFiberAndNeedOnlyOne) {
    const std::string bytes = noise(5 * pageSize);
    config.maxFibers = 2;
    run([&] {
        FileReader in{scratch.fileWith(bytes), smallBlocks};
        FileWriter out{File::open(scratch.path("copy"), File::Mode::Truncate).value(), smallBlocks};
        {
            const Fiber<void> last = spawn(waitForEver);
            EXPECT_EQ(errorOf(in.next()), Error::TooManyFibers);
            EXPECT_EQ(errorOf(out.write(bytes)), Error::TooManyFibers);
        }
        EXPECT_TRUE(readToEnd(in) == bytes);
        EXPECT_TRUE(out.write("x") && out.finish());
        EXPECT_TRUE(contentsOf(scratch.path("copy")) == bytes.substr(0, pageSize) + 'x');
    });
}

TEST_P(FileStreams, ReadExactlyOrSayThatTheFileEnded) {
    run([&] {
        FileReader in{scratch.fileWith("abcde"), {.blockSize = 2}};
        std::string buffer(3, '-');
        EXPECT_EQ(in.read({}), 0U);
        EXPECT_TRUE(in.readExactly(buffer));
        EXPECT_EQ(buffer, "abc");
        EXPECT_EQ(errorOf(in.readExactly(buffer)), Error::EndOfStream);
        EXPECT_EQ(in.position(), 5U);
    });
}

TEST_P(FileStreams, KeepWhatWasFlushedAndDiscardTheRestIfUnfinished) {
    const std::string bytes = noise(3 * pageSize);
    for (const bool direct : {false, true}) {
        run([&] {
            FileWriter out{scratch.fileWith("", direct), smallBlocks};
            for (const std::size_t end : {10UL, 600UL, 600UL, pageSize, 2 * pageSize + 5}) {
                ASSERT_TRUE(out.write(bytes.substr(out.position(), end - out.position())) && out.flush());
                const std::size_t padding = out.file().makeBuffer(end).size() - end;
                EXPECT_TRUE(contentsOf(path) == bytes.substr(0, end) + std::string(padding, '\0')) << end;
            }
            EXPECT_TRUE(out.write("discarded"));
        });
        EXPECT_FALSE(contentsOf(path).contains("discarded"));
    }
}

TEST_P(FileStreams, CanBeFinishedByCleanUpDuringAStop) {
    const std::string bytes = noise(10 * pageSize + 1);
    config.maxFileOperations = 1;
    run([&] {
        FileWriter out{scratch.fileWith("", true), smallBlocks};
        ASSERT_TRUE(out.write(bytes));
        shutdown();
        const CancelShield shield;
        EXPECT_TRUE(out.finish());
    });
    EXPECT_TRUE(contentsOf(path) == bytes);
}

TEST_P(FileStreams, FinishOnADeviceThatHasNeitherALengthNorASync) {
    run([&] {
        FileWriter out{File::open("/dev/null", File::Mode::ReadWrite).value(), smallBlocks};
        EXPECT_TRUE(out.write(noise(5 * pageSize + 1)));
        EXPECT_EQ(errorOf(out.finish()), std::error_code{});
    });
}

TEST_P(FileStreams, RefuseBadOptionsByName) {
    run([&] {
        const auto reader = [&](FileStreamOptions options) { return FileReader{scratch.fileWith(""), options}; };
        EXPECT_THAT(messageOf([&] { return reader({.blockSize = 0}); }), HasSubstr("blockSize is 0"));
        EXPECT_THAT(messageOf([&] { return reader({.blocks = 257}); }), HasSubstr("blocks is 257"));
        const auto writerThatWouldWrap = [&] { return FileWriter{scratch.fileWith(""), {.offset = UINT64_MAX}}; };
        EXPECT_THAT(messageOf(writerThatWouldWrap), HasSubstr("offset is 18446744073709551615"));
    });
}

/// Gives the line of flags that /proc has for the mapping with this address.
std::string flagsOfMapping(const void* address) {
    std::ifstream mappings{"/proc/self/smaps"};
    bool hasFound = false;
    for (std::string line; std::getline(mappings, line);) {
        if (hasFound && line.starts_with("VmFlags:")) return line;
        const bool startsMapping = line.find('-') < line.find(' ');
        if (!startsMapping) continue;
        const std::uintptr_t end = std::stoull(line.substr(line.find('-') + 1), nullptr, 16);
        hasFound = reinterpret_cast<std::uintptr_t>(address) < end;
    }
    return {};
}

TEST_P(FileStreams, TakeHugePagesOnlyForLargeDirectBlocks) {
    if (emulated() || !std::filesystem::exists("/sys/kernel/mm/transparent_hugepage")) GTEST_SKIP() << "no huge pages";
    const auto flagsOfReader = [&](bool direct, const FileStreamOptions& options) {
        FileReader in{scratch.fileWith("a", direct), options};
        return flagsOfMapping(in.next().value().data());
    };
    run([&] {
        EXPECT_THAT(flagsOfReader(true, {}), HasSubstr(" hg"));
        EXPECT_THAT(flagsOfReader(true, smallBlocks), HasSubstr(" nh"));
        EXPECT_THAT(flagsOfReader(false, {}), HasSubstr(" nh"));
    });
}

TEST_P(StreamFaults, AWriteThatFailedBehindIsReportedByEveryLaterCall) {
    disk.fillAt(pageSize);
    run([&] {
        FileWriter out{scratch.fileWith(""), smallBlocks};
        EXPECT_TRUE(out.write(noise(2 * pageSize + 1)));
        EXPECT_EQ(errorOf(out.finish()), std::errc::no_space_on_device);
        EXPECT_EQ(errorOf(out.write("x")), std::errc::no_space_on_device);
        EXPECT_EQ(errorOf(out.finish()), std::errc::no_space_on_device);
    });
}

TEST_P(StreamFaults, SectorsMayBeLargerThanPages) {
    disk.directAlignment = 512 * kib;
    run([&] { expectRoundTrip(scratch, true, 600 * kib, smallBlocks); });
}

TEST_P(StreamFaults, FinishSyncsAndReportsItsError) {
    disk.before = [](std::string_view) -> Result<void> { return failure(std::errc::io_error); };
    run([&] { EXPECT_EQ(errorOf(FileWriter{scratch.fileWith("")}.finish()), std::errc::io_error); });
}

TEST_P(StreamFaults, AReadThatFailedAheadIsReportedInItsPlaceAndForGood) {
    disk.beforeTransfer = [](detail::IoCommand& command) -> Result<void> {
        if (command.offset == 2 * pageSize) return failure(std::errc::io_error);
        return {};
    };
    run([&] {
        FileReader in{scratch.fileWith(noise(9 * pageSize)), smallBlocks};
        EXPECT_TRUE(in.next() && in.next());
        EXPECT_EQ(errorOf(in.next()), std::errc::io_error);
        EXPECT_EQ(errorOf(in.next()), std::errc::io_error);
        EXPECT_EQ(in.position(), 2 * pageSize);
    });
}

TEST_P(StreamFaults, ASlowDiskHoldsOnlyTheBlocksAskedForAndATimeoutLosesNothing) {
    const std::string bytes = noise(9 * pageSize);
    run([&] {
        FileWriter out{scratch.fileWith(""), smallBlocks};
        disk.transfers.shut();
        EXPECT_EQ(errorOf(out.write(bytes, 1ms)), std::errc::timed_out);
        EXPECT_EQ(out.position(), 3 * pageSize);
        disk.transfers.open();
        EXPECT_TRUE(out.write(bytes.substr(out.position())));

        FileReader in{out.finish().value(), smallBlocks};
        const std::string first{in.next().value()};
        disk.transfers.shut();
        EXPECT_EQ(errorOf(in.next(1ms)), std::errc::timed_out);
        settle();
        EXPECT_EQ(statsNow().fileOperationsInFlight + statsNow().fileOperationsQueued, 3U);
        disk.transfers.open();
        EXPECT_TRUE(first + readToEnd(in) == bytes);
    });
}

TEST(FileStream, ABlockThatCameBeforeTheDeadlineBehindOthersIsNoTimeout) {
    constexpr std::size_t others = 20;
    // Until then, the groups of earlier tests would limit how many can be in flight.
    std::this_thread::sleep_for(detail::DiskUsers::memory);
    const Scratch scratch;
    ScriptedDisk disk;
    const auto waitForInFlight = [](std::size_t count) {
        while (statsNow().fileOperationsInFlight < count) yield();
        settle();
    };
    ManualClock clock;
    const auto body = [&] {
        FileReader in{scratch.fileWith("a"), {.blockSize = 1}};
        disk.transfers.shut();
        std::array<std::array<char, 1>, others> buffers{};
        Scope readers;
        for (std::array<char, 1>& buffer : buffers) readers.spawn([&] { EXPECT_TRUE(in.file().readAt(0, buffer)); });
        waitForInFlight(others);
        Fiber<Result<std::string_view>> next = spawn([&] { return in.next(1s); });
        waitForInFlight(others + 1);

        disk.transfers.open();
        while (disk.lastRing->completions() < others + 1) std::this_thread::yield(); // the reactor is held up meanwhile
        clock.advance(2s);
        EXPECT_EQ(errorOf(next.join()), std::error_code{});
    };
    inFiber(body, {.clock = &clock});
}

TEST(FileStreamDeathTest, TwoFibersInCallsAtOnceStopTheProgram) {
    const auto readTwice = [] {
        FileReader in{File::open("/dev/zero").value()};
        const Fiber<bool> other = spawn([&] { return in.next().has_value(); });
        (void)in.next();
    };
    EXPECT_DEATH(inFiber(readTwice), "FileReader::next was called while another fiber is in a call");
}

} // namespace
} // namespace pinwheel::test
