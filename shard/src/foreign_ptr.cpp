#include <pinwheel/shard/foreign_ptr.hpp>

#include "shard.hpp"

#include <pinwheel/shard/detail/post.hpp>

namespace pinwheel::detail {

void destroyAt(Home home, void* object, void (*destroy)(void*) noexcept) noexcept {
    const auto errand = [object, destroy]() noexcept { destroy(object); };
    if (currentShard != nullptr && currentShard->cluster.serial() == home.runtime) {
        if (currentShard->number == home.shard) return errand();
        if (sendAtOnce(home.shard, Message::of(errand))) return;
    }
    const std::shared_ptr<Inbox> inbox = Cluster::inboxOf(home.runtime, home.shard);
    if (!inbox || !inbox->post(Inbox::Accepts::WakeUps, errand)) errand();
}

} // namespace pinwheel::detail
