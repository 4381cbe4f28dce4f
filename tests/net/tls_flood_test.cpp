#ifdef PINWHEEL_TLS

#include "tls_fixture.hpp"

namespace pinwheel::test {
namespace {

/// The server has a backlog of key updates to get through, and then one word.
struct TlsFlood : Tls {
    static constexpr int backlog = 2000;

    [[nodiscard]] Ends flooded() {
        Ends ends = handshake(trusting, "localhost");
        for (int i = 0; i < backlog; ++i) {
            EXPECT_EQ(SSL_key_update(ends.client->native(), SSL_KEY_UPDATE_NOT_REQUESTED), 1);
            EXPECT_EQ(SSL_do_handshake(ends.client->native()), 1);
        }
        EXPECT_TRUE(ends.client->writeAll("word"));
        sleepFor(1ms); // for epoll to tell of it

        handled = 0;
        SSL_set_msg_callback_arg(ends.server->native(), &handled);
        SSL_set_msg_callback(ends.server->native(),
                             [](int, int, int type, const void*, std::size_t, SSL*, void* count) {
                                 if (type == SSL3_RT_HANDSHAKE) ++*static_cast<int*>(count);
                             });
        return ends;
    }

    int handled = 0;
    std::array<char, 8> buffer{};
};

TEST_F(TlsFlood, OthersRunWhileAReadGetsThrough) {
    inFiber([&] {
        Ends ends = flooded();
        int mostInOneTurn = 0;
        Fiber<void> observer = spawn([&] {
            int seen = 0;
            while (seen != backlog) {
                mostInOneTurn = std::max(mostInOneTurn, handled - seen);
                seen = handled;
                yield();
            }
        });
        EXPECT_EQ(readUpTo(*ends.server, 4), "word");
        observer.join();
        EXPECT_LT(mostInOneTurn, backlog / 2);
    });
}

TEST_F(TlsFlood, ADeadlineHolds) {
    inFiber([&] {
        Ends ends = flooded();
        EXPECT_EQ(errorOf(ends.server->read(buffer, 0ms)), std::errc::timed_out);
        EXPECT_EQ(errorOf(ends.server->awaitRequest(0ms)), std::errc::timed_out);
        EXPECT_LT(handled, backlog);
        EXPECT_EQ(readUpTo(*ends.server, 4), "word");
    });
}

TEST_F(TlsFlood, EveryWayOfWaitingGetsThroughWithNoFurtherEvent) {
    inFiber([&] {
        Ends ends = flooded();
        EXPECT_TRUE(ends.server->awaitRequest());
        EXPECT_EQ(ends.server->tryRead(buffer).value(), 4U);

        ends = flooded();
        EXPECT_EQ(waitAny({*ends.server}), 0U);
        EXPECT_EQ(ends.server->tryRead(buffer).value(), 4U);

        struct Reader {
            TlsStream& stream;
            std::span<char> buffer;
            Promise<std::size_t> done;
            Tick tick() {
                const std::optional<std::size_t> count = stream.tryRead(buffer).value();
                if (!count) return Tick::WouldBlock;
                done.setValue(*count);
                return Tick::Final;
            }
        };
        ends = flooded();
        Reader reader{*ends.server, buffer, {}};
        Future<std::size_t> count = reader.done.future();
        schedule(std::move(reader));
        EXPECT_EQ(count.receive(), 4U);
    });
}

TEST_F(TlsFlood, TakesNoTurnInTheGroupThatMadeTheStream) {
    inFiber([&] {
        const SchedulingGroup opener{"opener", 1};
        Ends ends = runIn(opener, [&] { return flooded(); });
        const SchedulingGroupStats before = theReactor().groupStats(opener);
        EXPECT_EQ(readUpTo(*ends.server, 4), "word");
        EXPECT_EQ((theReactor().groupStats(opener) - before).delay.count(), 0U);
    });
}

TEST_F(TlsFlood, ClosingInTheMiddleEndsTheRead) {
    inFiber([&] {
        Ends ends = flooded();
        auto reader = spawn([&] { return errorOf(ends.server->read(buffer)); });
        while (handled == 0) yield();
        ends.server->close();
        EXPECT_EQ(reader.join(), Error::Closed);
        sleepFor(1ms);
    });
}

TEST_F(TlsFlood, PlainDataIsNeverHeldBack) {
    inFiber([&] {
        Ends ends = flooded();
        EXPECT_EQ(readUpTo(*ends.server, 4), "word");
        std::string record(16384, 'x');
        for (int round = 0; round < 4; ++round) {
            EXPECT_TRUE(ends.client->writeAll(record) && ends.client->writeAll(record));
            waitUntil([&] { return detail::unacknowledgedBytesOf(ends.clientFd) == 0; });
            EXPECT_EQ(ends.server->read(record, 0ms), record.size());
            EXPECT_EQ(ends.server->read(record, 0ms), record.size());
        }
    });
}

} // namespace
} // namespace pinwheel::test

#endif
