#pragma once

#include "../admin_client.hpp"
#include "target.hpp"

#include <pinwheel/shard/options.hpp>

#include <optional>
#include <string>
#include <vector>

namespace pinwheel::cli::sweep {

/// All that the command line of `pinwheel sweep` sets.
struct Settings {
    std::string url;
    std::optional<AdminClient> admin;

    std::optional<std::string> method;
    std::vector<Header> headers;
    std::optional<std::string> body;
    std::optional<std::string> bodyFile;
    std::optional<TlsClientOptions> tls;

    Duration p99Limit = std::chrono::milliseconds{50};
    Duration stepLength = std::chrono::seconds{1};
    std::optional<Duration> timeout;
    std::optional<unsigned> connections;
    unsigned maxRate = 100'000'000;
    RuntimeOptions runtime;

    bool json = false;
    bool csv = false;
    std::optional<std::string> html;
};

/// Runs the sweep, and prints its report. Throws, naming the cause, if it cannot. A sweep that is cut short
/// reports the steps that it has, and then throws. Blocks.
void runSweep(const Settings& settings);

} // namespace pinwheel::cli::sweep
