// CLI11 writes to the standard streams, and can read files and the environment, so its one user is platform code.

#include "process.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/detail/program/command_line.hpp>

#include <CLI/CLI.hpp>

#include <cstdio>
#include <list>
#include <stdexcept>

namespace pinwheel::detail {
namespace {

constexpr int failureStatus = 1;
constexpr int usageStatus = 2;

/// Puts the flag's name before the message with which `set` refuses a value.
Command::Setter namingTheFlag(const std::string& name, Command::Setter set) {
    return [name, set = std::move(set)](const std::string& value) {
        try {
            set(value);
        } catch (const std::invalid_argument& error) {
            throw std::invalid_argument{name + ": " + error.what()};
        }
    };
}

class Cli11Command final : public Command {
public:
    explicit Cli11Command(CLI::App& app) noexcept : app_{&app} {}

    void option(const std::string& name, const std::string& valueName, const std::string& help, Setter set) override {
        CLI::Option* added = app_->add_option_function<std::string>(name, namingTheFlag(name, std::move(set)), help);
        added->type_name(valueName);
        if (!name.starts_with('-')) added->required();
    }

    void list(const std::string& name, const std::string& valueName, const std::string& help, Setter set) override {
        const auto setEach = [setOne = namingTheFlag(name, std::move(set))](const std::vector<std::string>& values) {
            for (const std::string& value : values) setOne(value);
        };
        CLI::Option* added = app_->add_option_function<std::vector<std::string>>(name, setEach, help);
        added->type_name(valueName);
        if (!name.starts_with('-')) added->required();
    }

    void repeatable(const std::string& name, const std::string& valueName, const std::string& help,
                    Setter set) override {
        list(name, valueName, help, std::move(set));
        app_->get_option(name)->allow_extra_args(false);
    }

    void flag(const std::string& name, const std::string& help, std::function<void()> set) override {
        app_->add_flag_callback(name, std::move(set), help);
    }

    void remove(const std::string& name) override {
        CLI::Option* found = app_->get_option_no_throw(name);
        if (found == nullptr || found == app_->get_help_ptr() || found == app_->get_version_ptr()) return;
        app_->remove_option(found);
    }

    Command& subcommand(const std::string& name, const std::string& description) override {
        app_->require_subcommand(0, 1);
        CLI::App* added = app_->add_subcommand(name, description);
        added->set_version_flag("--version", app_->version());
        return subcommands_.emplace_back(*added);
    }

    void action(std::function<void()> run) override {
        app_->callback([app = app_, run = std::move(run)] {
            if (app->get_subcommands().empty()) run();
        });
    }

private:
    CLI::App* app_;
    std::list<Cli11Command> subcommands_;
};

int reportFailure(const ProgramInfo& info, const std::string& message, int status) {
    if (platform().processIsKilled()) return status;
    const std::string line = info.name + ": " + printable(message) + "\n";
    (void)std::fputs(line.c_str(), stderr); // if stderr fails too, the status is all that is left to say it
    return status;
}

} // namespace

int runProgram(int argc, char** argv, const ProgramInfo& info, const std::function<void(Command&)>& define) noexcept {
    raiseDescriptorLimit();
    CLI::App app{info.description, info.name};
    Cli11Command command{app};
    try {
        app.ignore_case();
        app.option_defaults()->ignore_case();
        app.set_version_flag("--version", info.name + " " + (info.version.empty() ? PINWHEEL_VERSION : info.version));
        define(command);
        app.parse(argc, argv); // also runs the action
        if (std::fflush(stdout) != 0) return reportFailure(info, "cannot write to standard output", failureStatus);
        return 0;
    } catch (const CLI::Success& helpOrVersion) {
        return app.exit(helpOrVersion);
    } catch (const CLI::ParseError& error) {
        return reportFailure(info, error.what() + std::string{" (see --help)"}, usageStatus);
    } catch (const std::invalid_argument& error) {
        return reportFailure(info, error.what(), usageStatus);
    } catch (const std::exception& error) {
        return reportFailure(info, error.what(), failureStatus);
    } catch (...) {
        return reportFailure(info, "an exception that is no std::exception", failureStatus);
    }
}

} // namespace pinwheel::detail
