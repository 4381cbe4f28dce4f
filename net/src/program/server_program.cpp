#include "platform/linux/process.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/detail/program/command_line.hpp>
#include <pinwheel/net/detail/program/runtime_flags.hpp>
#include <pinwheel/net/detail/program/values.hpp>
#include <pinwheel/program.hpp>

#include <algorithm>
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
    Address defaultAddress;
    std::optional<Address> listen = {};
    ServerOptions server = {.drainTime = std::chrono::seconds{10}};
    std::optional<Duration> drainGrace = {};
    std::optional<Address> admin = {};
    AdminOptions adminOptions = {};
    std::optional<Address> agent = {};
    RuntimeOptions runtime = {};
};

/// The admin server and the agent ask for no password, so an address with no host means loopback, and not every
/// interface.
Address parsePrivateAddress(const std::string& text) {
    const bool hasHost = !detail::trimmed(text).starts_with(':');
    return parseAddress(hasHost ? text : "localhost" + text);
}

Balancing parseBalancing(const std::string& text) {
    // The words are in the order of the enumerators.
    return static_cast<Balancing>(
        detail::parseChoice(text, {"fewest-connections", "round-robin", "reuseport", "least-busy", "adaptive"}));
}

void addServerFlags(Command& command, const std::string& defaultAddress, ServerSettings& settings) {
    command.option("--listen", "ADDRESS", "Where to serve (default: " + defaultAddress + ")",
                   [&](const std::string& value) { settings.listen = parseAddress(value); });
    command.option("--admin", "ADDRESS",
                   "Serve charts, /metrics, /stats, /fibers and /ready there; :PORT is loopback (default: off)",
                   [&](const std::string& value) { settings.admin = parsePrivateAddress(value); });
    command.flag("--admin-traces", "Let `pinwheel trace` record timelines through --admin",
                 [&] { settings.adminOptions.allowTraces = true; });
    command.option("--agent", "ADDRESS", "Answer HAProxy's agent checks there; :PORT is loopback (default: off)",
                   [&](const std::string& value) { settings.agent = parsePrivateAddress(value); });
    command.option("--stall", "DURATION", "Report what holds a shard for this long; 0 for never (default: 250ms)",
                   [&](const std::string& value) { settings.runtime.stalls.threshold = parseDuration(value); });
    command.flag("--stall-backtrace", "Add a backtrace to each such report",
                 [&] { settings.runtime.stalls.backtraceSignal = detail::stallBacktraceSignal(); });
    command.option("--balance", "POLICY",
                   "fewest-connections (default), round-robin, reuseport, least-busy or adaptive",
                   [&](const std::string& value) { settings.server.balancing = parseBalancing(value); });
    command.option(
        "--max-connections", "N", "Stop accepting while this many are open (default: no limit)",
        [&](const std::string& value) { settings.server.maxConnections = parseCount(value, 1, 1'000'000'000); });
    command.flag("--shed", "Under overload, refuse the requests that have waited too long",
                 [&] { settings.server.shedding = true; });
    command.option("--drain", "DURATION", "How long requests in progress get after a signal (default: 10s)",
                   [&](const std::string& value) { settings.server.drainTime = parseDuration(value); });
    command.option("--drain-grace", "DURATION",
                   "How long an active connection may take to send a last request in a drain (default: 0, or 1s with "
                   "--agent or on an inherited socket)",
                   [&](const std::string& value) { settings.drainGrace = parseDuration(value); });
}

/// The inherited listener to serve: the one that `--listen` names, or else the first.
std::optional<Address> chooseInherited(const std::optional<Address>& listen) {
    const Result<std::vector<Address>> inherited = detail::inheritedAddresses();
    if (!inherited) throw std::system_error{inherited.error(), "cannot take the sockets of LISTEN_FDS"};
    if (inherited->empty()) return std::nullopt;
    if (listen && std::ranges::find(*inherited, *listen) != inherited->end()) return listen;
    if (listen) {
        logMessage(LogLevel::Warning, "serving the inherited socket " + inherited->front().toString() +
                                          ", and not --listen " + listen->toString());
    }
    return inherited->front();
}

ServerSetup makeSetup(const ServerSettings& settings) {
    ServerSetup setup{.address = settings.listen.value_or(settings.defaultAddress), .options = settings.server};
    if (const std::optional<Address> inherited = chooseInherited(settings.listen)) {
        setup.address = *inherited;
        setup.options.listen.inherit = true;
    }

    // With another server to take over, no client need be turned away.
    const bool hasStandIn = setup.options.listen.inherit || settings.agent;
    setup.options.drainGrace = settings.drainGrace.value_or(std::chrono::seconds{hasStandIn ? 1 : 0});
    return setup;
}

/// Their clients would wait for ever.
void warnOfUnservedListeners() {
    for (const Address& address : detail::inheritedAddresses().value_or(std::vector<Address>{}))
        logMessage(LogLevel::Warning, "nothing serves the inherited socket " + address.toString());
}

void runOnShards(const ServerSettings& settings, const std::function<void(const ServerSetup&)>& serve) {
    if (settings.adminOptions.allowTraces && !settings.admin)
        throw std::invalid_argument{"--admin-traces needs --admin ADDRESS"};
    ServerSetup setup = makeSetup(settings); // first, since the runtime's descriptors would fill a gap in LISTEN_FDS
    Runtime runtime{settings.runtime};
    std::optional<AdminServer> admin;
    if (settings.admin) {
        admin.emplace(runtime, *settings.admin, settings.adminOptions);
        setup.admin = admin->localAddress();
    }
    std::optional<AgentServer> agent;
    if (settings.agent) setup.agent = &agent.emplace(runtime, *settings.agent);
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
    {
        // Whoever reads the announcement may send a signal at once, so the signals are caught first.
        Signals signals{SIGINT, SIGTERM};
        warnOfUnservedListeners();
        std::string announcement = "listening on " + server.localAddress().toString() + "\n";
        if (admin) announcement += "admin on " + admin->toString() + "\n";
        if (agent != nullptr) announcement += "agent on " + agent->localAddress().toString() + "\n";
        detail::announce(announcement);
        detail::notifyServiceManager("READY=1");
        (void)signals.receive(); // with no deadline it cannot fail, and either signal will do
    }
    server.announceDrain();
    detail::notifyServiceManager("STOPPING=1");
    if (agent != nullptr) agent->awaitDrainHeard();
}

int runServer(int argc, char** argv, const ServerProgram& program,
              const std::function<void(const ServerSetup&)>& serve) noexcept {
    std::optional<ServerSettings> settings; // made where a bad default address is reported like any other failure
    const auto define = [&](Command& command) {
        settings = ServerSettings{.defaultAddress = parseAddress(program.defaultAddress)};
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
