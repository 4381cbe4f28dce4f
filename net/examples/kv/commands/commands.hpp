#pragma once

#include "client.hpp"

namespace kv {

/// Adds a command to the client's pipeline. Its words must last until that has run. May wait; the client's fiber only.
void plan(Client& client, Words words);

void replyWrongArity(Reply reply, std::string_view command);

} // namespace kv
