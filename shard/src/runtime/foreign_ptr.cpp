#include <pinwheel/shard/foreign_ptr.hpp>

#include "runtime/shard.hpp"

#include <pinwheel/core/log.hpp>
#include <pinwheel/shard/detail/messaging/post.hpp>

namespace pinwheel::detail {
namespace {

void sendHome(Home home, void* object, void (*destroy)(void*) noexcept) {
    const auto errand = [object, destroy]() noexcept { destroy(object); };
    if (currentShard != nullptr && currentShard->runtime.serial() == home.runtime) {
        if (currentShard->number == home.shard) return errand();
        if (sendAtOnce(home.shard, Message::of(errand))) return;
    }
    const std::shared_ptr<Inbox> inbox = RuntimeDirectory::findInbox(home.runtime, home.shard);
    if (!inbox || !inbox->post(Inbox::Accepts::WakeUps, errand)) errand();
}

} // namespace

void destroyAt(Home home, void* object, void (*destroy)(void*) noexcept) noexcept {
    try {
        sendHome(home, object, destroy);
    } catch (const std::bad_alloc&) {
        logMessage(LogLevel::Error, "a ForeignPtr's object is leaked: there is no memory to send it home");
    }
}

} // namespace pinwheel::detail
