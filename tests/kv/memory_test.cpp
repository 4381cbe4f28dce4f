#include "support.hpp"

#include <kv/memory/input.hpp>
#include <kv/memory/output.hpp>

#include <random>

namespace kv::test {
namespace {

TEST(BlockCache, ReusesABlockAndFreesTheSurplusLater) {
    inSimulatedTime([] {
        const BlockCache cache;
        constexpr std::size_t size = 4 * BlockCache::reserveBytes;
        const char* first = Block{size}.data();
        EXPECT_EQ(cache.bytes(), size);
        EXPECT_TRUE(Block{size - 1}.data() == first);
        pinwheel::sleepFor(1s);
        EXPECT_EQ(cache.bytes(), 0U);
    });
}

TEST(BlockCache, KeepsWhatASteadyLoadUses) {
    inSimulatedTime([] {
        const BlockCache cache;
        constexpr std::size_t size = 4 * BlockCache::reserveBytes;
        for (int round = 0; round < 100; ++round) {
            EXPECT_EQ(Block{size}.size(), size);
            pinwheel::sleepFor(7ms);
            ASSERT_EQ(cache.bytes(), size);
        }
    });
}

TEST(Block, ALongCopyTakesTurns) {
    inFiber(
        [] {
            const std::string bytes = patterned(8 * pieceBytes + 1);
            Value value;
            EXPECT_GE(turnsDuring([&] { value = Value::of(bytes); }), 8U);
            EXPECT_TRUE(value.bytes == bytes);
        },
        alwaysYielding());
}

TEST(Pool, ASlabGoesWithItsLastCell) {
    inFiber([] {
        const BlockCache cache;
        Pool pool;
        void* first = pool.allocate(100);
        void* second = pool.allocate(100);
        pool.deallocate(first);
        EXPECT_EQ(cache.bytes(), 0U);
        pool.deallocate(second);
        EXPECT_GT(cache.bytes(), 0U);
    });
}

TEST(Pool, ReusesWhatItDroppedThoughNobodyFreesThat) {
    inFiber([] {
        const BlockCache cache;
        Pool pool;
        const void* first = pool.allocate(100);
        pool.dropAll();
        EXPECT_EQ(pool.allocate(100), first);
    });
}

TEST(Input, MovesALongCommandLessThanTwiceInAll) {
    inFiber([] {
        const std::string bytes = patterned(4'000'000);
        Input input;
        std::size_t moved = 0;
        for (std::size_t done = 0; done < bytes.size(); done += 1000) {
            const char* before = input.bytes().data();
            input.commit(bytes.copy(input.room().data(), 1000, done));
            if (input.bytes().data() != before) moved += done;
        }
        EXPECT_TRUE(input.bytes() == bytes);
        EXPECT_LT(moved, 2 * bytes.size());
    });
}

TEST(Output, KeepsTheOrderOfCopiedAndSharedBytes) {
    inFiber([] {
        const std::string bytes = patterned(3 * maxCopiedBytes);
        std::mt19937 random{1};
        Output batch;
        Output replies;
        std::string added;
        std::string taken;
        const auto take = [&](std::size_t most) {
            std::array<std::string_view, 4> pieces;
            const std::size_t before = taken.size();
            for (const std::string_view piece : replies.front(pieces))
                taken += piece.substr(0, most - (taken.size() - before));
            replies.consume(taken.size() - before);
        };
        for (int step = 0; step < 3000; ++step) {
            const std::size_t size = random() % (random() % 10 == 0 ? bytes.size() : 300);
            const std::string part = bytes.substr(random() % 100, size);
            batch.append(Value::of(part));
            added += part;
            batch.moveTo(replies, random() % 2 == 0 ? batch.size() : batch.size() / 2);
            take(random() % 20'000);
        }
        batch.moveTo(replies, batch.size());
        while (!replies.empty()) take(SIZE_MAX);
        EXPECT_TRUE(taken == added);
    });
}

TEST(Output, LeavesBytesWhereTheyAre) {
    Output output;
    std::array<std::string_view, 1> pieces;
    output.append("abc");
    const char* start = output.front(pieces)[0].data();
    output.append(std::string(1'000'000, 'x'));
    output.consume(1);
    EXPECT_TRUE(output.front(pieces)[0].data() == start + 1);
}

} // namespace
} // namespace kv::test
