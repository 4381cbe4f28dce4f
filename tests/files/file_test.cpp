// What each call does, on real files.

#include "fixture.hpp"

#include <sys/stat.h>

namespace pinwheel::test {
namespace {

using Files = InEachSetting;
INSTANTIATE_TEST_SUITE_P(, Files, everySetting);

TEST_P(Files, ReadAndWriteAtOffsets) {
    run([&] {
        EXPECT_EQ(errorOf(File::open(path)), std::errc::no_such_file_or_directory);
        const File file = File::open(path, File::Mode::Truncate).value();
        EXPECT_TRUE(file.writeAt(2, "hello") && file.writeAt(0, "ab") && file.sync() && file.syncData());
        const File reader = File::open(path).value();
        std::array<char, 16> buffer{};
        EXPECT_EQ(reader.readAt(1, buffer), 6U);
        EXPECT_STREQ(buffer.data(), "bhello");
        EXPECT_EQ(reader.readAt(7, buffer), 0U);
        EXPECT_EQ(reader.readAt(1, {}), 0U);
        EXPECT_EQ(reader.size(), 7U);
        EXPECT_EQ(errorOf(reader.writeAt(0, "x")), std::errc::bad_file_descriptor);
    });
}

TEST_P(Files, AreMadeOnlyAsTheOptionsSay) {
    using enum File::Create;
    const auto openAs = [&](File::Mode mode, File::Create create) {
        return errorOf(File::openWith(path, {.mode = mode, .create = create, .permissions = 0600}));
    };
    run([&] {
        EXPECT_EQ(openAs(File::Mode::ReadWrite, Never), std::errc::no_such_file_or_directory);
        EXPECT_EQ(openAs(File::Mode::Truncate, Never), std::errc::no_such_file_or_directory);
        EXPECT_EQ(errorOf(File::openWith(path, {.create = New, .permissions = 010000})), std::errc::invalid_argument);
        EXPECT_FALSE(openAs(File::Mode::Read, New));
        EXPECT_EQ(statFile(path)->permissions, 0600U);

        std::ofstream{path} << "kept";
        EXPECT_EQ(openAs(File::Mode::Truncate, New), std::errc::file_exists);
        EXPECT_FALSE(openAs(File::Mode::ReadWrite, IfMissing));
        EXPECT_EQ(contentsOf(path), "kept");
        EXPECT_TRUE(File::openWith(path, {.mode = File::Mode::Truncate, .direct = true}));
        EXPECT_EQ(contentsOf(path), "");
    });
}

TEST_P(Files, TakeAnyLengthWhetherCachedOrNot) {
    const std::string bytes = noise(9 * mib + 123);
    run([&] {
        const File file = scratch.fileWith("");
        ASSERT_TRUE(file.writeAt(0, bytes) && file.sync());
        for (const std::size_t stillCached : {bytes.size(), 4 * mib, 0UL}) {
            posix_fadvise(file.fd(), static_cast<off_t>(stillCached), 0, POSIX_FADV_DONTNEED);
            std::string buffer(12 * mib, '\0');
            ASSERT_EQ(file.readAt(5, buffer), bytes.size() - 5);
            EXPECT_TRUE(buffer.starts_with(bytes.substr(5)));
        }
    });
}

TEST_P(Files, ThatAreDirectTakeAlignedCallsAndMayEndAnywhere) {
    const std::string bytes = noise(6 * mib);
    run([&] {
        const File file = scratch.fileWith("", true);
        EXPECT_NE(fcntl(file.fd(), F_GETFL) & O_DIRECT, 0);
        EXPECT_EQ(file.makeBuffer(1).view(), std::string(file.alignment(), '\0'));
        ASSERT_TRUE(file.writeAt(0, alignedCopy(bytes)));
        const std::size_t length = 5 * mib + 7;
        ASSERT_TRUE(file.truncate(length));

        AlignedBuffer buffer = file.makeBuffer(8 * mib);
        EXPECT_EQ(file.readAt(0, buffer), length);
        EXPECT_TRUE(buffer.view().starts_with(bytes.substr(0, length)));
        EXPECT_EQ(file.readAt(6 * mib, buffer), 0U);
    });
}

TEST_P(Files, ThatAreDirectRefuseMisalignedCallsByNameAndWriteNothing) {
    const std::string bytes = noise(2 * pageSize);
    run([&] {
        const File file = scratch.fileWith(bytes, true);
        AlignedBuffer buffer = file.makeBuffer(2 * pageSize);
        std::array<File::Range, 3> ranges{{{1, buffer.span().first(pageSize)},
                                           {0, buffer.span().first(pageSize + 1)},
                                           {0, buffer.span().subspan(1, pageSize)}}};
        for (const File::Range& range : ranges) {
            EXPECT_EQ(errorOf(file.readAt(range.offset, range.buffer)), Error::Misaligned);
            EXPECT_EQ(errorOf(file.writeAt(range.offset, {range.buffer.data(), range.buffer.size()})),
                      Error::Misaligned);
        }
        const std::error_code error = errorOf(file.readMany(ranges));
        EXPECT_EQ(error, std::errc::invalid_argument);
        EXPECT_THAT(error.message(), HasSubstr("File::alignment"));
        EXPECT_TRUE(contentsOf(path) == bytes);
    });
}

TEST_P(Files, ReadManyRangesWithOneWait) {
    constexpr std::size_t pages = 500;
    const std::string bytes = noise(pages * pageSize - 10);
    config.maxFileOperations = 16;
    for (const bool direct : {false, true}) {
        run([&] {
            const File file = scratch.fileWith(bytes, direct);
            ASSERT_TRUE(file.sync());
            posix_fadvise(file.fd(), 0, 0, POSIX_FADV_DONTNEED);
            AlignedBuffer memory = file.makeBuffer((pages + 2) * pageSize);
            std::vector<File::Range> ranges{{0, {}, 99}};
            for (std::size_t place = 0; place < pages + 2; ++place) {
                const std::size_t page = place * 7 % (pages + 2);
                ranges.push_back({page * pageSize, memory.span().subspan(place * pageSize, pageSize), 99});
            }

            const ReactorStats before = statsNow();
            ASSERT_TRUE(file.readMany(ranges));
            EXPECT_LE((statsNow() - before).fileLatency.count(), 1U);
            for (const auto& [offset, buffer, count] : ranges) {
                const std::string expected = bytes.substr(std::min<std::size_t>(offset, bytes.size()), buffer.size());
                ASSERT_TRUE(std::string_view(buffer.data(), count) == expected) << offset;
            }
            EXPECT_TRUE(file.readMany({}));
        });
    }
}

TEST_P(Files, RefuseOffsetsThatTheKernelWouldMisread) {
    run([&] {
        const File file = scratch.fileWith("abc");
        std::array<char, 2> buffer{};
        for (const std::uint64_t offset : {UINT64_MAX, std::uint64_t{INT64_MAX}}) {
            EXPECT_EQ(errorOf(file.readAt(offset, buffer)), std::errc::invalid_argument);
            EXPECT_EQ(errorOf(file.writeAt(offset, "xy")), std::errc::invalid_argument);
        }
        EXPECT_FALSE(file.truncate(UINT64_MAX));
        EXPECT_FALSE(file.allocate(UINT64_MAX));
        EXPECT_EQ(contentsOf(path), "abc");
    });
}

TEST_P(Files, GrowWithZerosAndOnlyTruncateShrinksThem) {
    run([&] {
        const File file = scratch.fileWith("abcdef");
        EXPECT_TRUE(file.truncate(2) && file.truncate(3) && file.allocate(5) && file.allocate(1) && file.allocate(0));
        EXPECT_EQ(contentsOf(path), std::string("ab\0\0\0", 5));

        EXPECT_TRUE(file.allocate(mib));
        EXPECT_EQ(file.size(), mib);
        struct stat status{};
        fstat(file.fd(), &status);
        EXPECT_GE(status.st_blocks * 512, mib);
    });
}

TEST_P(Files, HaveOneLockWhichEndsWithItsFileEvenIfADuplicateLives) {
    run([&] {
        std::optional<File> first = scratch.fileWith("");
        const File second = File::open(path).value();
        EXPECT_TRUE(first->tryLock() && first->tryLock());
        EXPECT_EQ(errorOf(second.tryLock()), Error::FileLocked);
        EXPECT_EQ(errorOf(second.tryLock()), std::errc::operation_would_block);

        const std::array duplicates{detail::Descriptor{dup(first->fd())}, detail::Descriptor{dup(second.fd())}};
        first.reset();
        EXPECT_TRUE(second.tryLock() && second.close());
        EXPECT_TRUE(File::open(path)->tryLock());
    });
}

TEST_P(Files, RefuseCallsOnceClosedOrMovedFrom) {
    run([&] {
        File file = scratch.fileWith("abc");
        const File moved = std::move(file);
        // NOLINTNEXTLINE(bugprone-use-after-move): that is what is tested
        EXPECT_EQ(errorOf(file.size()), std::errc::bad_file_descriptor);

        const int fd = moved.fd();
        EXPECT_TRUE(moved.close());
        EXPECT_EQ(fcntl(fd, F_GETFD), -1);
        EXPECT_EQ(moved.fd(), -1);
        std::array<char, 1> buffer{};
        EXPECT_EQ(errorOf(moved.readAt(0, buffer)), Error::Closed);
        EXPECT_EQ(errorOf(moved.writeAt(0, "x")), Error::Closed);
        EXPECT_EQ(errorOf(moved.close()), Error::Closed);
    });
}

TEST_P(Files, ThatAreSpecialAnswerAsTheSystemCallsDo) {
    run([&] {
        std::string buffer(mib, '\0');
        EXPECT_GT(File::open("/proc/self/status")->readAt(0, buffer).value(), 100U);
        EXPECT_EQ(File::open("/dev/zero")->readAt(0, buffer), mib);
        EXPECT_EQ(errorOf(File::open(scratch.directory())->readAt(0, buffer)), std::errc::is_a_directory);
        EXPECT_EQ(errorOf(File::open("/dev/full", File::Mode::ReadWrite)->writeAt(0, "x")),
                  std::errc::no_space_on_device);

        ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
        const File fifo = File::open(path, File::Mode::ReadWrite).value();
        EXPECT_EQ(errorOf(fifo.readAt(0, buffer)), std::errc::invalid_seek);
        EXPECT_EQ(errorOf(fifo.sync()), std::errc::invalid_argument);
        EXPECT_TRUE(fifo.close());

        const std::error_code error = errorOf(File::openWith("/proc/self/status", {.direct = true}));
        EXPECT_EQ(error, Error::NoDirectIo);
        EXPECT_THAT(error.message(), HasSubstr("no direct I/O"));
    });
}

TEST_P(Files, AreCountedInTheStats) {
    run([&] {
        const File file = scratch.fileWith("", true);
        AlignedBuffer buffer = file.makeBuffer(2 * pageSize);
        const ReactorStats before = statsNow();
        EXPECT_TRUE(file.writeAt(0, buffer.view().substr(pageSize)) && file.syncData() && file.readAt(0, buffer));

        const ReactorStats window = statsNow() - before;
        EXPECT_EQ(window.numFileOperations, 3U);
        EXPECT_EQ(window.fileBytesWritten, pageSize);
        EXPECT_EQ(window.fileBytesRead, pageSize);
        EXPECT_EQ(window.numCachedFileReads, isInMemory() ? 1U : 0U);
        EXPECT_EQ(window.fileLatency.count(), 3 - window.numCachedFileReads);
        EXPECT_GT(window.fileLatency.sumNanoseconds, 0U);
        EXPECT_EQ(window.fileOperationsInFlight + window.fileOperationsQueued, 0U);
        EXPECT_EQ((window + window).fileLatency.count(), 2 * window.fileLatency.count());
    });
}

// ---- Paths

TEST_P(Files, AreMadeListedRenamedAndRemoved) {
    run([&] {
        const std::string folder = scratch.path("folder");
        EXPECT_TRUE(makeDirectory(folder));
        EXPECT_EQ(errorOf(makeDirectory(folder)), std::errc::file_exists);
        EXPECT_THAT(listDirectory(folder).value(), testing::IsEmpty());
        for (const char* name : {"b", "\xff", ".hidden", "a", "B"}) std::ofstream{folder + '/' + name} << name;
        EXPECT_THAT(listDirectory(folder).value(), ElementsAre(".hidden", "B", "a", "b", "\xff"));

        EXPECT_TRUE(renameFile(folder + "/.hidden", folder + "/a") && syncDirectory(folder));
        const FileStatus status = statFile(folder + "/a").value();
        EXPECT_EQ(status.size, 7U);
        EXPECT_TRUE(status.isRegular && !status.isDirectory && statFile(folder)->isDirectory);
        EXPECT_LT(abs(std::chrono::system_clock::now() - status.modified), 1h);

        EXPECT_EQ(errorOf(listDirectory(folder + "/a")), std::errc::not_a_directory);
        EXPECT_EQ(errorOf(syncDirectory(folder + "/a")), std::errc::not_a_directory);
        EXPECT_EQ(errorOf(removeFile(folder)), std::errc::directory_not_empty);
        const std::vector<std::string> names = listDirectory(folder).value();
        for (const std::string& name : names) EXPECT_TRUE(removeFile(std::filesystem::path{folder} / name));
        EXPECT_TRUE(removeFile(folder));
        EXPECT_EQ(errorOf(statFile(folder)), std::errc::no_such_file_or_directory);
        EXPECT_EQ(errorOf(removeFile(folder)), std::errc::no_such_file_or_directory);
    });
}

TEST_P(Files, WithANulInThePathAreRefusedByNameAndNotTouched) {
    std::ofstream{path} << "kept";
    const std::string bad = path + '\0' + "more";
    run([&] {
        for (const std::error_code error :
             {errorOf(File::open(bad, File::Mode::Truncate)), errorOf(statFile(bad)), errorOf(removeFile(bad)),
              errorOf(renameFile(bad, path + '2')), errorOf(renameFile(path, path + '2' + bad.substr(path.size()))),
              errorOf(makeDirectory(bad)), errorOf(listDirectory(bad)), errorOf(syncDirectory(bad)),
              errorOf(replaceFile(bad, "new"))}) {
            EXPECT_EQ(error, std::errc::invalid_argument);
            EXPECT_THAT(error.message(), HasSubstr("NUL"));
        }
    });
    EXPECT_EQ(contentsOf(path), "kept");
}

TEST_P(Files, AreReplacedWholeAndKeepTheirPermissionsButForSetId) {
    const std::string longest = scratch.path(std::string(255, 'n'));
    run([&] {
        ASSERT_TRUE(replaceFile(longest, "old"));
        ASSERT_EQ(chmod(longest.c_str(), 06626), 0);
        Scope writers;
        for (const char letter : {'a', 'b', 'c', 'd'}) {
            writers.spawn([&, letter] { EXPECT_TRUE(replaceFile(longest, std::string(100'000, letter))); });
        }
        writers.join().value();

        const std::string bytes = contentsOf(longest);
        EXPECT_TRUE(bytes == std::string(100'000, bytes.at(0)));
        EXPECT_EQ(statFile(longest)->permissions, 0626U);
        EXPECT_FALSE(replaceFile(scratch.directory() + '/', "x"));
        EXPECT_EQ(listDirectory(scratch.directory())->size(), 1U);
    });
}

TEST(AlignedBuffer, IsAlignedAndZeroAndMovesItsBytes) {
    AlignedBuffer buffer{100, 64 * kib};
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % (64 * kib), 0U);
    EXPECT_EQ(buffer.view(), std::string(100, '\0'));
    buffer[99] = 'x';
    AlignedBuffer other;
    other = std::move(buffer);
    EXPECT_EQ(other.view().back(), 'x');
    EXPECT_EQ(buffer.size(), 0U); // NOLINT(bugprone-use-after-move): that is what is tested

    EXPECT_THAT(messageOf([] { return AlignedBuffer{1, 3}; }), HasSubstr("is 3; it must be a power of two"));
    EXPECT_THROW((AlignedBuffer{SIZE_MAX, 512}), std::bad_alloc);
}

} // namespace
} // namespace pinwheel::test
