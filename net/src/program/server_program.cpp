#include "platform/linux/process.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/detail/program/command_line.hpp>
#include <pinwheel/net/detail/program/runtime_flags.hpp>
#include <pinwheel/net/detail/program/values.hpp>
#include <pinwheel/program.hpp>

#include <csignal>
#include <utility>

namespace pinwheel::detail {

struct FlagAccess {
    static void addAll(const std::vector<program::Flag>& flags, Command& command) {
        // All the built-in flags go first, so that two of the user's own with one name are still refused.
        for (const program::Flag& flag : flags) {
            requirePlainName(flag.name_);
            command.remove(flag.name_);
        }
        for (const program::Flag& flag : flags) flag.addTo_(command);
    }

    /// CLI11 reads much more into a name, none of which is promised.
    static void requirePlainName(const std::string& name) {
        constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
        const std::string_view word = std::string_view{name}.substr(name.starts_with("--") ? 2 : 0);
        if (!word.empty() && word[0] != '-' && word.find_first_not_of(allowed) == std::string_view::npos) return;
        throw std::logic_error{'"' + name + "\" cannot be the name of a flag; give one such as --log-file, or FILE"};
    }
};

} // namespace pinwheel::detail

namespace pinwheel::program {
namespace {

using detail::Command;

/// All that a server's command line sets.
struct ServerSettings {
    Address address;
    ServerOptions server = {.drainTime = std::chrono::seconds{10}};
    std::optional<Address> admin = {};
    RuntimeOptions runtime = {};
};

/// The admin server asks for no password, so an address with no host means loopback, and not every interface.
Address parseAdminAddress(const std::string& text) {
    const bool hasHost = !detail::trimmed(text).starts_with(':');
    return parseAddress(hasHost ? text : "localhost" + text);
}

Balancing parseBalancing(const std::string& text) {
    // The words are in the order of the enumerators.
    return static_cast<Balancing>(
        detail::parseChoice(text, {"fewest-connections", "round-robin", "reuseport", "least-busy"}));
}

void addServerFlags(Command& command, const std::string& defaultAddress, ServerSettings& settings) {
    command.option("--listen", "ADDRESS", "Where to serve (default: " + defaultAddress + ")",
                   [&](const std::string& value) { settings.address = parseAddress(value); });
    command.option("--admin", "ADDRESS",
                   "Serve charts, /metrics, /stats and /fibers there; :PORT is loopback (default: off)",
                   [&](const std::string& value) { settings.admin = parseAdminAddress(value); });
    command.option("--stall", "DURATION", "Report what holds a shard for this long; 0 for never (default: 250ms)",
                   [&](const std::string& value) { settings.runtime.stalls.threshold = parseDuration(value); });
    command.flag("--stall-backtrace", "Add a backtrace to each such report",
                 [&] { settings.runtime.stalls.backtraceSignal = detail::stallBacktraceSignal(); });
    command.option("--balance", "POLICY", "fewest-connections (default), round-robin, reuseport or least-busy",
                   [&](const std::string& value) { settings.server.balancing = parseBalancing(value); });
    command.option(
        "--max-connections", "N", "Stop accepting while this many are open (default: no limit)",
        [&](const std::string& value) { settings.server.maxConnections = parseCount(value, 1, 1'000'000'000); });
    command.option("--drain", "DURATION", "How long requests in progress get after a signal (default: 10s)",
                   [&](const std::string& value) { settings.server.drainTime = parseDuration(value); });
}

void runOnShards(const ServerSettings& settings, const std::function<void(const ServerSetup&)>& serve) {
    Runtime runtime{settings.runtime};
    ServerSetup setup{.address = settings.address, .options = settings.server};
    std::optional<AdminServer> admin;
    if (settings.admin) {
        admin.emplace(runtime, *settings.admin);
        setup.admin = admin->localAddress();
    }
    runtime.run([&] {
        currentFiber().setName("main");
        serve(setup);
    });
}

} // namespace

Flag::Flag(std::string name, std::string valueName, std::string help, std::function<void(const std::string&)> set)
    : name_{name}, addTo_{[name = std::move(name), valueName = std::move(valueName), help = std::move(help),
                           set = std::move(set)](Command& command) { command.option(name, valueName, help, set); }} {}

Flag::Flag(std::string name, std::string help, std::function<void()> set)
    : name_{name}, addTo_{[name = std::move(name), help = std::move(help), set = std::move(set)](Command& command) {
          command.flag(name, help, set);
      }} {}

Flag Flag::list(std::string name, std::string valueName, std::string help,
                std::function<void(const std::string&)> add) {
    Flag flag;
    flag.name_ = name;
    flag.addTo_ = [name = std::move(name), valueName = std::move(valueName), help = std::move(help),
                   add = std::move(add)](Command& command) { command.list(name, valueName, help, add); };
    return flag;
}

void ServerSetup::serveUntilSignalled(const TcpServer& server) const {
    // Whoever reads the announcement may send a signal at once, so the signals are caught first.
    Signals signals{SIGINT, SIGTERM};
    std::string announcement = "listening on " + server.localAddress().toString() + "\n";
    if (admin) announcement += "admin on " + admin->toString() + "\n";
    detail::announce(announcement);
    (void)signals.receive(); // with no deadline it cannot fail, and either signal will do
}

int runServer(int argc, char** argv, const ServerProgram& program,
              const std::function<void(const ServerSetup&)>& serve) noexcept {
    std::optional<ServerSettings> settings; // made where a bad default address is reported like any other failure
    const auto define = [&](Command& command) {
        settings = ServerSettings{.address = parseAddress(program.defaultAddress)};
        addServerFlags(command, program.defaultAddress, *settings);
        detail::addRuntimeFlags(command, settings->runtime);
        detail::FlagAccess::addAll(program.flags, command);
        command.action([&] {
            if (program.configureRuntime) program.configureRuntime(settings->runtime);
            runOnShards(*settings, serve);
        });
    };
    return detail::runProgram(
        argc, argv, {.name = program.name, .description = program.description, .version = program.version}, define);
}

} // namespace pinwheel::program
