// How scheduling groups divide the disk.

#include "scripted_disk.hpp"

#include <io/files/queue/disk_shares.hpp>
#include <support/groups.hpp>

namespace pinwheel::test {
namespace {

/// One shard's policy, before a disk that serves pieces in the order given, and takes no time.
class ModelShard {
public:
    using Queue = std::deque<std::tuple<ModelShard*, detail::GroupId, std::size_t>>;

    ModelShard(detail::DiskUsers& users, Queue& disk) : shares{users}, disk_{disk} {}

    /// Starts all that it may, of groups that wait without end.
    void fill(Clock::time_point time) {
        shares.lookForRivals(time);
        while (inFlight < depth) {
            const std::optional<detail::GroupId> group = shares.next();
            if (!group) return;
            const std::size_t bytes = std::min(sizes.at(*group), shares.longestPiece());
            shares.started(*group, bytes);
            disk_.emplace_back(this, *group, bytes);
            ++inFlight;
        }
    }

    void add(SchedulingGroup group, std::size_t size = pageSize) {
        sizes[idOf(group)] = size;
        shares.setWaiting(idOf(group), true);
    }

    detail::DiskShares shares;
    std::map<detail::GroupId, std::size_t> sizes;
    std::size_t depth = 128;
    std::size_t inFlight = 0;

private:
    Queue& disk_;
};

struct DiskPolicy : testing::Test {
    /// Gives how many of the pieces were `group`'s.
    int serve(int pieces, SchedulingGroup group) {
        int served = 0;
        for (int i = 0; i < pieces; ++i) {
            shard.fill(time);
            otherShard.fill(time);
            const auto [owner, id, bytes] = disk.front();
            disk.pop_front();
            owner->shares.ended(id, bytes);
            --owner->inFlight;
            served += id == idOf(group) ? 1 : 0;
        }
        return served;
    }

    [[nodiscard]] auto inFlightOf(SchedulingGroup group) const {
        return std::ranges::count(disk, idOf(group), [](const auto& piece) { return std::get<1>(piece); });
    }

    const SchedulingGroup tiny{"disk 1", 1};
    const SchedulingGroup small{"disk 100", 100};
    const SchedulingGroup middle{"disk 130", 130};
    const SchedulingGroup large{"disk 300", 300};
    Clock::time_point time{1h};
    detail::DiskUsers users;
    ModelShard::Queue disk;
    ModelShard shard{users, disk};
    ModelShard otherShard{users, disk};
};

TEST_F(DiskPolicy, AGroupIsHeldToAFewPiecesOnlyWhileAnotherHasLatelyUsedTheDisk) {
    shard.add(small);
    shard.fill(time);
    EXPECT_EQ(disk.size(), 128U);
    EXPECT_FALSE(shard.shares.isHeldBack(idOf(small)));

    users.noteUse(idOf(middle), time);
    serve(200, small);
    time += 90ms;
    shard.fill(time);
    EXPECT_EQ(disk.size(), 4U);
    EXPECT_TRUE(shard.shares.isHeldBack(idOf(small)));

    time += 20ms;
    shard.fill(time);
    EXPECT_EQ(disk.size(), 128U);
}

TEST_F(DiskPolicy, DividesOneShardsPiecesByTheSharesAtAnyDepth) {
    shard.add(small);
    shard.add(middle);
    for (const std::size_t depth : {128U, 4U, 1U}) {
        shard.depth = depth;
        serve(100, small);
        EXPECT_NEAR(serve(2300, small), 1000, 10) << depth;
    }
}

TEST_F(DiskPolicy, ChargesForBytesAndCutsLongTransfers) {
    shard.add(small, mib);
    shard.add(large);
    serve(100, small);
    // A long piece has the load of 3.33 short ones, and its group has a third of the shares.
    EXPECT_NEAR(serve(1100, small), 100, 3);
}

TEST_F(DiskPolicy, DividesTheDiskBetweenShards) {
    shard.add(small);
    otherShard.add(large);
    serve(500, small);
    EXPECT_NEAR(serve(1000, small), 250, 50);
}

TEST_F(DiskPolicy, AThirdGroupWithFewSharesLoosensNobodysAllowance) {
    users.noteUse(idOf(large), time);
    shard.add(small);
    otherShard.add(tiny);
    serve(500, small);
    EXPECT_LE(inFlightOf(small), 4);
    EXPECT_LE(inFlightOf(tiny), 1);
    EXPECT_GT(serve(100, tiny), 0);
}

TEST_F(DiskPolicy, ANewcomerStartsAtOnceBesideAGroupThatIsFarOverItsAllowance) {
    shard.depth = 100;
    shard.add(large);
    shard.fill(time);
    shard.depth = 128;
    shard.add(small);
    shard.fill(time);
    EXPECT_EQ(inFlightOf(large), 100);
    EXPECT_EQ(inFlightOf(small), 1);
}

using DiskSharing = OnScriptedDisk;
INSTANTIATE_TEST_SUITE_P(, DiskSharing, bothBackends);

TEST_P(DiskSharing, GivesEachGroupItsShareHoweverManyFibersItHas) {
    // A read's offset tells whose it is. Each call has many ranges, so no group runs dry while it waits for the CPU.
    std::mutex mutex;
    std::vector<std::uint64_t> order;
    disk.beforeTransfer = [&](detail::IoCommand& command) {
        const std::lock_guard lock{mutex};
        order.push_back(command.offset);
        return Result<void>{};
    };
    config.maxFileOperations = 1; // so that the disk sees the pieces in the order in which they start
    run([&] {
        const File file = scratch.fileWith("ab");
        const auto read = [&](std::uint64_t offset, std::size_t count) {
            char byte = 0;
            std::vector<File::Range> ranges(count, {offset, {&byte, 1}});
            EXPECT_TRUE(file.readMany(ranges));
        };
        disk.transfers.shut();
        Scope readers;
        for (int i = 0; i < 50; ++i) readers.spawn(SchedulingGroup{"disk 100", 100}, [&] { read(0, 10); });
        for (int i = 0; i < 16; ++i) readers.spawn(SchedulingGroup{"disk 300", 300}, [&] { read(1, 25); });
        waitUntil([] { return statsNow().fileOperationsQueued == 66; });
        disk.transfers.open();
        readers.join().value();
    });
    EXPECT_NEAR(static_cast<double>(std::count(order.begin() + 20, order.begin() + 420, 0U)), 100, 2);
}

/// Each of its pieces takes the reactor's thread 10 us of driven time to start, and ends at once.
class CostlyRing final : public detail::IoRing {
public:
    explicit CostlyRing(Duration& spent) : spent_{spent} {}

