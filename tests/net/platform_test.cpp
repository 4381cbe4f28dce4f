#include "forwarding_platform.hpp"

#include <support/sockets.hpp>

#ifdef PINWHEEL_TLS
#include "tls_fixture.hpp"
#endif

namespace pinwheel::test {
namespace {

TEST(SocketPlatform, ALookUpUsesThatOfTheThreadThatAsked) {
    struct FixedNames : ForwardingPlatform {
        Result<std::vector<Address>> lookUp(const std::string&, std::uint16_t) override { return answer; }
        const std::vector<Address> answer{Address::parse("127.0.0.9:9").value()};
    } names;
    inFiber([&] { EXPECT_EQ(resolve("localhost:80"), names.answer); });
}

#ifdef PINWHEEL_TLS

TEST_F(Tls, OpenSslReachesTheSocketOnlyThroughThePlatform) {
    struct CountingBytes : ForwardingPlatform {
        ssize_t send(int fd, std::string_view bytes) noexcept override {
            const ssize_t count = ForwardingPlatform::send(fd, bytes);
            if (count > 0) sent += static_cast<std::uint64_t>(count);
            return count;
        }
        ssize_t receive(int fd, std::span<char> buffer) noexcept override {
            const ssize_t count = ForwardingPlatform::receive(fd, buffer);
            if (count > 0) received += static_cast<std::uint64_t>(count);
            return count;
        }
        std::uint64_t sent = 0;
        std::uint64_t received = 0;
    } counts;
    inFiber([&] {
        Ends ends = handshake(trusting, "localhost");
        EXPECT_TRUE(ends.server->writeAll("word"));
        EXPECT_EQ(readUpTo(*ends.client, 4), "word");

        const std::uint64_t writtenByOpenSsl = BIO_number_written(SSL_get_wbio(ends.client->native())) +
                                               BIO_number_written(SSL_get_wbio(ends.server->native()));
        EXPECT_GT(writtenByOpenSsl, 0U);
        EXPECT_EQ(counts.sent, writtenByOpenSsl);
        EXPECT_EQ(counts.received, writtenByOpenSsl);
    });
}

#endif

} // namespace
} // namespace pinwheel::test
