#include "failing_allocation.hpp"
#include "support.hpp"

#include <kv/commands/glob.hpp>
#include <kv/session.hpp>

#include <set>

namespace kv::test {
namespace {

using Stores = pinwheel::Sharded<Store>;

std::string encode(const std::vector<std::string>& words) {
    std::string bytes = "*" + std::to_string(words.size()) + "\r\n";
    for (const std::string& word : words) bytes += "$" + std::to_string(word.size()) + "\r\n" + word + "\r\n";
    return bytes;
}

std::string msetOf(std::size_t firstKey, std::size_t count) {
    std::vector<std::string> words{"MSET"};
    for (std::size_t key = firstKey; key < firstKey + count; ++key)
        words.insert(words.end(), {std::to_string(key), "v"});
    return encode(words);
}

template <std::invocable<const Stores&> F>
void onOneShard(F body) {
    pinwheel::RuntimeOptions options = unpinned(1);
    options.reactor = alwaysYielding();
    pinwheel::Runtime{options}.run([&] { body(Stores{}); });
}

/// Every number of keys that another fiber sees while a client sends the script.
std::set<std::size_t> sizesSeenDuring(const Stores& stores, const std::string& script) {
    std::set<std::size_t> sizes;
    const pinwheel::Fiber<void> observer = pinwheel::spawn([&] {
        for (;; pinwheel::yield()) sizes.insert(stores.local().items().size());
    });
    StreamPair pair = connectedPair();
    const pinwheel::Fiber<void> server = pinwheel::spawn([&] { Session{std::move(pair.server), stores}.run(); });
    EXPECT_TRUE(pair.client.writeAll(script + "QUIT\r\n"));
    EXPECT_THAT(readUpTo(pair.client), testing::EndsWith("+OK\r\n+OK\r\n"));
    return sizes;
}

TEST(Session, ACommandWithVeryManyKeysTakesTurns) {
    onOneShard([](const Stores& stores) {
        const std::set<std::size_t> sizes = sizesSeenDuring(stores, msetOf(0, 20 * keysPerRound));
        EXPECT_EQ(sizes.size(), 21U);
    });
}

TEST(Session, ALongPipelineTakesTurns) {
    onOneShard([](const Stores& stores) {
        std::string script;
        for (int key = 0; key < 10'000; ++key) script += "SET " + std::to_string(key) + " v\n";
        EXPECT_GT(sizesSeenDuring(stores, script).size(), 100U);
    });
}

TEST(Session, ACommandOfOneRoundDoesNotYield) {
    onOneShard([](const Stores& stores) {
        const std::string script = msetOf(0, 1000) + msetOf(1000, keysPerRound) + msetOf(5000, 10);
        EXPECT_THAT(sizesSeenDuring(stores, script), testing::IsSubsetOf({0U, 1000U, 2024U, 2034U}));
    });
}

/// Each answer that one client gets to DBSIZE while another sends the script.
std::set<std::string> sizesToldDuring(const Stores& stores, const std::string& script) {
    StreamPair pair = connectedPair();
    const pinwheel::Fiber<void> server = pinwheel::spawn([&] { Session{std::move(pair.server), stores}.run(); });
    pinwheel::BufferedStream client{std::move(pair.client)};
    std::set<std::string> sizes;
    const auto ask = [&] {
        EXPECT_TRUE(client.writeAll("DBSIZE\r\n"));
        sizes.emplace(client.readUntil("\r\n", 100).value());
    };
    ask();
    const pinwheel::Fiber<void> other = pinwheel::spawn([&] { (void)sizesSeenDuring(stores, script); });
    while (other.handle().alive()) ask();
    ask();
    return sizes;
}

TEST(Session, ACommandOfAnySizeIsAtomicForOtherClientsOfItsShard) {
    onOneShard([](const Stores& stores) {
        EXPECT_THAT(sizesToldDuring(stores, msetOf(0, 20'000)), ElementsAre(":0", ":20000"));
        const std::string large(4 * pieceBytes, 'v');
        EXPECT_THAT(sizesToldDuring(stores, encode({"MSET", "a", large, "b", large, "c", large})),
                    ElementsAre(":20000", ":20003"));
    });
}

TEST(Session, AFailedAllocationCostsOnlyItsConnection) {
    onOneShard([](const Stores& stores) {
        const CapturedLog log;
        const std::string large = patterned(maxCopiedBytes + 1);
        const std::string script = "SET a 1 EX 1000\nMSET b 2 c 3\nINCR a\nCONFIG GET *\nDBSIZE\nnonsense\n" +
                                   encode({"SET", "old", large}) + "GET a\n";
        Store& store = stores.local();
        for (std::size_t successes = 0;; ++successes) {
            store.clear();
            put(store, "old", "before");
            StreamPair pair = connectedPair();
            ASSERT_TRUE(pair.client.writeAll(script));
            ASSERT_TRUE(pair.client.shutdownWrite());
            bool failed = false;
            {
                Session session{std::move(pair.server), stores};
                const FailingAllocation failure{successes};
                session.run();
                failed = failure.happened();
            }
            if (!failed) {
                EXPECT_THAT(readUpTo(pair.client), testing::EndsWith("+OK\r\n$1\r\n2\r\n"));
                EXPECT_GT(successes, 20U);
                break;
            }
            ASSERT_EQ(log.lines().size(), successes + 1);
            EXPECT_THAT(log.lines().back(), HasSubstr("out of memory"));
            EXPECT_THAT(valueOf(store, "old"), testing::AnyOf("before", large));
            EXPECT_THAT(valueOf(store, "a"), testing::AnyOf(std::nullopt, "1", "2"));
        }
    });
}

TEST(Glob, ALongPatternTakesTurnsAndNeverBacktracks) {
    inFiber(
        [] {
            const std::string name(60, 'a');
            std::string pattern;
            for (int i = 0; i < 30; ++i) pattern += "*a";
            EXPECT_TRUE(matchesGlob(pattern, name));
            EXPECT_FALSE(matchesGlob(pattern + "b", name));
            const std::string longClass = "[" + std::string(100'000, 'x') + "a]*";
            EXPECT_GT(turnsDuring([&] { EXPECT_TRUE(matchesGlob(longClass, name)); }), 100U);
        },
        alwaysYielding());
}

} // namespace
} // namespace kv::test
