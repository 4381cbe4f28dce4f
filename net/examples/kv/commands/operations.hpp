#pragma once

// What a command does on the shard that owns its key. An operation may wait while it reads long arguments, but never
// once it has looked its key up, so it is atomic. Fibers of that shard only.

#include "../reply.hpp"
#include "../resp.hpp"
#include "../store/store.hpp"

namespace kv {

/// What an operation is given.
struct Call {
    Store& store;
    Key key;
    Words arguments; ///< The words after the key.
    Reply reply;
    std::int64_t& count; ///< For commands that reply with a sum over keys or shards.
};

using Operation = void (*)(const Call& call);

namespace operations {

// Each of these operations writes its own reply.
void get(const Call& call);
void set(const Call& call);
void increment(const Call& call);
void decrement(const Call& call);
void expire(const Call& call);
void timeToLive(const Call& call);

// These operations write no reply: their command writes one for all its keys or shards.
void setWithoutReply(const Call& call);
void erase(const Call& call);
void exists(const Call& call);
void countAll(const Call& call);
void eraseAll(const Call& call);

} // namespace operations
} // namespace kv
