#include "introspection.hpp"

#include "catalog.hpp"
#include "glob.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace kv::plans {
namespace {

std::vector<std::string_view> splitAtSpaces(std::string_view list) {
    std::vector<std::string_view> elements;
    while (!list.empty()) {
        elements.push_back(list.substr(0, list.find(' ')));
        list.remove_prefix(std::min(elements.back().size() + 1, list.size()));
    }
    return elements;
}

void writeFlags(Reply reply, std::string_view list) {
    const std::vector<std::string_view> flags = splitAtSpaces(list);
    reply.set(flags.size());
    for (const std::string_view flag : flags) reply.status(flag);
}

void writeTips(Reply reply, std::string_view list) {
    const std::vector<std::string_view> tips = splitAtSpaces(list);
    reply.set(tips.size());
    for (const std::string_view tip : tips) reply.bulk(tip);
}

struct NumberField {
    std::string_view name;
    int value;
};

/// One of the two steps by which a client finds the keys.
void writeSearchStep(Reply reply, std::string_view type, std::initializer_list<NumberField> fields) {
    reply.map(2);
    reply.bulk("type");
    reply.bulk(type);
    reply.bulk("spec");
    reply.map(fields.size());
    for (const NumberField& field : fields) {
        reply.bulk(field.name);
        reply.integer(field.value);
    }
}

void writeKeySpecs(Reply reply, const KeySpec& keys) {
    if (keys.last == 0) {
        reply.set(0);
        return;
    }
    reply.set(1);
    reply.map(3);
    reply.bulk("flags");
    writeFlags(reply, keys.flags);
    reply.bulk("begin_search");
    writeSearchStep(reply, "index", {{"index", 1}});
    reply.bulk("find_keys");
    const int lastFromFirst = keys.last < 0 ? keys.last : keys.last - 1;
    writeSearchStep(reply, "range", {{"lastkey", lastFromFirst}, {"keystep", keys.step}, {"limit", 0}});
}

void writeInfo(Reply reply, const Command& command) {
    reply.array(10);
    reply.bulk(command.name);
    reply.integer(command.arity);
    writeFlags(reply, command.flags);
    reply.integer(command.keys.last != 0 ? 1 : 0);
    reply.integer(command.keys.last);
    reply.integer(command.keys.step);
    writeFlags(reply, command.categories);
    writeTips(reply, command.tips);
    writeKeySpecs(reply, command.keys);
    if (command.subcommands.empty()) {
        reply.set(0);
        return;
    }
    reply.array(command.subcommands.size());
    for (const Command& subcommand : command.subcommands) writeInfo(reply, subcommand);
}

/// A name and its entry, for a map.
void writeDocs(Reply reply, const Command& command) {
    reply.bulk(command.name);
    reply.map(command.subcommands.empty() ? 2 : 3);
    reply.bulk("summary");
    reply.bulk(command.summary);
    reply.bulk("group");
    reply.bulk(command.group);
    if (command.subcommands.empty()) return;
    reply.bulk("subcommands");
    reply.map(command.subcommands.size());
    for (const Command& subcommand : command.subcommands) writeDocs(reply, subcommand);
}

/// The words after `COMMAND LIST FILTERBY`.
struct ListFilter {
    std::string_view kind;
    std::string_view argument;

    [[nodiscard]] bool isValid() const { return is(kind, "pattern") || is(kind, "aclcat") || is(kind, "module"); }

