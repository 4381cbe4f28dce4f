#include "forwarding_platform.hpp"
#include "http_fixture.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <filesystem>

namespace pinwheel::test {
namespace {

/// A blocking socket that listens, as another process would have made it.
detail::Descriptor listenByHand(const Address& address, int type = SOCK_STREAM) {
    detail::Descriptor fd{socket(address.data()->sa_family, type, 0)};
    EXPECT_EQ(bind(fd.get(), address.data(), address.size()), 0);
    EXPECT_EQ(listen(fd.get(), 16), 0);
    return fd;
}

TcpListener adoptCopyOf(const detail::Descriptor& fd) { return TcpListener::adopt(dup(fd.get())).value(); }

TEST(Adoption, AnErrorNamesTheDescriptorAndLeavesItOpen) {
    inFiber([] {
        const detail::Descriptor file{open("/dev/null", O_RDONLY | O_CLOEXEC)};
        const detail::Descriptor packets =
            listenByHand(Address::parse("unix:@adopt" + std::to_string(getpid())).value(), SOCK_SEQPACKET);
        const auto messageFor = [](int fd) { return errorOf(TcpListener::adopt(fd)).message(); };
        EXPECT_EQ(errorOf(TcpListener::adopt(file.get())), std::errc::not_a_socket);
        EXPECT_EQ(messageFor(file.get()), "descriptor " + std::to_string(file.get()) + " is not a socket");
        EXPECT_THAT(messageFor(packets.get()), HasSubstr(std::to_string(packets.get()) + " is not a listening"));
        EXPECT_EQ(messageFor(-1), "descriptor -1 is not open");
        EXPECT_THAT(messageFor(0), StartsWith("descriptor 0 is not"));
        EXPECT_EQ(fcntl(packets.get(), F_GETFL) & O_NONBLOCK, 0);
    });
}

TEST(Adoption, PreparesTheSocketAndTheConnectionsThatItHasQueued) {
    inFiber([] {
        const detail::Descriptor parents = listenByHand(loopback());
        sockaddr_storage storage{};
        socklen_t size = sizeof storage;
        getsockname(parents.get(), reinterpret_cast<sockaddr*>(&storage), &size);
        const TcpStream early = TcpStream::connect({reinterpret_cast<sockaddr*>(&storage), size}).value();

        TcpListener listener = adoptCopyOf(parents);
        EXPECT_EQ(fcntl(listener.fd(), F_GETFD), FD_CLOEXEC);
        const TcpStream accepted = listener.accept().value();
        int noDelay = 0;
        size = sizeof noDelay;
        getsockopt(accepted.fd(), IPPROTO_TCP, TCP_NODELAY, &noDelay, &size);
        EXPECT_EQ(noDelay, 1);
        EXPECT_EQ(listener.tryAccept().value().has_value(), false);
    });
}

TEST(Adoption, ASuccessorServesTheClientsThatAFullServerLeftQueued) {
    const std::string path = "/tmp/pinwheel-adopted-" + std::to_string(getpid());
    const Address address = Address::parse("unix:" + path).value();
    const detail::Descriptor parents = listenByHand(address);
    const AtExit removePath{[&] { std::filesystem::remove(path); }};
    onShards(2, [&] {
        TcpServer full{adoptCopyOf(parents), echo, {.maxConnections = 1}};
        TcpStream served = TcpStream::connect(address).value();
        EXPECT_TRUE(echoes(served));
        TcpStream queued = TcpStream::connect(address).value();
        queued.writeAll(rootRequest).value();
        sleepFor(20ms);
        full.stop();

        EXPECT_TRUE(std::filesystem::exists(path));
        const HttpServer successor{adoptCopyOf(parents), testRoutes()};
        EXPECT_EQ(Http::answers(std::move(queued)), rootResponse);
    });
}

/// Hides a listener's queue from the acceptor, as a busy shard would, and counts the attempts.
struct HiddenQueue final : ForwardingPlatform {
    int accept(int) noexcept override {
        ++attempts;
        errno = EAGAIN;
        return -1;
    }
    int attempts = 0;
};

TEST(Adoption, ADrainLeavesTheQueueToTheSuccessor) {
    const detail::Descriptor parents = listenByHand(loopback());
    onShards(1, [&] {
        HiddenQueue platform;
        TcpServer leaving{adoptCopyOf(parents), echo};
        settle(); // the acceptor now waits, so the client causes one attempt
        const TcpStream queued = TcpStream::connect(leaving.localAddress()).value();
        waitUntil([&] { return platform.attempts == 1; });
        leaving.stop();
        EXPECT_EQ(platform.attempts, 1);
    });
}

TEST(Adoption, AServerNamesTheOptionThatCannotWork) {
    onShards(2, [] {
        const detail::Descriptor parents = listenByHand(loopback());
        const auto refusalOf = [](TcpListener listener, const ServerOptions& options) {
            return messageOf<std::invalid_argument>([&] { return TcpServer{std::move(listener), echo, options}; });
        };
        EXPECT_THAT(refusalOf(adoptCopyOf(parents), {.balancing = Balancing::ReusePort}),
                    HasSubstr("adopted listener"));
        EXPECT_THAT(refusalOf(adoptCopyOf(parents), {.drainGrace = -1s}), HasSubstr("drainGrace"));
        EXPECT_THAT(refusalOf({}, {}), HasSubstr("closed TcpListener"));
        EXPECT_TRUE(inheritedListeners().value().empty());
    });
}

TEST(InheritedListenersDeathTest, AreEachGivenOnceAndOnlyToTheProcessThatIsNamed) {
    const auto inherit = [] {
        for (const int fd : {3, 4}) {
            const int made = listenByHand(loopback()).release();
            if (made != fd) dup2(made, fd);
        }
        // NOLINTBEGIN(concurrency-mt-unsafe): the child has one thread
        setenv("LISTEN_FDS", "2", 1);
        setenv("LISTEN_PID", "1", 1);
        std::string seen;
        inFiber([&] {
            seen += std::to_string(inheritedListeners().value().size());
            setenv("LISTEN_PID", std::to_string(getpid()).c_str(), 1);
            const Address second = detail::inheritedAddresses().value().at(1);
            seen += std::to_string(TcpListener::listen(second, {.inherit = true}).value().fd());
            seen += std::to_string(inheritedListeners().value().at(0).fd());
            seen += std::to_string(inheritedListeners().value().size());
        });
        // NOLINTEND(concurrency-mt-unsafe)
        (void)std::fputs(seen.c_str(), stderr);
        _exit(0);
    };
    EXPECT_EXIT(inherit(), testing::ExitedWithCode(0), "0430");
}

} // namespace
} // namespace pinwheel::test
