// Adopted listeners, moves and shedding in a TcpServer, and the servers that stand beside one.

#include "loopback.hpp"

#include <pinwheel/net/agent_server.hpp>
#include <pinwheel/net/checked_handler.hpp>

#include <gtest/gtest.h>
#include <unistd.h>

using namespace pinwheel;
using namespace std::chrono_literals;

namespace {

/// Carries a text to shard 1, and sends it from there.
Result<void> answerAfterAMove(TcpStream tcp) {
    EXPECT_FALSE(tcp.suggestedShard());
    EXPECT_FALSE(tcp.shouldShed());
    if (!tcp.carriedState().has_value()) tcp.carriedState() = std::string{"carried\n"};
    if (thisShard() != 1) return tcp.moveTo(1);

    BufferedStream stream{std::move(tcp)};
    EXPECT_FALSE(stream.suggestedShard());
    EXPECT_FALSE(stream.shouldShed());
    stream.setWriteTimeout(1min);
    EXPECT_TRUE(stream.writeTimeout() == 1min);
    PINWHEEL_TRY(stream.writeAll(std::any_cast<std::string>(stream.inner().carriedState())));
    return stream.flush();
}

std::string firstLineFrom(const Address& server) {
    BufferedStream client{TcpStream::connect(server).value()};
    return std::string{client.readUntil("\n", 100).value()};
}

} // namespace

TEST(Servers, OnAnAdoptedListener) {
    onTwoShards([] {
        EXPECT_TRUE(inheritedListeners().value().empty());
        const TcpListener kept = TcpListener::listen(anyPort(), {.inherit = true}).value();
        const ServerOptions options{.balancing = Balancing::Adaptive,
                                    .spareDescriptors = 2,
                                    .group = SchedulingGroup::main(),
                                    .drainGrace = 1ms,
                                    .shedding = true};
        const TcpServer server{TcpListener::adopt(dup(kept.fd())).value(), checkedHandler(answerAfterAMove), options};
        EXPECT_TRUE(firstLineFrom(kept.localAddress()) == "carried");
    });
}

TEST(Servers, Agent) {
    onTwoShards([] {
        const TcpServer server{anyPort(), [](TcpStream) {}};
        const AgentServer agent{theRuntime(), anyPort()};
        EXPECT_TRUE(firstLineFrom(agent.localAddress()).starts_with("ready "));
        server.announceDrain();
        EXPECT_TRUE(firstLineFrom(agent.localAddress()) == "drain");
        agent.awaitDrainHeard(1ms);
    });
}

TEST(Servers, AdminOptions) {
    const Runtime runtime{{.shards = 1, .pin = false}};
    const AdminServer admin{runtime, anyPort(), {.allowTraces = true}};
    EXPECT_TRUE(admin.localAddress().port() != 0);
}

static_assert(requires(const Runtime& runtime) { AdminServer{runtime, {.allowTraces = true}}; });
static_assert(std::movable<AgentServer>);
