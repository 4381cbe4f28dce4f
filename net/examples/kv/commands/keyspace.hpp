#pragma once

// How the commands on keys become operations. Each may wait; the client's fiber only.

#include "client.hpp"

namespace kv::plans {

template <Operation Run>
void onKey(Client& client, Words words) {
    client.pipeline.addForKey(Run, words.subspan(1));
}

template <Operation Run>
void countKeys(Client& client, Words words) {
    client.pipeline.addForKeys(Run, words.subspan(1), 1);
    client.pipeline.addTotal();
}

void mget(Client& client, Words words);
void mset(Client& client, Words words);
void dbsize(Client& client, Words words);
void flushall(Client& client, Words words);

} // namespace kv::plans
