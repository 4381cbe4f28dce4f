// `staticFiles` on the simulated disk and network, where the seed chooses what is cached and how much each call takes.

#include "simulated.hpp"

#include <pinwheel/core/file_system.hpp>
#include <pinwheel/net/static_files.hpp>

namespace pinwheel::test {
namespace {

/// Runs `body` with the address of a server whose folder has one file, "/big".
void besideFileServer(const std::string& contents, const std::function<void(const Address&)>& body) {
    onShards(2, [&] {
        makeDirectory("/www").value();
        replaceFile("/www/big", contents).value();
        replaceFile("/secret", "secret").value();
        const HttpServer server{loopback(), staticFiles("www")};
        body(server.localAddress());
    });
}

TcpStream requestFile(const Address& server, const std::string& target, const std::string& headers = "") {
    TcpStream client = TcpStream::connect(server).value();
    client.writeAll("GET " + target + " HTTP/1.1\r\nHost: h\r\nConnection: close\r\n" + headers + "\r\n").value();
    return client;
}

std::string downloadFile(const Address& server, const std::string& target, const std::string& headers = "") {
    TcpStream client = requestFile(server, target, headers);
    return readUpTo(client);
}

TEST(SimulatedStaticFiles, AreServedWholeAndInParts) {
    const std::string contents = patterned(100'000);
    expectAllPass(scaled(40), [&](Simulation&) {
        besideFileServer(contents, [&](const Address& server) {
            EXPECT_TRUE(downloadFile(server, "/big").ends_with("\r\n\r\n" + contents));
            const std::string part = downloadFile(server, "/big", "Range: bytes=1000-60999\r\n");
            EXPECT_TRUE(part.ends_with("\r\n\r\n" + contents.substr(1000, 60'000)));
            EXPECT_THAT(downloadFile(server, "/missing"), HasSubstr(" 404 "));
            EXPECT_THAT(downloadFile(server, "/../secret"), HasSubstr(" 404 "));
        });
    });
}

TEST(SimulatedStaticFiles, ThatShrinkNeverGiveOtherBytes) {
    const std::string contents = patterned(300'000);
    const CapturedLog log; // the server reports a file that ends early
    expectAllPass(scaled(40), [&](Simulation& sim) {
        besideFileServer(contents, [&](const Address& server) {
            const File file = File::open("/www/big", File::Mode::ReadWrite).value();
            TcpStream client = requestFile(server, "/big");
            std::string reply = readUpTo(client, 1000);
            file.truncate(sim.random(contents.size())).value();
            reply += readUpTo(client);
            EXPECT_THAT(reply.substr(0, 1000), HasSubstr("Content-Length: 300000\r\n"));
            EXPECT_TRUE(contents.starts_with(reply.substr(reply.find("\r\n\r\n") + 4)));
        });
    });
}

TEST(SimulatedStaticFiles, GiveOneRunForOneSeed) {
    const auto download = [](Simulation&) {
        besideFileServer(patterned(100'000), [](const Address& server) { downloadFile(server, "/big"); });
    };
    EXPECT_EQ(simulate({.seed = 7}, download).fingerprint, simulate({.seed = 7}, download).fingerprint);
}

} // namespace
} // namespace pinwheel::test
