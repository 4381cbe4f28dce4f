#include "failing_allocation.hpp"
#include "support.hpp"

#include <kv/pacer.hpp>

#include <map>
#include <random>

namespace kv::test {
namespace {

TEST(Key, HashesAsOpenSslsSipHash13Does) {
    const HashSecret secret{0x0706050403020100, 0x0f0e0d0c0b0a0908};
    const std::string_view bytes{"\0\1\2\3\4\5\6\7\10\11\12\13\14\15\16", 15};
    EXPECT_EQ(sipHash(bytes.substr(0, 0), secret), 0xabac0158050fc4dc);
    EXPECT_EQ(sipHash(bytes.substr(0, 7), secret), 0xd3927d989bb11140);
    EXPECT_EQ(sipHash(bytes.substr(0, 8), secret), 0x369095118d299a8e);
    EXPECT_EQ(sipHash(bytes, secret), 0xd320d86d2a519956);
    EXPECT_NE(Key::of(bytes).hash, sipHash(bytes, {}));
}

TEST(Store, AgreesWithAMapWhileItGrowsAndShrinks) {
    inFiber([] {
        const BlockCache cache;
        Store store;
        std::map<std::string, std::string> model;
        std::mt19937 random{1};
        const std::string bytes = patterned(3 * maxCopiedBytes);
        for (int step = 0; step < 200'000; ++step) {
            const std::string name = std::to_string(random() % 30'000);
            ASSERT_EQ(valueOf(store, name), model.contains(name) ? std::optional{model[name]} : std::nullopt);
            if (step == 120'000) {
                store.clear();
                model.clear();
            } else if (random() % 3 != 0) {
                const std::size_t size = random() % (random() % 200 == 0 ? 2 * maxCopiedBytes : 100);
                model[name] = bytes.substr(random() % 1000, size);
                Item& item = put(store, name, model[name]);
                if (random() % 2 == 0) store.setExpiry(item, unixNow() + 1h + 1s * (random() % 1000));
            } else if (model.contains(name)) {
                model.erase(name);
                store.erase(*store.find(Key::of(name)));
            }
            ASSERT_EQ(store.items().size(), model.size());
        }
    });
}

TEST(Store, TellsApartKeysWithOneHash) {
    inFiber([] {
        Store store;
        constexpr std::uint64_t lastSlot = ~std::uint64_t{0}; // so that the search wraps round
        for (const char* name : {"a", "b", "c"}) store.put({name, lastSlot}, nullptr, {name});
        store.erase(*store.find({"a", lastSlot}));
        EXPECT_EQ(store.find({"a", lastSlot}), nullptr);
        EXPECT_EQ(store.find({"b", lastSlot})->value().bytes, "b");
        EXPECT_EQ(store.find({"c", lastSlot})->value().bytes, "c");
    });
}

TEST(Store, TellsApartVeryLongKeysAndTakesTurnsToHashThem) {
    inFiber(
        [] {
            Store store;
            const std::string stem = patterned(4 * pieceBytes);
            EXPECT_GE(turnsDuring([&] { put(store, stem + "a", "1"); }), 3U);
            put(store, stem + "b", "2");
            EXPECT_EQ(valueOf(store, stem + "a"), "1");
            EXPECT_EQ(valueOf(store, stem + "b"), "2");
            EXPECT_EQ(valueOf(store, stem), std::nullopt);
            EXPECT_EQ(valueOf(store, stem.substr(0, pieceBytes + 1)), std::nullopt);
        },
        alwaysYielding());
}

TEST(Store, ExpiredKeysDoNotPileUpThoughTheSweepGetsNoTurn) {
    inFiber([] {
        Store store;
        for (int number = 0; number < 10'000; ++number) {
            store.setExpiry(put(store, std::to_string(number), "v"), unixNow() - 1s);
            ASSERT_EQ(store.items().size(), 1U);
        }
    });
}

TEST(Store, AKeyThatMovesToALargerCellStillExpires) {
    inFiber([] {
        Store store;
        const UnixTime when = unixNow() + 5ms;
        const Key key = Key::of("k");
        Item& small = store.put(key, nullptr, {"v"});
        store.setExpiry(small, when);
        EXPECT_EQ(store.put(key, &small, {std::string(1000, 'v')}).expiry(), when);
        while (store.items().size() != 0) pinwheel::sleepFor(1ms);
    });
}

TEST(Store, ClearFreesLaterAndLeavesAReplyItsValue) {
    inFiber([] {
        Store store;
        const std::string bytes = patterned(maxCopiedBytes + 1);
        const Value quoted = put(store, "k", bytes).value();
        store.clear();
        EXPECT_EQ(valueOf(store, "k"), std::nullopt);
        EXPECT_EQ(quoted.owner.use_count(), 2);
        while (quoted.owner.use_count() != 1) pinwheel::sleepFor(1ms);
        EXPECT_EQ(quoted.bytes, bytes);
    });
}

TEST(Store, ClearAllocatesNothing) {
    inFiber([] {
        Store store;
        put(store, "k", patterned(maxCopiedBytes + 1));
        const FailingAllocation failure{0};
        store.clear();
        EXPECT_FALSE(failure.happened());
    });
}

TEST(Store, AFailedAllocationChangesNothing) {
    inFiber([] {
        Store store;
        std::map<std::string, std::string> model;
        int failures = 0;
        const auto putFailingEachAllocation = [&](const std::string& name, const std::string& bytes) {
            for (std::size_t successes = 0;; ++successes) {
                try {
                    const FailingAllocation failure{successes};
                    put(store, name, bytes);
                    break;
                } catch (const std::bad_alloc&) {
                    ++failures;
                }
                ASSERT_EQ(store.items().size(), model.size());
                for (const auto& [known, value] : model) ASSERT_EQ(valueOf(store, known), value);
            }
            model[name] = bytes;
        };
        for (int number = 0; number < 10'000; ++number) putFailingEachAllocation(std::to_string(number), "v");
        for (const std::size_t size : {1000U, 40'000U, 50'000U, 500U}) putFailingEachAllocation("7", patterned(size));
        EXPECT_GT(failures, 10);
    });
}

} // namespace
} // namespace kv::test
