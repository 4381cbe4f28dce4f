#include "handshake.hpp"

#include "commands.hpp"
#include "glob.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <expected>
#include <utility>
#include <vector>

namespace kv::plans {
namespace {

/// The release of Redis whose replies these are. Clients choose their features by it.
constexpr std::string_view redisVersion = "7.0.0";
constexpr std::size_t maxLabelBytes = std::size_t{64} << 10U;

/// Success, or the error to reply with.
using Outcome = std::expected<void, std::string>;

void replyWithOutcome(Reply reply, const Outcome& outcome) {
    if (outcome) {
        reply.ok();
    } else {
        reply.error(outcome.error());
    }
}

/// As in a Redis that has no password, there is one user, and any password will do.
Outcome checkUser(std::string_view user) {
    if (user == "default") return {};
    return std::unexpected{"WRONGPASS invalid username-password pair or user is disabled."};
}

/// Checks the name of a client, or the name or version of its library.
Outcome checkLabel(std::string_view what, std::string_view label) {
    if (label.size() > maxLabelBytes) return std::unexpected{fmt::format("ERR {} cannot be longer than 64 KiB.", what)};
    if (std::ranges::all_of(label, [](char letter) { return letter >= '!' && letter <= '~'; })) return {};
    return std::unexpected{fmt::format("ERR {} cannot contain spaces, newlines or special characters.", what)};
}

Outcome setClientName(Client& client, std::string_view name) {
    Outcome outcome = checkLabel("Client names", name);
    if (outcome) client.name = name;
    return outcome;
}

Outcome applyHelloOptions(Client& client, Words options) {
    Pacer pacer;
    while (!options.empty()) {
        Outcome outcome;
        std::size_t taken = 0;
        if (is(options[0], "auth") && options.size() >= 3) {
            outcome = checkUser(options[1]);
            taken = 3;
        } else if (is(options[0], "setname") && options.size() >= 2) {
            outcome = setClientName(client, options[1]);
            taken = 2;
        } else {
            return std::unexpected{fmt::format("ERR Syntax error in HELLO option '{}'", excerpt(options[0]))};
        }
        if (!outcome) return outcome;
        pacer.step(options[1].size());
        options = options.subspan(taken);
    }
    return {};
}

void describeConnection(Client& client) {
    const Reply reply = client.reply();
    reply.map(7);
    reply.bulk("server");
    reply.bulk("redis");
    reply.bulk("version");
    reply.bulk(redisVersion);
    reply.bulk("proto");
    reply.integer(std::to_underlying(client.pipeline.protocol));
    reply.bulk("id");
    reply.integer(client.id);
    reply.bulk("mode");
    reply.bulk("standalone");
    reply.bulk("role");
    reply.bulk("master");
    reply.bulk("modules");
    reply.array(0);
}

struct Setting {
    std::string_view name;
    std::string_view value;
};

constexpr std::array settings{Setting{"appendonly", "no"}, Setting{"databases", "1"}, Setting{"save", ""}};

/// If one of the words asks for the setting, the name to reply with. Redis keeps the letter case of a plain name.
std::optional<std::string_view> nameAsAsked(const Setting& setting, Words words) {
    Pacer pacer;
    for (const std::string_view word : words) {
        if (is(word, setting.name)) return word;
        if (isGlob(word) && matchesGlob(word, setting.name)) return setting.name;
        pacer.step(word.size() * setting.name.size());
    }
    return std::nullopt;
}

bool asksForSection(Words words, std::string_view section) {
    Pacer pacer;
    for (const std::string_view word : words) {
        if (is(word, section) || is(word, "default") || is(word, "all") || is(word, "everything")) return true;
        pacer.step();
    }
    return words.empty();
}

} // namespace

void ping(Client& client, Words words) {
    if (words.size() == 1) {
        client.reply().status("PONG");
    } else if (words.size() == 2) {
        echo(client, words);
    } else {
        replyWrongArity(client.reply(), "ping");
    }
}

void echo(Client& client, Words words) { client.reply().bulk(Value::of(words[1])); }

void quit(Client& client, Words) {
    client.reply().ok();
    client.closing = true;
}

void hello(Client& client, Words words) {
    if (words.size() == 1) {
        describeConnection(client);
        return;
    }
    const std::optional<std::int64_t> version = parseInteger(words[1]);
    if (!version) {
        client.reply().error("ERR Protocol version is not an integer or out of range");
        return;
    }
    if (version != 2 && version != 3) {
        client.reply().error("NOPROTO unsupported protocol version");
        return;
    }
    const Outcome outcome = applyHelloOptions(client, words.subspan(2));
    if (!outcome) {
        client.reply().error(outcome.error());
        return;
    }
    client.pipeline.protocol = static_cast<Protocol>(*version);
    describeConnection(client);
}

void auth(Client& client, Words words) {
    if (words.size() > 3) {
        client.reply().error(syntaxError);
    } else if (words.size() == 3) {
        replyWithOutcome(client.reply(), checkUser(words[1]));
    } else {
        client.reply().error("ERR AUTH <password> called without any password configured for the default user. "
                             "Are you sure your configuration is correct?");
    }
}

void select(Client& client, Words words) {
    const std::optional<std::int64_t> index = parseInteger(words[1]);
    if (!index) {
        client.reply().error(notAnInteger);
    } else if (!std::in_range<std::int32_t>(*index)) {
        client.reply().error("ERR value is out of range, value must between -2147483648 and 2147483647");
    } else if (*index != 0) {
        client.reply().error("ERR DB index is out of range");
    } else {
        client.reply().ok();
    }
}

void clientId(Client& client, Words) { client.reply().integer(client.id); }

void clientGetName(Client& client, Words) {
    if (client.name.empty()) {
        client.reply().null();
    } else {
        client.reply().bulk(client.name);
    }
}

void clientSetName(Client& client, Words words) { replyWithOutcome(client.reply(), setClientName(client, words[2])); }

void clientSetInfo(Client& client, Words words) {
    if (!is(words[2], "lib-name") && !is(words[2], "lib-ver")) {
        client.reply().error(fmt::format("ERR Unrecognized option '{}'", excerpt(words[2])));
        return;
    }
    replyWithOutcome(client.reply(), checkLabel(words[2], words[3]));
}

void configGet(Client& client, Words words) {
    std::vector<Setting> found;
    for (const Setting& setting : settings) {
        if (const auto name = nameAsAsked(setting, words.subspan(2))) found.push_back({*name, setting.value});
    }
    const Reply reply = client.reply();
    reply.map(found.size());
    for (const Setting& setting : found) {
        reply.bulk(setting.name);
        reply.bulk(setting.value);
    }
}

void info(Client& client, Words words) {
    std::string text;
    if (asksForSection(words.subspan(1), "server")) {
        text = fmt::format("# Server\r\nredis_version:{}\r\nserver_name:pinwheel-kv\r\nshards:{}\r\n", redisVersion,
                           pinwheel::shardCount());
    }
    if (asksForSection(words.subspan(1), "persistence")) {
        if (!text.empty()) text += "\r\n";
        text += "# Persistence\r\nloading:0\r\n";
    }
    client.reply().verbatim(text);
}

} // namespace kv::plans
