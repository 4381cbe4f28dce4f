#pragma once

#include <functional>
#include <string>

namespace pinwheel::detail {

/// The flags and the action of a program or a subcommand.
///
/// CLI11 does the parsing. It is slow to compile, and users need not have it, so only one source file includes it, and
/// all other code describes a command line through this interface. A Command lives until `runProgram` returns.
class Command {
public:
    /// Takes a value as typed, and throws `std::invalid_argument` if the value is bad.
    using Setter = std::function<void(const std::string&)>;

    /// Adds a flag that takes a value. A name without dashes makes a required positional argument.
    virtual void option(const std::string& name, const std::string& valueName, const std::string& help, Setter set) = 0;
    /// Adds a flag that takes one value or more, and may be repeated. `set` gets each value.
    virtual void list(const std::string& name, const std::string& valueName, const std::string& help, Setter set) = 0;
    /// As `list`, but each use takes one value, so a positional argument may follow it.
    virtual void repeatable(const std::string& name, const std::string& valueName, const std::string& help,
                            Setter set) = 0;
    /// Adds a flag that takes no value.
    virtual void flag(const std::string& name, const std::string& help, std::function<void()> set) = 0;
    /// Takes away the flag of that name, if there is one. `--help` and `--version` stay.
    virtual void remove(const std::string& name) = 0;
    [[nodiscard]] virtual Command& subcommand(const std::string& name, const std::string& description) = 0;

    /// Sets what to do once the whole command line has been read, unless it names a subcommand.
    virtual void action(std::function<void()> run) = 0;

protected:
    ~Command() = default;
};

/// What `--help` and `--version` say of a program.
struct ProgramInfo {
    std::string name;
    std::string description;
    /// If empty, Pinwheel's own.
    std::string version = {};
};

/// A program's `main`: lets `define` add flags and an action, reads the command line, and runs the action. A failure is
/// one line on stderr. The exit status is then 2 for a bad command line or a `std::invalid_argument`, and otherwise 1.
[[nodiscard]] int runProgram(int argc, char** argv, const ProgramInfo& info,
                             const std::function<void(Command&)>& define) noexcept;

} // namespace pinwheel::detail