    [[nodiscard]] int fd() const noexcept override { return eventFd_.get(); }
    void prepare(const detail::IoCommand& command, void* token) noexcept override {
        prepared_.push_back({token, command.memory.size()});
    }
    bool submit() noexcept override {
        work(10us * prepared_.size(), spent_);
        completed_.insert(completed_.end(), prepared_.begin(), prepared_.end());
        prepared_.clear();
        return true;
    }
    [[nodiscard]] bool hasCompletions() const noexcept override { return !completed_.empty(); }
    std::span<const Completion> takeCompletions() noexcept override {
        taken_ = std::exchange(completed_, {});
        return taken_;
    }

private:
    Duration& spent_;
    const detail::Descriptor eventFd_ = detail::platform().makeEventFd();
    std::vector<Completion> prepared_;
    std::vector<Completion> completed_;
    std::vector<Completion> taken_;
};

TEST_F(WithGroups, TheCpuTimeOfAGroupsTransfersCountsAgainstItsShares) {
    ScriptedDisk disk;
    disk.newRing = [&] { return std::make_unique<CostlyRing>(smallDone); };
    inDrivenTime([&] {
        const File file = File::open("/dev/null").value();
        char byte = 0;
        std::vector<File::Range> ranges(100'000, {0, {&byte, 1}});
        Fiber<Result<void>> scan = spawn(small, [&] { return file.readMany(ranges); });
        competeFor(200ms);
        EXPECT_NEAR(smallShare(), 0.25, 0.02);
        EXPECT_EQ(theReactor().groupStats(small).busy, smallDone);

        scan.cancel();
        EXPECT_EQ(codeOf([&] { return scan.join(); }), std::errc::operation_canceled);
    });
}

TEST_P(DiskSharing, LetsAShortCallPassALongOneOfItsOwnGroup) {
    config.maxFileOperations = 1;
    run([&] {
        const File file = scratch.fileWith(noise(8 * mib));
        std::string whole(8 * mib, '\0');
        Fiber<Result<std::size_t>> scan = spawn([&] { return file.readAt(0, whole); });
        yield();
        std::array<char, 1> byte{};
        EXPECT_EQ(file.readAt(0, byte), 1U);
        EXPECT_TRUE(scan.handle().alive());
        EXPECT_EQ(scan.join(), 8 * mib);
    });
}

} // namespace
} // namespace pinwheel::test
