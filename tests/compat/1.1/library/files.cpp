// Files, paths and streams.

#include <pinwheel/core.hpp>
#include <pinwheel/core/aligned_buffer.hpp>
#include <pinwheel/core/file_stream.hpp>
#include <pinwheel/core/file_system.hpp>

#include <gtest/gtest.h>

#include <filesystem>
#include <random>

using namespace pinwheel;
using namespace std::chrono_literals;

class Files : public testing::Test {
protected:
    void SetUp() override { std::filesystem::create_directory(folder); }
    void TearDown() override { std::filesystem::remove_all(folder); }

    const std::string folder = testing::TempDir() + "user-" + std::to_string(std::random_device{}());
    const std::string path = folder + "/a";
};

TEST_F(Files, OpenWithAndTheNewCalls) {
    Reactor{}.run([&] {
        EXPECT_FALSE(File::openWith(path, {.mode = File::Mode::ReadWrite, .create = File::Create::Never}));
        const File::Options options{
            .mode = File::Mode::ReadWrite, .create = File::Create::New, .permissions = 0600, .direct = false};
        const File file = File::openWith(path, options, 1min).value();
        file.allocate(8, 1min).value();
        file.writeAt(0, "abcd").value();
        file.truncate(3, 1min).value();
        file.syncData(1min).value();

        AlignedBuffer buffer = file.makeBuffer(8 * file.alignment());
        std::array ranges{File::Range{.offset = 1, .buffer = buffer, .count = 0}};
        file.readMany(ranges, 1min).value();
        EXPECT_TRUE(buffer.view().substr(0, ranges[0].count) == "bc");

        file.tryLock(1min).value();
        EXPECT_TRUE(File::openWith(path, {.create = File::Create::IfMissing})->tryLock().error() == Error::FileLocked);
        file.close(1min).value();
        EXPECT_TRUE(file.fd() == -1);
    });
}

TEST_F(Files, Paths) {
    Reactor{}.run([&] {
        replaceFile(path, "abc", 1min).value();
        const FileStatus status = statFile(path, 1min).value();
        EXPECT_TRUE(status.size == 3 && status.isRegular && !status.isDirectory);
        EXPECT_TRUE((status.permissions & 0400U) != 0);
        EXPECT_TRUE(status.modified > std::chrono::sys_seconds{});

        renameFile(path, folder + "/b", 1min).value();
        makeDirectory(folder + "/c", 1min).value();
        removeFile(folder + "/b", 1min).value();
        syncDirectory(folder, 1min).value();
        EXPECT_TRUE(listDirectory(folder, 1min).value() == std::vector<std::string>{"c"});
    });
}

TEST_F(Files, Streams) {
    Reactor{}.run([&] {
        const FileStreamOptions options{.offset = 0, .blockSize = 4096, .blocks = 2};
        FileWriter out{File::open(path, File::Mode::Truncate).value(), options};
        out.write("abcdef", 1min).value();
        out.flush(1min).value();
        EXPECT_TRUE(out.file().size().value() == out.position());

        FileReader in{out.finish(1min).value(), options};
        std::array<char, 4> buffer{};
        in.readExactly(buffer, 1min).value();
        EXPECT_TRUE(in.read(std::span{buffer}.first(1), 1min).value() == 1);
        EXPECT_TRUE(in.next(1min).value() == "f");
        EXPECT_TRUE(in.file().size().value() == in.position());
    });
}

TEST(AlignedBuffers, AreRangesOfBytes) {
    AlignedBuffer buffer;
    buffer = AlignedBuffer{2, 64};
    std::ranges::fill(buffer.begin(), buffer.end(), 'a');
    buffer[0] = 'b';
    EXPECT_TRUE(buffer.span().data() == buffer.data());
    const std::string_view text = buffer;
    EXPECT_TRUE(text == "ba" && buffer.size() == 2);
}

TEST(FileBackends, InTheSettings) {
    const Config config{
        .guardSize = 4096, .fileBackend = Config::FileBackend::Helpers, .maxFileOperations = 8, .usePreadv2 = false};
    const FileBackendChoice choice = probeFileBackend(config).value();
    EXPECT_TRUE(choice.backend == Config::FileBackend::Helpers);
    EXPECT_FALSE(choice.reason.empty());
    EXPECT_TRUE(Config{}.fileBackend == Config::FileBackend::Automatic);
    EXPECT_TRUE(probeFileBackend()->backend == Config::FileBackend::Uring ||
                probeFileBackend()->backend == Config::FileBackend::Helpers);
}

static_assert(std::movable<FileReader> && std::movable<FileWriter>);
