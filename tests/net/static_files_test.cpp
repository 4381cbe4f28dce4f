// What `staticFiles` answers. tests/programs/test_static_files.py has the table of ranges and conditions.

#include "both_versions.hpp"
#include "static_fixture.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>

namespace pinwheel::test {
namespace {

using StaticFiles = WithFolder<BothVersions>;
PINWHEEL_OVER_BOTH_VERSIONS(StaticFiles);

TEST_P(StaticFiles, ServesAFileWithItsHeaders) {
    put("a b+c/Ü.PNG", "picture");
    put("empty", "");
    mountWith({.cacheControl = "max-age=60"});
    serve([&] {
        const HttpAnswer reply = fetch("/files/a%20b+c/%C3%9C.PNG?v=1");
        EXPECT_EQ(reply.status, 200);
        EXPECT_EQ(reply.body, "picture");
        EXPECT_EQ(reply.header("Content-Type"), "image/png");
        EXPECT_EQ(reply.header("Accept-Ranges"), "bytes");
        EXPECT_EQ(reply.header("Cache-Control"), "max-age=60");
        EXPECT_THAT(reply.header("Last-Modified"), EndsWith(" GMT"));
        const HttpAnswer head = fetchWith({"HEAD", "/files/a%20b+c/%C3%9C.PNG"});
        EXPECT_EQ(head.headerList(), reply.headerList());
        EXPECT_EQ(head.header("Content-Length"), "7");

        EXPECT_EQ(fetch("/files/empty").header("Content-Length"), "0");
        EXPECT_EQ(fetch("/files/empty").header("Content-Type"), "application/octet-stream");
        EXPECT_EQ(fetchWith({"DELETE", "/files/empty"}).status, 405);
        EXPECT_EQ(fetch("/files/hello.txt", {{"range", "bytes=7-11"}}).summary(), "206 World");
    });
    EXPECT_THAT(log.lines(), ElementsAre());
}

TEST_P(StaticFiles, OnlyTheFileItselfMayBeCached) {
    mountWith({.cacheControl = "max-age=60"});
    serve([&] {
        const std::string tag = fetch("/files/hello.txt").header("ETag");
        const HttpAnswer unchanged = fetch("/files/hello.txt", {{"if-none-match", tag}});
        EXPECT_EQ(unchanged.status, 304);
        EXPECT_EQ(unchanged.header("ETag"), tag);
        EXPECT_EQ(unchanged.header("Cache-Control"), "max-age=60");
        EXPECT_THAT(unchanged.headers, testing::Each(testing::Key(Not(StartsWith("content-")))));

        EXPECT_EQ(fetch("/files/missing").header("Cache-Control"), "");
        EXPECT_EQ(fetch("/files/hello.txt", {{"range", "bytes=99-"}}).header("Cache-Control"), "");
        EXPECT_EQ(fetch("/files/hello.txt", {{"if-match", "\"x\""}}).header("Cache-Control"), "");
    });
}

TEST_P(StaticFiles, TheTagChangesEvenIfTheSizeAndTheDateDoNot) {
    const auto date = std::filesystem::last_write_time(pathOf("hello.txt"));
    serve([&] {
        const HttpAnswer before = fetch("/files/hello.txt");
        sleepFor(25ms); // a file system's clock may move only at each tick
        put("hello.txt", "Hello, Earth!");
        std::filesystem::last_write_time(pathOf("hello.txt"), date);
        const HttpAnswer after = fetch("/files/hello.txt", {{"if-none-match", before.header("ETag")}});
        EXPECT_EQ(after.body, "Hello, Earth!");
        EXPECT_EQ(after.header("Last-Modified"), before.header("Last-Modified"));
    });
}

TEST_P(StaticFiles, AFolderHasItsIndexAndNoListing) {
    put("index.html", "top");
    put("sub/index.html", "sub");
    put("bare/file", "");
    put("odd/index.html/file", "");
    serve([&] {
        EXPECT_EQ(fetch("/files/").body, "top");
        EXPECT_EQ(fetch("/files/sub/").body, "sub");
        EXPECT_EQ(fetch("/files/sub/").header("Content-Type"), "text/html; charset=utf-8");
        for (const char* target : {"/files/bare/", "/files/odd/", "/files/missing/", "/files/hello.txt/"}) {
            EXPECT_EQ(fetch(target).status, 404) << target;
        }
    });
    mountWith({.index = ""});
    serve([&] { EXPECT_EQ(fetch("/files/").status, 404); });
}

TEST_P(StaticFiles, AFolderWithoutItsSlashIsRedirectedOnThisHost) {
    put("sub/file", "");
    put("\\host/file", "");
    put("a\r\nb/file", "");
    serve([&] {
        EXPECT_EQ(fetch("/files").status, 301);
        EXPECT_EQ(fetch("/files").header("Location"), "/files/");
        EXPECT_EQ(fetch("/files/sub?a=%20&b").header("Location"), "/files/sub/?a=%20&b");
        if (GetParam() == 1) { // HTTP/2 has no such form
            EXPECT_EQ(fetch("http://other/files/sub").header("Location"), "/files/sub/");
        }
        EXPECT_EQ(fetch("/files/a%0D%0Ab").header("Location"), "/files/a%0D%0Ab/");
    });
    routes = staticFiles(pathOf(""));
    serve([&] {
        EXPECT_EQ(fetch("//sub").status, 404);
        EXPECT_EQ(fetch("/\\host").header("Location"), "/%5Chost/");
    });
}

TEST_P(StaticFiles, NoPathLeavesTheFolderOrHasASecondSpelling) {
    put("sub/file", "inner");
    const std::vector<std::string> paths{
        "../secret.txt",
        "%2e%2e/secret.txt",
        ".%2E/secret.txt",
        "..%2Fsecret.txt",
        "sub/../../secret.txt",
        "sub%2F..%2F..%2Fsecret.txt",
        "..%5Csecret.txt",
        "%252e%252e/secret.txt",
        "%c0%ae%c0%ae/secret.txt",
        scratch + "/secret.txt",
        "..",
        "/",
        "sub%2Ffile",
        "sub//file",
        "./hello.txt",
        "sub/../hello.txt",
        "sub%2F",
        std::string(256, 'n'),
    };
    mountWith({.serveDotFiles = true});
    serve([&] {
        for (const std::string& path : paths) EXPECT_EQ(fetch("/files/" + path).status, 404) << path;
        EXPECT_EQ(fetch("/files/hello.txt%00.png").status, 400);

        std::string overlong = "/files";
        while (overlong.size() < 10'000) overlong += "/sub";
        EXPECT_EQ(fetch(overlong).status, 404);
    });
    EXPECT_THAT(log.lines(), ElementsAre());
}

TEST_P(StaticFiles, OnlyLinksThatStayInsideAreFollowed) {
    put("sub/file", "");
    link("sub/inside", "../hello.txt");
    link("up", "../secret.txt");
    link("absolute", scratch + "/secret.txt");
    link("parent", "..");
    link("sub/index.html", "../../secret.txt");
    link("loop", "loop");
    serve([&] {
        for (int round = 0; round < 2; ++round) { // the second finds the names in the kernel's cache
            EXPECT_EQ(fetch("/files/sub/inside").body, "Hello, World!");
            for (const char* path : {"up", "absolute", "parent", "parent/secret.txt", "sub/", "loop"}) {
                EXPECT_EQ(fetch(std::string{"/files/"} + path).status, 404) << path;
            }
        }
    });
}

TEST_P(StaticFiles, DotFilesAreHiddenUnlessAskedFor) {
    put(".env", "key");
    put(".git/config", "remote");
    put(".well-known/security.txt", "contact");
    put(".well-known/.hidden", "");
    serve([&] {
        for (const char* path : {".env", "%2Eenv", ".git", ".git/config", ".well-known/.hidden"}) {
            EXPECT_EQ(fetch(std::string{"/files/"} + path).status, 404) << path;
        }
        EXPECT_EQ(fetch("/files/.well-known/security.txt").body, "contact");
    });
    mountWith({.serveDotFiles = true});
    serve([&] { EXPECT_EQ(fetch("/files/.git/config").body, "remote"); });
}

TEST_P(StaticFiles, OnlyRegularFilesAreServed) {
    ASSERT_EQ(mkfifo(pathOf("pipe").c_str(), 0600), 0);
    ASSERT_EQ(mknod(pathOf("socket").c_str(), S_IFSOCK | 0600, 0), 0);
    const bool hasDevice = mknod(pathOf("zero").c_str(), S_IFCHR | 0600, makedev(1, 5)) == 0; // only root may
    serve([&] {
        EXPECT_EQ(fetch("/files/pipe").status, 404);
        EXPECT_EQ(fetch("/files/socket").status, 404);
        if (hasDevice) {
            EXPECT_THAT(fetch("/files/zero").status, testing::AnyOf(403, 404)); // 403 on a `nodev` mount
        }
    });
}

TEST_P(StaticFiles, AReplacedFolderIsFollowed) {
    put("../one/version", "1");
    put("../two/version", "2");
    link("../current", "one");
    routes = staticFiles(scratch + "/current");
    serve([&] {
        EXPECT_EQ(fetch("/version").body, "1");
        link("../next", "two");
        std::filesystem::rename(scratch + "/next", scratch + "/current");
        EXPECT_EQ(fetch("/version").body, "2");
        std::filesystem::remove(scratch + "/current");
        EXPECT_EQ(fetch("/version").status, 404);
    });
}

TEST_P(StaticFiles, AFolderThatBecomesALinkIsFollowed) {
    put("../new/hello.txt", "new");
    serve([&] {
        std::filesystem::rename(scratch + "/www", scratch + "/old");
        std::filesystem::create_symlink("new", scratch + "/www");
        EXPECT_EQ(fetch("/files/hello.txt").body, "new");
    });
}

TEST_P(StaticFiles, RefusesAFolderOrAnOptionThatCannotWork) {
    for (const std::string& folder : {pathOf("missing"), pathOf("hello.txt"), std::string{}}) {
        EXPECT_THAT(messageOf<std::system_error>([&] { return staticFiles(folder); }), HasSubstr('"' + folder + '"'));
    }
    const auto refusalOf = [&](const StaticFilesOptions& options) {
        return messageOf<std::invalid_argument>([&] { return staticFiles(pathOf(""), options); });
    };
    EXPECT_THAT(refusalOf({.index = "../secret.txt"}), HasSubstr("../secret.txt"));
    EXPECT_THAT(refusalOf({.cacheControl = "a\r\nb: c"}), HasSubstr("cacheControl"));
    EXPECT_THAT(refusalOf({.contentTypes = {{".gmi", "text/gemini"}}}), HasSubstr("no extension"));
    EXPECT_THAT(refusalOf({.contentTypes = {{"gmi", "a\r\nb: c"}}}), HasSubstr("no content type"));
    EXPECT_THAT(refusalOf({.defaultContentType = ""}), HasSubstr("no content type"));
}

} // namespace
} // namespace pinwheel::test
