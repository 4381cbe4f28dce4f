#pragma once

/// @file
/// The `main` of a server: flags, signals and drain. Link `pinwheel::program`. No other header includes this one.

#include <pinwheel/net.hpp>
#include <pinwheel/net/agent_server.hpp>

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel::detail {
class Command;
struct FlagAccess;
} // namespace pinwheel::detail

/// What a server's `main` needs around the server itself. Start at `runServer`.
namespace pinwheel::program {

/// A command-line flag of your own, for `ServerProgram::flags`.
///
/// A flag's function is called only if the flag is given. It runs on the main thread, before any shard starts.
/// A name has letters, digits, `-` and `_`. It begins with `--`, or with no dash for a positional argument.
///
///     Duration timeout = 5s;
///     bool verbose = false;
///     const std::vector<program::Flag> flags{
///         {"--timeout", "DURATION", "Give up after this long (default: 5s)",
///          [&](const std::string& value) { timeout = program::parseDuration(value); }},
///         {"--verbose", "Log each request", [&] { verbose = true; }},
///     };
class Flag {
public:
    /// A flag that takes a value, which `--help` calls `valueName`. `set` gets the value as typed, and refuses it by
    /// throwing `std::invalid_argument`. A `name` without dashes makes a required positional argument.
    Flag(std::string name, std::string valueName, std::string help, std::function<void(const std::string&)> set);

    /// A flag that takes no value.
    Flag(std::string name, std::string help, std::function<void()> set);

    /// A flag that takes one value or more, and may be repeated. `add` gets each value in turn, as `set` does above.
    [[nodiscard]] static Flag list(std::string name, std::string valueName, std::string help,
                                   std::function<void(const std::string&)> add);

private:
    friend detail::FlagAccess;

    Flag() = default;

    std::string name_;
    std::function<void(detail::Command&)> addTo_;
};

/// Describes a server program to `runServer`. A plain value, in which only `name` is required.
struct ServerProgram {
    /// Begins the line that `--version` prints, and each error message.
    std::string name;

    /// What `--version` prints after the name. If empty, Pinwheel's own version.
    std::string version = {};

    /// The first line of `--help`.
    std::string description = {};

    /// Where to serve if `--listen` is not given, in a form that `parseAddress` reads.
    std::string defaultAddress = "127.0.0.1:8080";

    /// Your own flags. One that has the name of a built-in flag replaces that flag, so the flags that later releases
    /// add cannot break your program. A malformed name, `--help` or `--version` ends the program with status 1.
    std::vector<Flag> flags = {};

    /// Sets what has no flag, such as the size of stacks. Called on the main thread, with the options that the flags
    /// gave, just before the runtime starts.
    std::function<void(RuntimeOptions&)> configureRuntime = nullptr;
};

/// What the command line asks of the server. `runServer` passes one to your function.
struct ServerSetup {
    /// From `--listen`, or that of a listener that the process has inherited.
    Address address;

    /// From `--balance`, `--max-connections`, `--shed`, `--drain` and `--drain-grace`. Give them to your server, or
    /// those flags have no effect, and it takes no inherited listener.
    ServerOptions options = {};

    /// Where the admin server listens, with the real port, if `--admin` was given.
    std::optional<Address> admin = {};

    /// The agent, if `--agent` was given. It lasts until your function has returned.
    const AgentServer* agent = nullptr;

