#include <support/certificates.hpp>
#include <support/sockets.hpp>

namespace pinwheel::test {
namespace {

template <Stream From, Stream To>
Result<void> pump(From& from, To& to) {
    std::array<char, 16384> buffer{};
    for (;;) {
        const std::size_t count = PINWHEEL_TRY(from.read(buffer));
        if (count == 0) return to.shutdownWrite();
        PINWHEEL_TRY(to.writeAll(std::string_view{buffer.data(), count}));
    }
}

/// Both ends send in bulk at once. The origin sends its last word only when it has seen the client's half-close.
template <typename Accept, typename Connect>
void expectFullDuplex(Accept accept, Connect connect) {
    const std::string up = patterned(static_cast<std::size_t>(scaled(40'000'000)));
    const std::string down = up.substr(7);
    onShards(2, [&] {
        const TcpServer origin{loopback(), [&](TcpStream tcp) {
                                   auto stream = accept(std::move(tcp));
                                   Fiber<bool> sender = spawn([&] { return stream.writeAll(down).has_value(); });
                                   EXPECT_TRUE(readUpTo(stream) == up);
                                   EXPECT_TRUE(sender.join() && stream.writeAll("last") && stream.shutdownWrite());
                               }};
        const TcpServer proxy{loopback(), [&](TcpStream tcp) {
                                  BufferedStream near{accept(std::move(tcp)), {.autoFlush = false}};
                                  auto far = connect(origin.localAddress());
                                  Scope both;
                                  both.spawn([&] { return pump(near, far); });
                                  both.spawn([&] { return pump(far, near); });
                                  EXPECT_EQ(errorOf(both.join()), std::error_code{});
                              }};
        auto client = connect(proxy.localAddress());
        Fiber<bool> sender = spawn([&] { return client.writeAll(up) && client.shutdownWrite(); });
        EXPECT_TRUE(readUpTo(client) == down + "last");
        EXPECT_TRUE(sender.join());
    });
}

TEST(Proxy, IsFullDuplexAndPassesOnAHalfClose) {
    expectFullDuplex([](TcpStream stream) { return stream; },
                     [](const Address& address) { return TcpStream::connect(address).value(); });
}

#ifdef PINWHEEL_TLS

TEST(Proxy, IsFullDuplexAndPassesOnAHalfCloseOverTls) {
    const Certificate certificate;
    const TlsContext server = TlsContext::server(certificate.file(), certificate.keyFile());
    const TlsContext client = TlsContext::client({.caFile = certificate.file()});
    expectFullDuplex([&](TcpStream stream) { return TlsStream::accept(std::move(stream), server).value(); },
                     [&](const Address& address) {
                         return TlsStream::connect(TcpStream::connect(address).value(), client, "localhost").value();
                     });
}

#endif

} // namespace
} // namespace pinwheel::test
