#include <pinwheel/core/detail/diag/unhandled.hpp>

#include "loop/reactor_state.hpp"

#include <pinwheel/core/detail/diag/logging.hpp>
#include <pinwheel/core/this_fiber.hpp>

#include <fmt/format.h>

namespace pinwheel::detail {
namespace {

/// The text is valid while `error` is.
std::string_view textOf(const std::exception_ptr& error) noexcept {
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& exception) {
        return exception.what();
    } catch (...) {
        return "an exception that is no std::exception";
    }
}

} // namespace

void reportUnhandled(const std::exception_ptr& error, const Label& origin) noexcept {
    const NoSwitchGuard noSwitch;
    const auto& handler = thisReactor->config.onUnhandledException;
    try {
        if (handler) {
            handler(error, origin.describe());
        } else {
            logMessage(LogLevel::Error, fmt::format("{} failed: {}", origin.describe(), textOf(error)));
        }
    } catch (...) {
        const char* reporter = handler ? "Config::onUnhandledException" : "reporting an exception";
        logMadeMessage(LogLevel::Error,
                       [&] { return fmt::format("{} failed: {}", reporter, textOf(std::current_exception())); });
    }
}

} // namespace pinwheel::detail
