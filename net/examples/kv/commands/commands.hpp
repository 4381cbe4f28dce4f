#pragma once

#include "client.hpp"

namespace kv {

/// Adds a command to the client's pipeline. The words must last until the pipeline has run. May wait; the client's
/// fiber only.
void plan(Client& client, Words words);
/// In place of `plan`, for a command that the server has no time for.
void refuseForOverload(Client& client);

void replyWrongArity(Reply reply, std::string_view command);

} // namespace kv
