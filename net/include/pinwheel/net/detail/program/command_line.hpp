#pragma once

#include <functional>
#include <string>

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
}

namespace pinwheel::program {

/// The flags and the action of a program or a subcommand. It keeps CLI11, which is slow to compile, in one file.
class Command {
public:
    /// Takes a value as typed, and throws `std::invalid_argument` if it is bad.
    using Setter = std::function<void(const std::string&)>;

    explicit Command(CLI::App& app) noexcept : app_{&app} {}

    /// A name without dashes makes a required positional argument.
    void option(const std::string& name, const std::string& valueName, const std::string& help, Setter set) const;
    void flag(const std::string& name, const std::string& help, std::function<void()> set) const;
    [[nodiscard]] Command subcommand(const std::string& name, const std::string& description) const;

    /// What to do once the whole command line has been read.
    void action(std::function<void()> run) const;

private:
    CLI::App* app_;
};

/// A program's `main`. A failure is one line on stderr, and exit status 2 for `std::invalid_argument`, else 1.
[[nodiscard]] int runProgram(const std::string& name, const std::string& description, int argc, char** argv,
                             const std::function<void(const Command&)>& define) noexcept;

} // namespace pinwheel::program
