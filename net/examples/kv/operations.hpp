#pragma once

// What a command does on the shard that owns its key.

#include "resp.hpp"
#include "store.hpp"

namespace kv {

/// Gets the words from the key on. It writes a reply, or gives a count for its command to add up.
using Operation = std::int64_t (*)(Store& store, Words words, Reply reply);

namespace operations {
std::int64_t get(Store& store, Words words, Reply reply);
std::int64_t set(Store& store, Words words, Reply reply);
std::int64_t setQuietly(Store& store, Words words, Reply reply);
std::int64_t increment(Store& store, Words words, Reply reply);
std::int64_t decrement(Store& store, Words words, Reply reply);
std::int64_t expire(Store& store, Words words, Reply reply);
std::int64_t timeToLive(Store& store, Words words, Reply reply);
std::int64_t erase(Store& store, Words words, Reply reply);
std::int64_t exists(Store& store, Words words, Reply reply);
std::int64_t countAll(Store& store, Words words, Reply reply);
std::int64_t eraseAll(Store& store, Words words, Reply reply);
} // namespace operations

} // namespace kv
