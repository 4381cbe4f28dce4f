// What a simulated disk keeps, loses and refuses.

#include "simulated.hpp"

#include <pinwheel/core/file_system.hpp>

#include <set>

namespace pinwheel::test {
namespace {

using testing::UnorderedElementsAre;

constexpr std::size_t sector = 512;

/// What `inspect` gives after `prepare` and a loss of power, over many seeds.
std::set<std::string> outcomesOfCrash(const Body& prepare, const std::function<std::string()>& inspect) {
    std::set<std::string> outcomes;
    expectAllPass(150, [&](Simulation& sim) {
        bool isPrepared = false;
        const SimulatedHost host = reactorHost(sim, "db", [&] {
            if (isPrepared) {
                outcomes.insert(inspect());
            } else {
                prepare(sim);
            }
        });
        host.join().value();
        isPrepared = true;
        sim.setFaults({});
        host.crash();
        host.restart();
        host.join().value();
    });
    return outcomes;
}

/// A letter for each sector, which must be all that letter. A zero is shown as '0'.
std::string sectorsOf(const std::string& path, bool direct = false) {
    const File file = File::openWith(path, {.direct = direct}).value();
    AlignedBuffer buffer = file.makeBuffer(8 * sector);
    const std::size_t size = file.readAt(0, buffer).value();
    std::string letters;
    for (std::size_t start = 0; start < size; start += sector) {
        EXPECT_EQ(buffer.view().substr(start, sector), std::string(sector, buffer[start]));
        letters += buffer[start] != '\0' ? buffer[start] : '0';
    }
    return letters;
}

File durableFileWith(std::size_t sectors) {
    replaceFile("/tmp/file", std::string(sectors * sector, 'o')).value();
    return File::open("/tmp/file", File::Mode::ReadWrite).value();
}

std::string sectorsOfFile() { return sectorsOf("/tmp/file"); }

std::string namesInTmp() {
    std::string text;
    const std::vector<std::string> names = listDirectory("/tmp").value();
    for (const std::string& name : names) text += name + ' ';
    return text;
}

TEST(LossOfPower, LeavesEachUnsyncedSectorOldOrNewInAnyOrder) {
    const auto overwrite = [](Simulation&) {
        durableFileWith(3).writeAt(sector, std::string(2 * sector, 'n')).value();
    };
    EXPECT_THAT(outcomesOfCrash(overwrite, sectorsOfFile), UnorderedElementsAre("ooo", "ono", "oon", "onn"));
}

TEST(LossOfPower, MayLeaveASectorAsItWasBetweenTwoWrites) {
    const auto overwriteTwice = [](Simulation&) {
        const File file = durableFileWith(1);
        EXPECT_TRUE(file.writeAt(0, std::string(sector, 'a')) && file.writeAt(0, std::string(sector, 'b')));
    };
    EXPECT_THAT(outcomesOfCrash(overwriteTwice, sectorsOfFile), UnorderedElementsAre("o", "a", "b"));
}

TEST(LossOfPower, KeepsAnUnsyncedSizeWithOrWithoutItsData) {
    const auto append = [](Simulation&) {
        const File file = durableFileWith(1);
        EXPECT_TRUE(file.writeAt(sector, std::string(sector, 'a')) &&
                    file.writeAt(2 * sector, std::string(sector, 'b')));
    };
    EXPECT_THAT(outcomesOfCrash(append, sectorsOfFile),
                UnorderedElementsAre("o", "oa", "o0", "oab", "o0b", "oa0", "o00"));
    const auto cut = [](Simulation&) { durableFileWith(2).truncate(sector).value(); };
    EXPECT_THAT(outcomesOfCrash(cut, sectorsOfFile), UnorderedElementsAre("o", "oo", "o0"));
}

TEST(LossOfPower, KeepsAllThatWasSynced) {
    const auto cutAndRegrow = [](Simulation&) {
        const File file = durableFileWith(3);
        EXPECT_TRUE(file.truncate(sector) && file.writeAt(2 * sector, std::string(sector, 'n')) && file.syncData());
    };
    EXPECT_THAT(outcomesOfCrash(cutAndRegrow, sectorsOfFile), ElementsAre("o0n"));
}

TEST(LossOfPower, KeepsANameOnlyForCertainIfItsDirectoryWasSynced) {
    const auto createTwo = [](Simulation&) {
        for (const char* path : {"/tmp/a", "/tmp/b"}) File::open(path, File::Mode::ReadWrite)->sync().value();
    };
    EXPECT_THAT(outcomesOfCrash(createTwo, namesInTmp), UnorderedElementsAre("", "a ", "b ", "a b "));
    const auto rename = [](Simulation&) { EXPECT_TRUE(replaceFile("/tmp/a", "x") && renameFile("/tmp/a", "/tmp/b")); };
    EXPECT_THAT(outcomesOfCrash(rename, namesInTmp), UnorderedElementsAre("a ", "b "));
    const auto remove = [](Simulation&) { EXPECT_TRUE(replaceFile("/tmp/a", "x") && removeFile("/tmp/a")); };
    EXPECT_THAT(outcomesOfCrash(remove, namesInTmp), UnorderedElementsAre("", "a "));
}

TEST(LossOfPower, LeavesADirectoryThatWasBeingMovedWithOneNameAtMost) {
    const auto moveAbout = [](Simulation&) {
        EXPECT_TRUE(makeDirectory("/tmp/a") && makeDirectory("/tmp/a/b") && syncDirectory("/tmp/a"));
        EXPECT_TRUE(syncDirectory("/tmp") && renameFile("/tmp/a/b", "/tmp/b") && renameFile("/tmp/a", "/tmp/b/a"));
    };
    const auto inspect = [] {
        EXPECT_FALSE(statFile("/tmp/a/b") && statFile("/tmp/b"));
        EXPECT_FALSE(statFile("/tmp/b/a") && statFile("/tmp/a"));
        return namesInTmp();
    };
    EXPECT_GE(outcomesOfCrash(moveAbout, inspect).size(), 3U);
}

TEST(DiskErrors, InASyncLoseDataThatTheCacheStillShowsAndTheNextSyncDoesNotSave) {
    std::string onDisk;
    const auto failOneSync = [&](Simulation& sim) {
        const File file = durableFileWith(2);
        const File bystander = File::open("/tmp/file").value();
        file.writeAt(0, std::string(2 * sector, 'n')).value();
        sim.setFaults({.diskErrors = 1});
        EXPECT_EQ(errorOf(file.sync()), std::errc::io_error);
        sim.setFaults({});
        EXPECT_EQ(errorOf(bystander.sync()), std::errc::io_error);
        EXPECT_TRUE(File::open("/tmp/file")->sync());
        EXPECT_EQ(sectorsOfFile(), "nn");
        onDisk = sectorsOf("/tmp/file", true);
    };
    const auto inspect = [&] {
        EXPECT_EQ(sectorsOfFile(), onDisk);
        return onDisk;
    };
    EXPECT_THAT(outcomesOfCrash(failOneSync, inspect), UnorderedElementsAre("oo", "on", "no", "nn"));
}

TEST(DiskErrors, ComeFromEachCallThatGoesToTheDisk) {
    expectAllPass(10, [](Simulation& sim) {
        inFiber([&] {
            const File file = File::openWith("/tmp/file", {.mode = File::Mode::ReadWrite, .direct = true}).value();
            AlignedBuffer page = file.makeBuffer(4096);
            sim.setFaults({.diskErrors = 1});
            for (const std::error_code error :
                 {errorOf(file.writeAt(0, page)), errorOf(file.readAt(0, page)), errorOf(file.truncate(1)),
                  errorOf(File::open("/tmp/file")), errorOf(renameFile("/tmp/file", "/tmp/b")),
                  errorOf(syncDirectory("/tmp"))}) {
                EXPECT_EQ(error, std::errc::io_error);
            }
        });
    });
}

TEST(FullDisk, TakesWhatFitsAndHasRoomAgainOnceAFileIsRemovedAndClosed) {
    const auto body = [](Simulation&) {
        inFiber([] {
            const File first = File::open("/tmp/first", File::Mode::ReadWrite).value();
            const File second = File::open("/tmp/second", File::Mode::ReadWrite).value();
            EXPECT_TRUE(first.allocate(6000));
            EXPECT_EQ(errorOf(second.writeAt(0, std::string(5000, 'x'))), std::errc::no_space_on_device);
            EXPECT_EQ(second.size(), 4000U);
            EXPECT_TRUE(first.writeAt(0, std::string(6000, 'x')) && removeFile("/tmp/first"));
            EXPECT_EQ(errorOf(second.allocate(4001)), std::errc::no_space_on_device);
            EXPECT_TRUE(first.close() && second.writeAt(0, std::string(10'000, 'x')));
        });
    };
    expectAllPass(10, body, {.faults = {.diskSize = 10'000}});
}

} // namespace
} // namespace pinwheel::test
