#include "conformance.hpp"

#include <pinwheel/core/file_stream.hpp>
#include <pinwheel/core/file_system.hpp>
#include <pinwheel/core/wall_clock.hpp>

#include <random>

namespace pinwheel::test {
namespace {

using enum File::Mode;

std::string contentsOf(const std::string& path) {
    const File file = File::open(path).value();
    std::string bytes(file.size().value() + 1, '\0');
    bytes.resize(file.readAt(0, bytes).value());
    return bytes;
}

using FileCalls = OnBothKernels;
INSTANTIATE_TEST_SUITE_P(, FileCalls, bothKernels, nameOfKernel);

TEST_P(FileCalls, WriteCutAndGrowAsAStringWould) {
    run([&] {
        const File file = File::open(path("file"), ReadWrite).value();
        const std::string noise = patterned(3000);
        std::string model;
        std::minstd_rand random;
        for (int step = 0; step < 60; ++step) {
            const std::size_t offset = random() % 3000;
            const std::string_view bytes = std::string_view{noise}.substr(random() % 3000);
            if (step % 4 == 0) {
                file.truncate(offset).value();
                model.resize(offset);
            } else if (step % 7 == 0) {
                EXPECT_TRUE(file.allocate(offset) && file.syncData());
                model.resize(std::max(model.size(), offset));
            } else {
                file.writeAt(offset, bytes).value();
                model.resize(std::max(model.size(), offset + bytes.size()));
                model.replace(offset, bytes.size(), bytes);
            }
            ASSERT_TRUE(contentsOf(path("file")) == model) << step;
        }
        const std::uint64_t far = std::uint64_t{1} << 36U;
        std::array<char, 3> end{'?', '?', '?'};
        EXPECT_TRUE(file.writeAt(far, "x"));
        EXPECT_EQ(file.readAt(far - 1, end), 2U);
        EXPECT_THAT(end, ElementsAre('\0', 'x', testing::_));
    });
}

TEST_P(FileCalls, OpenOnlyAsTheOptionsSay) {
    run([&] {
        EXPECT_EQ(errorOf(File::open(path("file"))), std::errc::no_such_file_or_directory);
        const File::Options fresh{.mode = ReadWrite, .create = File::Create::New, .permissions = 0600};
        EXPECT_TRUE(File::openWith(path("file"), fresh)->writeAt(0, "kept"));
        EXPECT_EQ(errorOf(File::openWith(path("file"), fresh)), std::errc::file_exists);
        const FileStatus status = statFile(path("file")).value();
        EXPECT_EQ(status.permissions, 0600U);
        EXPECT_LT(abs(wallClockNow() - status.modified), 1h);

        const File reader = File::open(path("file")).value();
        EXPECT_EQ(errorOf(reader.writeAt(0, "x")), std::errc::bad_file_descriptor);
        EXPECT_EQ(errorOf(reader.truncate(0)), std::errc::invalid_argument);
        EXPECT_EQ(errorOf(reader.allocate(9)), std::errc::bad_file_descriptor);
        EXPECT_TRUE(reader.sync());
        EXPECT_EQ(errorOf(registerSource(reader.fd())), std::errc::operation_not_permitted);
        EXPECT_EQ(errorOf(File::open(path("file"), Truncate)->truncate(UINT64_MAX)), std::errc::invalid_argument);
        EXPECT_EQ(reader.size(), 0U);

        std::array<char, 1> byte{};
        EXPECT_EQ(errorOf(File::open(directory)->readAt(0, byte)), std::errc::is_a_directory);
        EXPECT_EQ(errorOf(File::open(directory, ReadWrite)), std::errc::is_a_directory);
    });
}

TEST_P(FileCalls, ResolvePaths) {
    run([&] {
        EXPECT_TRUE(makeDirectory(path("folder/")) && replaceFile(path("folder//./../file"), "x"));
        EXPECT_EQ(contentsOf("/.." + path("file")), "x");
        EXPECT_THAT(listDirectory(path("folder/..")).value(), ElementsAre("file", "folder"));
        EXPECT_EQ(errorOf(statFile("")), std::errc::no_such_file_or_directory);
        EXPECT_EQ(errorOf(statFile(path("missing/../file"))), std::errc::no_such_file_or_directory);
        EXPECT_EQ(errorOf(statFile(path("file/"))), std::errc::not_a_directory);
        EXPECT_EQ(errorOf(statFile(path("file/x"))), std::errc::not_a_directory);
        EXPECT_EQ(errorOf(statFile(path(std::string(256, 'n')))), std::errc::filename_too_long);
        EXPECT_EQ(errorOf(File::open(path("new/"), ReadWrite)), std::errc::is_a_directory);
        EXPECT_EQ(errorOf(makeDirectory(path("file"))), std::errc::file_exists);
        EXPECT_EQ(errorOf(makeDirectory(path("a/b"))), std::errc::no_such_file_or_directory);
        EXPECT_EQ(errorOf(listDirectory(path("file"))), std::errc::not_a_directory);
        EXPECT_EQ(errorOf(syncDirectory(path("file"))), std::errc::not_a_directory);
    });
}

TEST_P(FileCalls, RenameAndRemove) {
    run([&] {
        EXPECT_TRUE(makeDirectory(path("empty")) && makeDirectory(path("full")) && replaceFile(path("full/a"), "a"));
        EXPECT_TRUE(replaceFile(path("b"), "b"));
        const auto rename = [&](const char* from, const char* to) { return errorOf(renameFile(path(from), path(to))); };
        EXPECT_EQ(rename("missing", "b"), std::errc::no_such_file_or_directory);
        EXPECT_EQ(rename("b", "empty"), std::errc::is_a_directory);
        EXPECT_EQ(rename("empty", "b"), std::errc::not_a_directory);
        EXPECT_EQ(rename("empty", "full"), std::errc::directory_not_empty);
        EXPECT_EQ(rename("full", "full/inside"), std::errc::invalid_argument);
        EXPECT_EQ(rename("full/.", "other"), std::errc::device_or_resource_busy);
        EXPECT_EQ(errorOf(removeFile(path("full"))), std::errc::directory_not_empty);
        EXPECT_FALSE(rename("b", "b"));

        const File replaced = File::open(path("full/a"), ReadWrite).value();
        EXPECT_FALSE(rename("b", "full/a") || rename("full", "empty"));
        EXPECT_TRUE(replaced.writeAt(1, "still open"));
        EXPECT_EQ(replaced.size(), 11U);
        EXPECT_EQ(contentsOf(path("empty/a")), "b");
        EXPECT_TRUE(removeFile(path("empty/a")) && removeFile(path("empty")));
        EXPECT_THAT(listDirectory(directory).value(), testing::IsEmpty());
    });
}

TEST_P(FileCalls, LockForOneOpenFileAtATime) {
    run([&] {
        const File first = File::open(path("lock"), ReadWrite).value();
        const File second = File::open(path("lock")).value();
        EXPECT_TRUE(first.tryLock() && first.tryLock());
        EXPECT_EQ(errorOf(second.tryLock()), Error::FileLocked);
        EXPECT_TRUE(first.close() && second.tryLock());
    });
}

TEST_P(FileCalls, StreamDirectlyAndEndAnywhere) {
    const std::string bytes = patterned(700'003);
    run([&] {
        FileWriter out{File::openWith(path("file"), {.mode = Truncate, .direct = true}).value()};
        EXPECT_TRUE(out.write(bytes) && out.finish());
        EXPECT_TRUE(contentsOf(path("file")) == bytes);

        FileReader in{File::openWith(path("file"), {.direct = true}).value()};
        AlignedBuffer buffer = in.file().makeBuffer(1 << 20);
        EXPECT_EQ(errorOf(in.file().readAt(1, buffer)), Error::Misaligned);
        EXPECT_EQ(in.file().readAt(0, buffer), bytes.size());
        EXPECT_TRUE(readUpTo(in) == bytes);
    });
}

} // namespace
} // namespace pinwheel::test
