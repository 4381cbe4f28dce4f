#pragma once

#include "commands/client.hpp"
#include "memory/input.hpp"
#include "word_buffer.hpp"

#include <pinwheel/net.hpp>

namespace kv {

/// One client's connection. Its shard only.
class Session {
public:
    Session(pinwheel::TcpStream stream, const pinwheel::Sharded<Store>& stores);
    /// Until the connection ends, which it also does if memory runs out. Waits.
    void run();

private:
    void serve();
    /// Reads more input. False if no more is to be served.
    [[nodiscard]] bool receive();
    /// Runs each command that has arrived whole.
    void runCommands();
    void addCommand(const Request& request);
    void runPipeline();
    /// Never waits, since a client may send all its commands before it reads any reply.
    void sendReplies();
    void sendBacklog();
    void finishSending();
    void discardInput();
    void disconnect(std::string_view reason);

    pinwheel::TcpStream stream_;
    Input input_;
    Parser parser_;
    WordBuffer words_;
    Output replies_;
    Client client_;
    pinwheel::Fiber<void> writer_; ///< While it lives, nothing else takes from `replies_`.
};

} // namespace kv
