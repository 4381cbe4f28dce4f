#pragma once

// The commands that tell clients what is in the catalog. Each may wait; the client's fiber only.

#include "client.hpp"

namespace kv::plans {

/// Also COMMAND with no subcommand.
void commandInfo(Client& client, Words words);
void commandCount(Client& client, Words words);
void commandDocs(Client& client, Words words);
void commandList(Client& client, Words words);
void commandGetKeys(Client& client, Words words);
void commandGetKeysAndFlags(Client& client, Words words);
/// The HELP of any command that has subcommands.
void help(Client& client, Words words);

} // namespace kv::plans
