// Opening a path beneath a folder. Each way of doing it must give the same results.

#include "fixture.hpp"

#include <pinwheel/core/detail/io/folder.hpp>

#include <sys/stat.h>
#include <unistd.h>

#include <thread>

namespace pinwheel::test {
namespace {

using detail::PathWalker;

enum class Way : std::uint8_t { InPlaceIfCached, Kernel, Library };

std::string nameOfWay(const testing::TestParamInfo<Way>& test) {
    constexpr std::array names{"InPlaceIfCached", "Kernel", "Library"};
    return names[std::to_underlying(test.param)];
}

struct Beneath : testing::TestWithParam<Way> {
    Beneath() {
        std::filesystem::create_directories(scratch.path("top/a/b"));
        std::filesystem::create_directory(scratch.path("outside"));
        std::ofstream{scratch.path("outside/file")} << "secret";
        std::ofstream{scratch.path("top/file")} << "top";
        std::ofstream{scratch.path("top/a/file")} << "inner";
        folder = detail::examineFolder(scratch.path("top")).value();
    }

    void link(const std::string& name, const std::string& target) const {
        std::filesystem::create_symlink(target, scratch.path("top/" + name));
    }

    /// A file's bytes, or the kind of anything else, or the name of the error.
    [[nodiscard]] std::string find(const std::string& path) const {
        detail::FilePlatform& platform = detail::filePlatform();
        std::optional<Result<detail::FoundInode>> cached;
        if (GetParam() == Way::InPlaceIfCached) cached = platform.openCachedBeneath(folder, path);
        const PathWalker walker = GetParam() == Way::Library ? PathWalker::Library : PathWalker::Kernel;
        const Result<detail::FoundInode> found =
            cached ? std::move(*cached) : platform.openBeneath(folder, path, walker);
        if (!found) return strerrorname_np(found.error().value());
        if (found->status.kind == detail::InodeStatus::Kind::Directory) return "a directory";
        if (found->status.kind == detail::InodeStatus::Kind::Other) return "something else";
        std::string bytes(found->status.size, '\0');
        EXPECT_EQ(read(found->descriptor.get(), bytes.data(), bytes.size()), std::ssize(bytes));
        return bytes;
    }

    Scratch scratch;
    detail::Folder folder;
};

INSTANTIATE_TEST_SUITE_P(Ways, Beneath, testing::Values(Way::InPlaceIfCached, Way::Kernel, Way::Library), nameOfWay);

TEST_P(Beneath, FollowsWhatStaysInside) {
    link("near", "a/file");
    link("a/b/up", "../../file");
    link("deep", "a/b/");
    link("chain", "deep/up");
    EXPECT_EQ(find("a//./file"), "inner");
    EXPECT_EQ(find("near"), "inner");
    EXPECT_EQ(find("chain"), "top");
    EXPECT_EQ(find("deep/../file"), "inner");
    for (const char* path : {".", "a", "a/", "a/..", "deep"}) EXPECT_EQ(find(path), "a directory") << path;
}

TEST_P(Beneath, RefusesWhatLeaves) {
    link("up", "../outside/file");
    link("parent", "..");
    link("absolute", scratch.path("outside"));
    link("absolute-inside", scratch.path("top/file"));
    link("out-and-back", "../top/file");
    link("dangling", "../missing");
    for (const char* path : {"..", "../outside/file", "a/../../outside/file", "up", "parent/outside/file",
                             "absolute/file", "absolute-inside", "out-and-back", "dangling"}) {
        EXPECT_EQ(find(path), "EXDEV") << path;
    }
    EXPECT_EQ(find(scratch.path("outside/file")), "EXDEV");
}

TEST_P(Beneath, GivesTheKernelsErrors) {
    link("loop", "loop");
    link("slashed", "file/");
    EXPECT_EQ(find(""), "ENOENT");
    EXPECT_EQ(find("missing/file"), "ENOENT");
    EXPECT_EQ(find("file/"), "ENOTDIR");
    EXPECT_EQ(find("file/.."), "ENOTDIR");
    EXPECT_EQ(find("slashed"), "ENOTDIR");
    EXPECT_EQ(find("loop"), "ELOOP");
    EXPECT_EQ(find(std::string(256, 'n')), "ENAMETOOLONG");
    EXPECT_EQ(find("a" + std::string(5000, '/')), "ENAMETOOLONG");
}

TEST_P(Beneath, DoesNotWaitForAPipesWriter) {
    ASSERT_EQ(mkfifo(scratch.path("top/pipe").c_str(), 0600), 0);
    EXPECT_EQ(find("pipe"), "something else");
    EXPECT_EQ(find("pipe/file"), "ENOTDIR");
}

TEST_P(Beneath, StaysInsideWhileADirectoryAndALinkChangePlaces) {
    link("other", "../outside");
    const std::string one = scratch.path("top/a");
    const std::string other = scratch.path("top/other");
    const std::jthread swapper{[&](const std::stop_token& stop) {
        while (!stop.stop_requested()) renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE);
    }};
    for (int i = 0; i < scaled(5000); ++i) ASSERT_NE(find("a/file"), "secret");
}

} // namespace
} // namespace pinwheel::test
