#include <pinwheel/program.hpp>

#include <csignal>

namespace pinwheel::program {

#ifdef PINWHEEL_TLS

namespace {

void reloadAndLog(const TlsContext& context) {
    try {
        offload([&] { context.reload(); });
    } catch (const std::exception& error) {
        logMessage(LogLevel::Error, std::string{"SIGHUP: the old TLS files stay in use: "} + error.what());
        return;
    }
    // Whoever sent the signal looks for an answer, and the default sink leaves out `Info`.
    logMessage(LogLevel::Warning, "SIGHUP: reloaded the TLS files");
}

} // namespace

Fiber<void> reloadOnSighup(const std::optional<TlsContext>& context) {
    if (!context) return {};
    Signals hangups{SIGHUP}; // here, since the fiber may not start until after the announcement
    return spawn("TLS reload", [context = *context, hangups = std::move(hangups)]() mutable {
        for (;;) {
            (void)hangups.receive(); // with no deadline it cannot fail
            reloadAndLog(context);
        }
    });
}

#else

Fiber<void> reloadOnSighup(const std::optional<TlsContext>&) { return {}; }

#endif

} // namespace pinwheel::program
