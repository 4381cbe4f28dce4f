#include <pinwheel/net/detail/program/command_line.hpp>

#include <pinwheel/core/detail/diag/printable.hpp>

#include <CLI/CLI.hpp>

#include <sys/resource.h>

#include <cstdio>

namespace pinwheel::program {
namespace {

void raiseDescriptorLimit() noexcept {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int fail(const std::string& name, const std::string& message, int status) {
    (void)std::fputs((name + ": " + detail::printable(message) + "\n").c_str(), stderr);
    return status;
}

} // namespace

void Command::option(const std::string& name, const std::string& valueName, const std::string& help, Setter set) const {
    const auto setOrExplain = [name, set = std::move(set)](const std::string& value) {
        try {
            set(value);
        } catch (const std::invalid_argument& error) {
            throw std::invalid_argument{name + ": " + error.what()};
        }
    };
    app_->add_option_function<std::string>(name, setOrExplain, help)->type_name(valueName)->required(name[0] != '-');
}

void Command::flag(const std::string& name, const std::string& help, std::function<void()> set) const {
    app_->add_flag_callback(name, std::move(set), help);
}

Command Command::subcommand(const std::string& name, const std::string& description) const {
    app_->require_subcommand(0, 1);
    CLI::App* subcommand = app_->add_subcommand(name, description);
    subcommand->set_version_flag("--version", app_->version());
    return Command{*subcommand};
}

void Command::action(std::function<void()> run) const {
    app_->callback([app = app_, run = std::move(run)] {
        if (app->get_subcommands().empty()) run();
    });
}

int runProgram(const std::string& name, const std::string& description, int argc, char** argv,
               const std::function<void(const Command&)>& define) noexcept {
    raiseDescriptorLimit();
    CLI::App app{description, name};
    try {
        app.ignore_case();
        app.option_defaults()->ignore_case();
        app.set_version_flag("--version", name + " " PINWHEEL_VERSION);
        define(Command{app});
        app.parse(argc, argv);
        return std::fflush(stdout) == 0 ? 0 : fail(name, "cannot write to standard output", 1);
    } catch (const CLI::Success& helpOrVersion) {
        return app.exit(helpOrVersion);
    } catch (const CLI::ParseError& error) {
        return fail(name, error.what() + std::string{" (see --help)"}, 2);
    } catch (const std::invalid_argument& error) {
        return fail(name, error.what(), 2);
    } catch (const std::exception& error) {
        return fail(name, error.what(), 1);
    }
}

} // namespace pinwheel::program
