#include "command_activity.hpp"

#include "catalog.hpp"

#include <algorithm>
#include <unordered_map>

namespace kv {
namespace {

using ActivityNames = std::unordered_map<const Command*, pinwheel::ActivityScope::Name>;

void addActivityName(ActivityNames& names, const Command& command) {
    std::string name = toUpper(command.name);
    std::ranges::replace(name, '|', ' ');
    names.emplace(&command, name);
}

ActivityNames makeActivityNames() {
    ActivityNames names;
    for (const Command& command : allCommands()) {
        addActivityName(names, command);
        for (const Command& subcommand : command.subcommands) addActivityName(names, subcommand);
    }
    return names;
}

} // namespace

void CommandActivity::change(const Command* command) {
    static const ActivityNames names = makeActivityNames();
    command_ = command;
    scope_.reset();
    if (command != nullptr) scope_.emplace(names.at(command));
}

} // namespace kv
