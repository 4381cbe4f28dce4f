#pragma once

// Every command, with what COMMAND tells clients about it. No call waits; any thread.

#include "client.hpp"

#include <span>
#include <string_view>

namespace kv {

/// Where a command's keys are. The first always follows the command's name.
struct KeySpec {
    int last = 0; ///< The index of the last key's word: -1 for the end of the command, and 0 if there are no keys.
    int step = 0;
    std::string_view flags = {};
};

/// The fields have the meanings that Redis gives them. Flags, categories and tips are lists with spaces between.
struct Command {
    std::string_view name; ///< A subcommand's is like `config|get`.
    int arity;             ///< The number of words, or the least number if it is negative.
    /// Gets all the words, as many as `arity` allows. Null if a subcommand is required.
    void (*plan)(Client& client, Words words);
    std::string_view summary;
    std::string_view group;
    std::string_view flags;
    std::string_view categories;
    std::string_view tips = {};
    KeySpec keys = {};
    std::span<const Command> subcommands = {};

    [[nodiscard]] bool takes(std::size_t wordCount) const noexcept {
        const auto count = static_cast<int>(wordCount);
        return arity < 0 ? count >= -arity : count == arity;
    }
    /// The name without that of the parent command: `get` for `config|get`.
    [[nodiscard]] std::string_view ownName() const noexcept { return name.substr(name.find('|') + 1); }
};

/// The top-level commands. Each has its own subcommands.
[[nodiscard]] std::span<const Command> allCommands() noexcept;
/// The command or subcommand that the words begin with, or null.
[[nodiscard]] const Command* findCommand(Words words) noexcept;
/// By a name like `get` or `config|get`; null if there is none.
[[nodiscard]] const Command* findCommandNamed(std::string_view name) noexcept;

} // namespace kv