    /// Says that the server is ready, and waits for SIGINT or SIGTERM.
    ///
    /// It prints "listening on ADDRESS", and any "admin on ADDRESS" and "agent on ADDRESS", to stdout, and notifies
    /// systemd. After the signal it announces the drain, and returns once the agent's load balancers have heard.
    ///
    /// A cancellation or a stop throws `Cancelled`, as in any wait. The server drains afterwards, in its destructor.
    /// Both signals have their earlier dispositions back by then, so by default a second one ends the process at once.
    /// Throws if another `Signals` has either signal. Fibers of the server's shard only.
    void serveUntilSignalled(const TcpServer& server) const;
};

/// Does the work of a server's `main`, and gives its exit status.
///
/// It raises the limit on open descriptors to the hard limit, reads the flags, starts a `Runtime` and any
/// `AdminServer` and `AgentServer`, and calls `serve` on a fiber of shard 0. When `serve` returns, it stops them.
/// Blocks; call it from `main`.
///
///     int main(int argc, char** argv) {
///         return program::runServer(argc, argv, {.name = "hello"}, [](const program::ServerSetup& setup) {
///             const HttpServer server{setup.address, routes(), {.server = setup.options}};
///             setup.serveUntilSignalled(server);
///         });
///     }
///
/// `serve` fails by throwing. A failure is one line on stderr. The status is 2 for a bad command line or a
/// `std::invalid_argument`, 1 for any other exception, and otherwise 0.
[[nodiscard]] int runServer(int argc, char** argv, const ServerProgram& program,
                            const std::function<void(const ServerSetup&)>& serve) noexcept;

/// As above, for a `serve` that returns `Result<void>`, so that it can use `PINWHEEL_TRY`. A returned error is a
/// failure, with status 1.
template <typename Serve>
    requires std::same_as<std::invoke_result_t<Serve&, const ServerSetup&>, Result<void>>
[[nodiscard]] int runServer(int argc, char** argv, const ServerProgram& program, Serve&& serve) noexcept {
    return runServer(argc, argv, program, [&serve](const ServerSetup& setup) {
        const Result<void> served = std::invoke(serve, setup);
        if (!served) throw std::system_error{served.error()};
    });
}

/// The flags that give a server its TLS files: `--tls-cert`, `--tls-key`, `--tls-sni`, `--tls-client-ca` and
/// `--tls-client-optional`. They store their values here, so this must outlive `runServer`.
///
///     program::TlsFlags tls;
///     return program::runServer(argc, argv, {.name = "hello", .flags = tls.flags()}, [&](const auto& setup) {
///         const HttpOptions options{.tls = tls.load(), .server = setup.options};
///         const Fiber<void> reloader = program::reloadOnSighup(options.tls);
///         const HttpServer server{setup.address, routes(), options};
///         setup.serveUntilSignalled(server);
///     });
class TlsFlags {
public:
    /// No flag has been given yet. Never waits; any thread.
    TlsFlags() = default;
    TlsFlags(const TlsFlags&) = delete;
    TlsFlags& operator=(const TlsFlags&) = delete;

    /// For `ServerProgram::flags`: the TLS flags, and then `others`. Never waits; the main thread only.
    [[nodiscard]] std::vector<Flag> flags(const std::vector<Flag>& others = {});

    /// The context that the flags ask for, or nothing if none of them was given. Throws `std::invalid_argument` if they
    /// do not go together or the build has no TLS, and otherwise as `TlsContext` does. Blocks while it reads the files.
    /// Any thread.
    [[nodiscard]] std::optional<TlsContext> load() const;

private:
    void requireCertificateFor(std::string_view flag) const;

    std::optional<std::string> certificateFile_;
    std::optional<std::string> keyFile_;
    std::vector<TlsContext::CertificateFiles> furtherCertificates_;
    std::string clientCaFile_;
    bool clientCertificateOptional_ = false;
};

/// Catches SIGHUP from now on, and starts a fiber that reloads `context` on a helper thread at each one.
///
/// Each reload logs one line, and a failure leaves the old files in use. Destroying the fiber ends all this, so make it
/// before the server: then a SIGHUP is harmless from the announcement to the end of the drain. Without a context, this
/// does nothing. Throws if another `Signals` has SIGHUP. Never waits; a reactor's thread only.
Fiber<void> reloadOnSighup(const std::optional<TlsContext>& context);

/// Reads a duration of up to a year, such as "3s", "1.5 ms" or "200US". The units are ns, us, ms, s, min and h, and
/// only zero may go without one. Throws `std::invalid_argument`, saying what is allowed. Never waits; any thread.
[[nodiscard]] Duration parseDuration(std::string_view text);

/// Reads a whole number from `least` to `most`. Throws `std::invalid_argument`, saying what is allowed. Never waits;
/// any thread.
[[nodiscard]] unsigned parseCount(std::string_view text, unsigned least, unsigned most);

/// Reads what `Address::parse` does, and also "localhost:80", as 127.0.0.1. It looks up no other name. Throws
/// `std::invalid_argument`, saying what is allowed. Never waits; any thread.
[[nodiscard]] Address parseAddress(std::string_view text);

} // namespace pinwheel::program