    [[nodiscard]] bool passes(const Command& command) const {
        if (is(kind, "pattern")) return matchesGlob(argument, command.name);
        if (is(kind, "module")) return false; // there are none
        return std::ranges::any_of(splitAtSpaces(command.categories),
                                   [&](std::string_view category) { return is(argument, category.substr(1)); });
    }
};

/// How these words use their keys. Only SET's options make a difference.
std::string_view keyFlagsFor(const Command& command, Words words) {
    if (command.name != "set") return command.keys.flags;
    Pacer pacer;
    for (const std::string_view option : words.subspan(3)) {
        if (is(option, "get")) return "RW access update";
        pacer.step();
    }
    return "OW update";
}

enum class KeyListing : std::uint8_t { Name, NameAndFlags };

void listKeys(Client& client, Words words, KeyListing listing) {
    const Reply reply = client.reply();
    const Command* command = findCommand(words);
    if (command == nullptr) {
        reply.error("ERR Invalid command specified");
        return;
    }
    if (command->keys.last == 0) {
        reply.error("ERR The command has no key arguments");
        return;
    }
    if (!command->takes(words.size())) {
        reply.error("ERR Invalid number of arguments specified for command");
        return;
    }

    const std::string_view flags = keyFlagsFor(*command, words);
    const auto step = static_cast<std::size_t>(command->keys.step);
    const std::size_t last = command->keys.last < 0 ? words.size() - 1 : static_cast<std::size_t>(command->keys.last);
    reply.array((last - 1) / step + 1);
    for (std::size_t i = 1; i <= last; i += step) {
        if (listing == KeyListing::NameAndFlags) reply.array(2);
        reply.bulk(Value::of(words[i]));
        if (listing == KeyListing::NameAndFlags) writeFlags(reply, flags);
        client.pipeline.pace();
    }
}

} // namespace

void commandInfo(Client& client, Words words) {
    const Reply reply = client.reply();
    if (words.size() <= 2) {
        reply.array(allCommands().size());
        for (const Command& command : allCommands()) {
            writeInfo(reply, command);
            client.pipeline.pace();
        }
        return;
    }
    const Words names = words.subspan(2);
    reply.array(names.size());
    for (const std::string_view name : names) {
        if (const Command* command = findCommandNamed(name)) {
            writeInfo(reply, *command);
        } else {
            reply.null();
        }
        client.pipeline.pace();
    }
}

void commandCount(Client& client, Words) { client.reply().integer(std::ssize(allCommands())); }

void commandDocs(Client& client, Words words) {
    const Reply reply = client.reply();
    const Words names = words.subspan(2);
    if (names.empty()) {
        reply.map(allCommands().size());
        for (const Command& command : allCommands()) writeDocs(reply, command);
        return;
    }
    std::size_t known = 0;
    for (const std::string_view name : names) {
        if (findCommandNamed(name) != nullptr) ++known;
        client.pipeline.pace();
    }
    reply.map(known);
    for (const std::string_view name : names) {
        if (const Command* command = findCommandNamed(name)) writeDocs(reply, *command);
        client.pipeline.pace();
    }
}

void commandList(Client& client, Words words) {
    const Reply reply = client.reply();
    const bool isFiltered = words.size() == 5 && is(words[2], "filterby");
    if (words.size() != 2 && !isFiltered) {
        reply.error(syntaxError);
        return;
    }
    const ListFilter filter = isFiltered ? ListFilter{words[3], words[4]} : ListFilter{"pattern", "*"};
    if (!filter.isValid()) {
        reply.error(syntaxError);
        return;
    }

    std::vector<std::string_view> names;
    for (const Command& command : allCommands()) {
        if (filter.passes(command)) names.push_back(command.name);
        for (const Command& subcommand : command.subcommands) {
            if (filter.passes(subcommand)) names.push_back(subcommand.name);
        }
    }
    reply.array(names.size());
    for (const std::string_view name : names) reply.bulk(name);
}

void commandGetKeys(Client& client, Words words) { listKeys(client, words.subspan(2), KeyListing::Name); }

void commandGetKeysAndFlags(Client& client, Words words) {
    listKeys(client, words.subspan(2), KeyListing::NameAndFlags);
}

void help(Client& client, Words words) {
    const Command& parent = *findCommand(words.first(1));
    const Reply reply = client.reply();
    reply.array(1 + 2 * parent.subcommands.size());
    reply.status(fmt::format("{} has these subcommands:", toUpper(parent.name)));
    for (const Command& subcommand : parent.subcommands) {
        reply.status(toUpper(subcommand.ownName()));
        reply.status(fmt::format("    {}", subcommand.summary));
    }
}

} // namespace kv::plans
