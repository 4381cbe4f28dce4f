#include <pinwheel/shard/foreign_ptr.hpp>

#include "runtime/shard.hpp"

#include <pinwheel/core/log.hpp>
#include <pinwheel/shard/detail/messaging/post.hpp>

namespace pinwheel::detail {
namespace {

/// Tries the cheapest way first: in place, through a ring, and then through the home shard's inbox.
void sendHome(Home home, void* object, void (*destroy)(void*) noexcept) {
    const auto destroyObject = [object, destroy]() noexcept { destroy(object); };
    if (currentShard != nullptr && currentShard->runtime.serial() == home.runtime) {
        if (currentShard->number == home.shard) {
            destroyObject();
            return;
        }
        const bool sent = sendAtOnce(home.shard, Message::of(destroyObject));
        if (sent) return;
    }
    if (const std::shared_ptr<Inbox> inbox = RuntimeDirectory::findInbox(home.runtime, home.shard)) {
        const Result<void> posted = inbox->postInGroup(Inbox::Accepts::WakeUps, destroyObject);
        if (posted) return;
    }
    destroyObject(); // the home shard has ended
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
