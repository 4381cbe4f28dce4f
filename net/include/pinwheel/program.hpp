#pragma once

#include <pinwheel/net/detail/program/command_line.hpp>

#include <pinwheel/net.hpp>

#include <functional>
#include <string>

namespace pinwheel::program {

/// What an example server is given, on a fiber of shard 0.
struct ServerSetup {
    Address address;
    ServerOptions options;
    std::optional<Address> admin = {};

    /// Says that the server is ready, and returns on SIGINT or SIGTERM. A second signal then ends the process. Waits.
    void serveUntilSignalled(const TcpServer& server) const;
};

/// What sets one example server apart from the others.
struct ServerProgram {
    std::string name;
    std::string description;
    std::string defaultAddress;
    /// Makes the server, then calls `serveUntilSignalled`.
    std::function<void(const ServerSetup&)> serve;
    std::function<void(const Command&)> addFlags = nullptr;
};

/// An example server's `main`.
[[nodiscard]] int runServer(int argc, char** argv, const ServerProgram& program);

} // namespace pinwheel::program
