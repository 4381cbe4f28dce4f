#include "keyspace.hpp"

#include "commands.hpp"

namespace kv::plans {

void mget(Client& client, Words words) {
    client.reply().array(words.size() - 1);
    client.pipeline.addForKeys(operations::get, words.subspan(1), 1);
}

void mset(Client& client, Words words) {
    if (words.size() % 2 == 0) {
        replyWrongArity(client.reply(), "mset");
        return;
    }
    client.pipeline.addForKeys(operations::setWithoutReply, words.subspan(1), 2);
    client.reply().ok();
}

void dbsize(Client& client, Words) {
    client.pipeline.addForAll(operations::countAll);
    client.pipeline.addTotal();
}

void flushall(Client& client, Words words) {
    const bool hasMode = words.size() == 2 && (is(words[1], "sync") || is(words[1], "async"));
    if (words.size() != 1 && !hasMode) {
        client.reply().error(syntaxError);
        return;
    }
    client.pipeline.addForAll(operations::eraseAll);
    client.reply().ok();
}

} // namespace kv::plans
