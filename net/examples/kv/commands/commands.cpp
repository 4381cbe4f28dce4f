#include "commands.hpp"

#include "catalog.hpp"

#include <fmt/format.h>

namespace kv {
namespace {

void replyUnknownCommand(Reply reply, Words words) {
    std::string arguments;
    for (std::size_t i = 1; i < words.size() && arguments.size() < maxExcerptBytes; ++i)
        arguments += fmt::format("'{}' ", excerpt(words[i], maxExcerptBytes - arguments.size()));
    reply.error(fmt::format("ERR unknown command '{}', with args beginning with: {}", excerpt(words[0]), arguments));
}

void replyUnknownSubcommand(Reply reply, const Command& parent, std::string_view word) {
    reply.error(fmt::format("ERR unknown subcommand '{}'. Try {} HELP.", excerpt(word), toUpper(parent.name)));
}

/// A web page can make a browser send HTTP here, and its body would be read as commands.
bool looksLikeHttp(Words words) { return is(words[0], "post") || is(words[0], "host:"); }

} // namespace

void replyWrongArity(Reply reply, std::string_view command) {
    reply.error(fmt::format("ERR wrong number of arguments for '{}' command", command));
}

void refuseForOverload(Client& client) {
    client.pipeline.beginCommand(nullptr);
    client.reply().error("BUSY the server is overloaded; try again later");
}

void plan(Client& client, Words words) {
    const Command* command = findCommand(words);
    client.pipeline.beginCommand(command);
    if (command != nullptr && command->takes(words.size())) {
        command->plan(client, words);
    } else if (command != nullptr) {
        replyWrongArity(client.reply(), command->name);
    } else if (const Command* parent = findCommand(words.first(1))) {
        replyUnknownSubcommand(client.reply(), *parent, words[1]);
    } else if (looksLikeHttp(words)) {
        client.closing = true;
    } else {
        replyUnknownCommand(client.reply(), words);
    }
}

} // namespace kv
