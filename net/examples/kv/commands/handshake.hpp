#pragma once

// The commands about the connection and the server, which clients send on connecting. Each may wait; the client's fiber
// only.

#include "client.hpp"

namespace kv::plans {

void ping(Client& client, Words words);
void echo(Client& client, Words words);
void quit(Client& client, Words words);
void hello(Client& client, Words words);
void auth(Client& client, Words words);
void select(Client& client, Words words);
void clientId(Client& client, Words words);
void clientGetName(Client& client, Words words);
void clientSetName(Client& client, Words words);
void clientSetInfo(Client& client, Words words);
void configGet(Client& client, Words words);
void info(Client& client, Words words);

} // namespace kv::plans
