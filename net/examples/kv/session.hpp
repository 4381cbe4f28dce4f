#pragma once

#include "pipeline.hpp"

#include <pinwheel/net.hpp>

namespace kv {

/// One client's connection.
class Session {
public:
    Session(pinwheel::TcpStream stream, const pinwheel::Sharded<Store>& stores)
        : stream_{std::move(stream)}, pipeline_{stores} {}
    /// Until the connection ends. Waits.
    void run();

private:
    /// Plans each command that has arrived whole, and gives their length.
    [[nodiscard]] std::size_t planCommands();
    /// Never waits, since a client may send all its commands before it reads any reply.
    void sendReplies();
    void sendBacklog();
    void disconnect(const std::string& reason);

    pinwheel::BufferedStream<pinwheel::TcpStream> stream_;
    Parser parser_;
    Pipeline pipeline_;
    std::vector<std::string_view> words_;
    std::vector<std::size_t> commandEnds_; ///< In `words_`.
    std::string replies_;
    std::string backlog_; ///< What `writer_` is sending.
    bool closing_ = false;
    pinwheel::Fiber<void> writer_;
};

} // namespace kv
