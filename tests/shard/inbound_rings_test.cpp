#include <support/shards.hpp>

#include "messaging/inbound_rings.hpp"

namespace pinwheel::test {
namespace {

TEST(InboundRings, DropAnEmptyRingWhosePositionHasWrappedIntoAnOldBacklog) {
    onShards(1, [] {
        std::array<detail::Doorbell, 1> doorbells;
        detail::Ring ring{0, detail::GroupId::Main, 16};
        detail::InboundRings inbound{0, doorbells};
        doorbells[0].notify(ring);
        inbound.adoptPendingRings();

        // As it would be, 2^32 messages after this backlog was recorded.
        ring.reader().backlogStart = ring.head();
        ring.reader().backlogSize = 5;

        inbound.treatAllAsIdle();
        inbound.dropIdleRings();
        EXPECT_FALSE(inbound.hasRingsToPoll()); // or the shard could never sleep
    });
}

} // namespace
} // namespace pinwheel::test
