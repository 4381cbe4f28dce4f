// How a file gets from the disk to the socket, and what happens when the file, the kernel or the client gets in the
// way.

#include "forwarding_platform.hpp"
#include "static_fixture.hpp"

#include <support/certificates.hpp>

#include <platform/linux/file_calls.hpp>
#include <platform/linux/linux_file_platform.hpp>

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace pinwheel::test {
namespace {

/// Notes each `sendfile` of this thread.
struct WatchedSendFile : ForwardingPlatform {
    ssize_t sendFile(int fd, int file, std::uint64_t offset, std::size_t length) noexcept override {
        offsets.push_back(offset);
        longest = std::max(longest, length);
        const ssize_t count = ForwardingPlatform::sendFile(fd, file, offset, length);
        if (count > 0) bytes += static_cast<std::size_t>(count);
        return count;
    }

    std::vector<std::uint64_t> offsets;
    std::size_t longest = 0;
    std::size_t bytes = 0;
};

/// Notes each open on a helper. It hides any real system-call filter, so that a refusal looks like the kernel's own.
struct WatchedOpens final : detail::LinuxFilePlatform {
    bool hasSystemCallFilter() noexcept override { return claimsFilter; }

    Result<detail::FoundInode> openBeneath(const detail::Folder& folder, const std::string& path,
                                           detail::PathWalker walker) override {
        onHelpers.push_back(walker);
        if (error != 0) return failure(detail::systemError(error));
        return LinuxFilePlatform::openBeneath(folder, path, walker);
    }

    bool claimsFilter = false;
    int error = 0; ///< Of each open on a helper, unless it is zero.
    std::vector<detail::PathWalker> onHelpers;
};

/// One reply, as it came.
struct StaticReply {
    explicit StaticReply(const std::string& text) {
        const std::size_t endOfHead = text.find("\r\n\r\n");
        if (endOfHead == std::string::npos) return;
        head = text.substr(0, endOfHead + 2);
        body = text.substr(endOfHead + 4);
        status = std::stoi(head.substr(head.find(' ')));
    }

    /// Empty if there is none.
    [[nodiscard]] std::string header(const std::string& name) const {
        const std::string start = "\r\n" + name + ": ";
        if (!head.contains(start)) return "";
        const std::string rest = head.substr(head.find(start) + start.size());
        return rest.substr(0, rest.find('\r'));
    }

    int status = 0;
    std::string head;
    std::string body;
};

struct StaticSending : WithFolder<Http> {
    /// Each of `headers` ends with its line break.
    [[nodiscard]] static std::string requestFor(const std::string& target, const std::string& headers = "") {
        return "GET " + target + " HTTP/1.1\r\nHost: h\r\n" + headers + "\r\n";
    }

    [[nodiscard]] StaticReply fetch(const std::string& target, const std::string& headers = "") const {
        return StaticReply{ask(requestFor(target, headers))};
    }

    StaticSending() { put("big", contents); }

    /// Whether this machine can tell that the file is cached, and may be asked.
    [[nodiscard]] bool machineHasFastPath() const {
        detail::FilePlatform& platform = detail::filePlatform();
        if (emulated() || platform.hasSystemCallFilter()) return false;
        const detail::Descriptor file = platform.open(pathOf("big"), {}).value();
        std::array<std::uint64_t, 2> wholeFile{};
        std::array<std::uint64_t, 5> counts{};
        const bool hasCachestat = syscall(detail::cachestatNumber, file.get(), &wholeFile, &counts, 0) == 0;
        return hasCachestat && platform.storageOf(file.get()) == detail::Storage::LocalDisk;
    }

    /// Makes the file far longer than the sockets between the server and a client can hold, and brings it into the
    /// cache.
    void makeHuge() const {
        std::filesystem::resize_file(pathOf("big"), hugeSize);
        std::ifstream{pathOf("big")}.ignore(hugeSize);
    }

    /// A client that has had the start of the reply, and reads no more for now.
    [[nodiscard]] TcpStream beginDownload(const std::string& following = "") const {
        TcpStream client = send(requestFor("/files/big") + following);
        EXPECT_THAT(readUpTo(client, 1000), StartsWith("HTTP/1.1 200"));
        return client;
    }

    /// Runs `body` beside a server whose file platform is `opens`.
    void serveWatched(const std::function<void()>& body) {
        serve([&] {
            detail::FilePlatform* const real = std::exchange(detail::thisFilePlatform, &opens);
            const AtExit restore{[&] { detail::thisFilePlatform = real; }};
            body();
        });
    }

    /// As `serveWatched`, on threads to which the kernel refuses a system call.
    void serveWithout(long systemCall, int error, const std::function<void()>& body) {
        const auto run = [&] {
            if (refuseSystemCall(systemCall, error)) serveWatched(body);
        };
        std::thread{run}.join();
    }

    static constexpr std::size_t hugeSize = 48 << 20;
    const std::string contents = patterned(1'500'000);
    WatchedOpens opens;
};

TEST_F(StaticSending, AWarmFileNeedsNoHelperAndNoCopy) {
    if (!machineHasFastPath()) GTEST_SKIP() << "this machine cannot tell what is cached";
    serveWatched([&] {
        const WatchedSendFile sent;
        EXPECT_TRUE(fetch("/files/big").body == contents);
        EXPECT_GT(sent.bytes, contents.size() - 32 * 1024); // a short tail may be copied
        EXPECT_LE(sent.longest, 1 << 20);

        // A change to any mount on the machine makes the kernel give a cached look-up up.
        const auto opensInPlace = [&] {
            opens.onHelpers.clear();
            return fetch("/files/hello.txt").status == 200 && opens.onHelpers.empty();
        };
        waitUntil(opensInPlace, "a file is opened in place");
    });
}

TEST_F(StaticSending, PartsAndPipelinedRepliesStayInOrder) {
    serve([&] {
        EXPECT_TRUE(fetch("/files/big", "Range: bytes=4097-1200000\r\n").body == contents.substr(4097, 1'195'904));

        const std::string parts = fetch("/files/big", "Range: bytes=1-100000,-50000\r\n").body;
        EXPECT_TRUE(parts.contains("1-100000/1500000\r\n\r\n" + contents.substr(1, 100'000) + "\r\n--"));
        EXPECT_TRUE(parts.contains("-1499999/1500000\r\n\r\n" + contents.substr(1'450'000) + "\r\n--"));

        const std::string small = requestFor("/files/hello.txt");
        const std::string big = requestFor("/files/big");
        EXPECT_TRUE(ask(small + big + small) == ask(small) + ask(big) + ask(small));
    });
}

TEST_F(StaticSending, AFileInAChunkedBodyIsFramed) {
    routes.get("/chunked", checkedHandler([&](Request, HttpResponse& response) -> Result<void> {
                   const File file = PINWHEEL_TRY(File::open(pathOf("big")));
                   PINWHEEL_TRY(response.write("a"));
                   return response.sendFile(file, 0, 0x8000);
               }));
    serve([&] {
        EXPECT_TRUE(fetch("/chunked").body == "1\r\na\r\n8000\r\n" + contents.substr(0, 0x8000) + "\r\n0\r\n\r\n");
    });
}

TEST_F(StaticSending, AColdFileIsReadAndNotSentFromTheDisk) {
    if (!machineHasFastPath()) GTEST_SKIP() << "this machine cannot tell what is cached";
    const detail::Descriptor file = detail::filePlatform().open(pathOf("big"), {}).value();
    ASSERT_EQ(fsync(file.get()), 0);
    ASSERT_EQ(posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED), 0);
    if (detail::filePlatform().hasCachedPages(file.get(), 0, 1)) GTEST_SKIP() << "the kernel has kept the file";
    serve([&] {
        const WatchedSendFile sent;
        EXPECT_TRUE(fetch("/files/big").body == contents);
        EXPECT_THAT(sent.offsets, Not(testing::Contains(0)));
    });
}

TEST_F(StaticSending, AFileThatShrinksCutsItsReplyShort) {
    makeHuge();
    serve([&] {
        TcpStream client = beginDownload(requestFor("/files/hello.txt"));
        std::filesystem::resize_file(pathOf("big"), 100);
        const std::string rest = readUpTo(client); // it ends only because the server closes
        EXPECT_LT(rest.size(), hugeSize - 1000);
        EXPECT_FALSE(rest.contains("Hello, World!"));
    });
}

TEST_F(StaticSending, AFileThatGrowsKeepsTheLengthThatWasPromised) {
    makeHuge();
    serve([&] {
        TcpStream client = send(requestFor("/files/big", "Connection: close\r\n"));
        const StaticReply start{readUpTo(client, 1000)};
        std::filesystem::resize_file(pathOf("big"), hugeSize + 100'000);
        EXPECT_EQ(start.body.size() + readUpTo(client).size(), hugeSize);
    });
}

TEST_F(StaticSending, AClientThatTakesNothingHoldsUpNobodyAndTimesOut) {
    makeHuge();
    bool hasEnded = false;
    routes.use([&](Request request, HttpResponse&, HttpNext next) {
        next();
        if (request.path() == "/files/big") hasEnded = true;
    });
    const auto stall = [&] {
        TcpStream client = beginDownload();
        EXPECT_EQ(fetch("/files/hello.txt").status, 200);
        waitUntil([&] { return hasEnded; }, "the handler gives up");
        EXPECT_LT(readUpTo(client).size(), hugeSize - 1000);
    };
    serve(stall, {.writeTimeout = 50ms});
    EXPECT_THAT(log.lines(), ElementsAre());
}

TEST_F(StaticSending, AClientThatLeavesRaisesNoSignal) {
    const auto previous = std::signal(SIGPIPE, SIG_DFL);
    const AtExit restore{[&] { std::signal(SIGPIPE, previous); }};
    makeHuge();
    int ended = 0;
    routes.use([&](Request, HttpResponse&, HttpNext next) {
        next();
        ++ended;
    });
    serve([&] {
        send(requestFor("/files/big")).close(); // the head brings a reset back, so `sendfile` finds a broken pipe
        beginDownload().close();
        waitUntil([&] { return ended == 2; }, "both handlers have ended");
    });
    EXPECT_THAT(log.lines(), ElementsAre());
}

TEST_F(StaticSending, TheThreadsOwnSignalsStayAsTheyWere) {
    const detail::Descriptor file = detail::filePlatform().open(pathOf("big"), {}).value();
    sigset_t sigpipe{};
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    const auto takeSigpipe = [&] {
        const timespec noWait{};
        return sigtimedwait(&sigpipe, nullptr, &noWait) == SIGPIPE;
    };
    inFiber([&] {
        StreamPair pair = connectedPair();
        ASSERT_TRUE(pair.server.shutdownWrite());
        const auto sendToBrokenPipe = [&] {
            const ssize_t count = detail::socketPlatform().sendFile(pair.server.fd(), file.get(), 0, 100);
            return count < 0 ? errno : 0;
        };
        EXPECT_EQ(sendToBrokenPipe(), EPIPE);
        sigset_t mask{};
        pthread_sigmask(SIG_BLOCK, &sigpipe, &mask);
        EXPECT_EQ(sigismember(&mask, SIGPIPE), 0);

        EXPECT_EQ(sendToBrokenPipe(), EPIPE);
        EXPECT_FALSE(takeSigpipe());
        ASSERT_EQ(raise(SIGPIPE), 0);
        EXPECT_EQ(sendToBrokenPipe(), EPIPE);
        EXPECT_TRUE(takeSigpipe());
        pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    });
}

TEST_F(StaticSending, WithoutOpenat2PathsAreStillConfined) {
    link("inside", "hello.txt");
    link("up", "../secret.txt");
    for (const int error : {ENOSYS, EPERM}) {
        serveWithout(SYS_openat2, error, [&] {
            EXPECT_EQ(fetch("/files/inside").body, "Hello, World!");
            EXPECT_EQ(fetch("/files/up").status, 404);
        });
    }
}

TEST_F(StaticSending, WithoutCachestatOrSendfileTheFileIsCopied) {
    const bool isOnDisk = machineHasFastPath();
    for (const long systemCall : {detail::cachestatNumber, long{SYS_sendfile}}) {
        serveWithout(systemCall, EPERM, [&] {
            const WatchedSendFile sent;
            EXPECT_TRUE(fetch("/files/big").body == contents);
            EXPECT_TRUE(sent.bytes == 0 || !isOnDisk);
        });
    }
}

TEST_F(StaticSending, UnderAFilterNoUnusualCallIsTried) {
    opens.claimsFilter = true;
    serveWatched([&] {
        const WatchedSendFile sent;
        EXPECT_TRUE(fetch("/files/big").body == contents);
        EXPECT_THAT(opens.onHelpers, ElementsAre(detail::PathWalker::Library));
        EXPECT_THAT(sent.offsets, ElementsAre());
    });
}

TEST_F(StaticSending, AFailedOpenGivesTheStatusOfItsCause) {
    opens.claimsFilter = true;
    serveWatched([&] {
        for (const auto& [error, status] : {std::pair{EACCES, 403}, {EMFILE, 503}, {ENOMEM, 503}, {EIO, 500}}) {
            opens.error = error;
            EXPECT_EQ(fetch("/files/hello.txt").status, status);
        }
    });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("Input/output error")));
}

#ifdef PINWHEEL_TLS
TEST_F(StaticSending, OverTlsTheFileIsEncrypted) {
    const Certificate certificate;
    const auto download = [&] {
        const WatchedSendFile sent;
        const TlsContext trusting = TlsContext::client({.caFile = certificate.file()});
        TlsStream client = TlsStream::connect(send(""), trusting, "localhost").value();
        ASSERT_TRUE(client.writeAll(requestFor("/files/big", "Connection: close\r\n")));
        EXPECT_TRUE(StaticReply{readUpTo(client)}.body == contents);
        EXPECT_THAT(sent.offsets, ElementsAre());
    };
    serve(download, {.tls = TlsContext::server(certificate.file(), certificate.keyFile())});
}
#endif

} // namespace
} // namespace pinwheel::test
