#include "commands.hpp"

#include <fmt/format.h>

namespace kv {
namespace {

/// The release of Redis whose replies these are. Clients choose their features by it.
constexpr std::string_view redisVersion = "7.0.0";

/// What Redis quotes of a word in an error.
std::string_view excerpt(std::string_view word, std::size_t most = 128) {
    return word.substr(0, std::min(word.find('\0'), most));
}

void wrongArity(Pipeline& pipeline, std::string_view name) {
    pipeline.reply().error(fmt::format("ERR wrong number of arguments for '{}' command", name));
}

void unknownSubcommand(Pipeline& pipeline, std::string_view command, Words words) {
    pipeline.reply().error(fmt::format("ERR unknown subcommand '{}'. Try {} HELP.", excerpt(words[1]), command));
}

template <Operation Run>
void onKey(Pipeline& pipeline, Words words) {
    pipeline.addForKey(Run, words.subspan(1));
}

template <Operation Run>
void countKeys(Pipeline& pipeline, Words words) {
    for (std::size_t i = 1; i < words.size(); ++i) pipeline.addForKey(Run, words.subspan(i));
    pipeline.addTotal();
}

void mget(Pipeline& pipeline, Words words) {
    pipeline.reply().array(words.size() - 1);
    for (std::size_t i = 1; i < words.size(); ++i) pipeline.addForKey(operations::get, words.subspan(i));
}

void mset(Pipeline& pipeline, Words words) {
    if (words.size() % 2 == 0) return wrongArity(pipeline, "mset");
    for (std::size_t i = 1; i < words.size(); i += 2) pipeline.addForKey(operations::setQuietly, words.subspan(i));
    pipeline.reply().status("OK");
}

void dbsize(Pipeline& pipeline, Words) {
    pipeline.addForAll(operations::countAll);
    pipeline.addTotal();
}

void flushall(Pipeline& pipeline, Words words) {
    if (words.size() > 2 || (words.size() == 2 && !is(words[1], "sync") && !is(words[1], "async")))
        return pipeline.reply().error(syntaxError);
    pipeline.addForAll(operations::eraseAll);
    pipeline.reply().status("OK");
}

void echo(Pipeline& pipeline, Words words) {
    words.size() == 1 ? pipeline.reply().status("PONG") : pipeline.reply().bulk(words[1]);
}

void info(Pipeline& pipeline, Words) {
    const std::string text =
        fmt::format("# Server\r\nredis_version:{}\r\nserver_name:pinwheel-kv\r\nshards:{}\r\nloading:0\r\n",
                    redisVersion, pinwheel::shardCount());
    const Reply reply = pipeline.reply();
    reply.resp3 ? void(reply.text += fmt::format("={}\r\ntxt:{}\r\n", text.size() + 4, text)) : reply.bulk(text);
}

void hello(Pipeline& pipeline, Words words) {
    const std::optional<std::int64_t> version = words.size() > 1 ? parseInteger(words[1]) : 2 + int{pipeline.resp3};
    if (!version) return pipeline.reply().error("ERR Protocol version is not an integer or out of range");
    if (version != 2 && version != 3) return pipeline.reply().error("NOPROTO unsupported protocol version");
    if (words.size() > 2 && (words.size() != 4 || !is(words[2], "setname"))) {
        return pipeline.reply().error(fmt::format("ERR Syntax error in HELLO option '{}'", excerpt(words[2])));
    }
    pipeline.resp3 = version == 3;
    const Reply reply = pipeline.reply();
    reply.map(7);
    for (const std::string_view word : {"server", "redis", "version", redisVersion.data(), "proto"}) reply.bulk(word);
    reply.integer(*version);
    reply.bulk("id");
    reply.integer(0);
    for (const std::string_view word : {"mode", "standalone", "role", "master", "modules"}) reply.bulk(word);
    reply.array(0);
}

void select(Pipeline& pipeline, Words words) {
    if (words[1] == "0") return pipeline.reply().status("OK");
    pipeline.reply().error(parseInteger(words[1]) ? "ERR DB index is out of range" : notAnInteger);
}

void client(Pipeline& pipeline, Words words) {
    is(words[1], "setinfo") || is(words[1], "setname") ? pipeline.reply().status("OK")
                                                       : unknownSubcommand(pipeline, "CLIENT", words);
}

void config(Pipeline& pipeline, Words words) {
    if (!is(words[1], "get")) return unknownSubcommand(pipeline, "CONFIG", words);
    if (words.size() == 2) return wrongArity(pipeline, "config|get");
    std::map<std::string_view, std::string_view> settings{{"save", ""}, {"appendonly", "no"}, {"databases", "1"}};
    std::erase_if(settings, [&](const auto& setting) {
        return std::ranges::none_of(words.subspan(2),
                                    [&](std::string_view word) { return word == "*" || is(word, setting.first); });
    });
    pipeline.reply().map(settings.size());
    for (const auto& [name, value] : settings) pipeline.reply().bulk(name), pipeline.reply().bulk(value);
}

void command(Pipeline& pipeline, Words words) {
    words.size() > 1 && is(words[1], "docs") ? pipeline.reply().map(0) : pipeline.reply().array(0);
}

void unknownCommand(Pipeline& pipeline, Words words) {
    std::string arguments;
    for (std::size_t i = 1; i < words.size() && arguments.size() < 128; ++i)
        arguments += fmt::format("'{}' ", excerpt(words[i], 128 - arguments.size()));
    pipeline.reply().error(
        fmt::format("ERR unknown command '{}', with args beginning with: {}", excerpt(words[0]), arguments));
}

struct Command {
    std::string_view name;
    std::size_t leastWords;
    std::size_t mostWords;
    void (*plan)(Pipeline&, Words);
};

constexpr std::size_t many = SIZE_MAX;
constexpr auto commands = std::to_array<Command>({
    {"get", 2, 2, onKey<operations::get>},
    {"set", 3, many, onKey<operations::set>},
    {"incr", 2, 2, onKey<operations::increment>},
    {"incrby", 3, 3, onKey<operations::increment>},
    {"decr", 2, 2, onKey<operations::decrement>},
    {"decrby", 3, 3, onKey<operations::decrement>},
    {"expire", 3, many, onKey<operations::expire>},
    {"ttl", 2, 2, onKey<operations::timeToLive>},
    {"del", 2, many, countKeys<operations::erase>},
    {"exists", 2, many, countKeys<operations::exists>},
    {"mget", 2, many, mget},
    {"mset", 3, many, mset},
    {"dbsize", 1, 1, dbsize},
    {"flushall", 1, many, flushall},
    {"ping", 1, 2, echo},
    {"echo", 2, 2, echo},
    {"info", 1, many, info},
    {"hello", 1, many, hello},
    {"select", 2, 2, select},
    {"client", 2, many, client},
    {"config", 2, many, config},
    {"command", 1, many, command},
});

} // namespace

bool plan(Pipeline& pipeline, Words words) {
    const auto* found = std::ranges::find_if(commands, [&](const Command& each) { return is(words[0], each.name); });
    if (found != commands.end()) {
        const bool fits = words.size() >= found->leastWords && words.size() <= found->mostWords;
        return fits ? found->plan(pipeline, words) : wrongArity(pipeline, found->name), true;
    }
    if (is(words[0], "quit")) return pipeline.reply().status("OK"), false;
    // A web page can make a browser send HTTP here, and its body would be read as commands.
    if (is(words[0], "post") || is(words[0], "host:")) return false;
    return unknownCommand(pipeline, words), true;
}

} // namespace kv
