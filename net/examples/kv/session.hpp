#pragma once

#include "commands/client.hpp"
#include "memory/input.hpp"
#include "word_buffer.hpp"

#include <pinwheel/net.hpp>

namespace kv {

/// Serves one client's connection: reads commands, has a Pipeline run them, and sends the replies. For the shard of
/// that connection only.
class Session {
public:
    Session(pinwheel::TcpStream stream, const pinwheel::Sharded<Store>& stores);
    /// Serves until the connection ends. If memory runs out, it closes the connection and logs why. Waits.
    void run();

private:
    void serve();
    /// Reads more input. False if no more is to be served.
    [[nodiscard]] bool receive();
    /// True if the connection has left for another shard, where a new Session goes on with it.
    [[nodiscard]] bool moveIfSuggested();
    /// Runs each command that has arrived whole.
    void runCommands();
    void addCommand(const Request& request);
    void runPipeline();
    /// A client may send all its commands before it reads any reply, so this never waits. What the socket does not take
    /// at once is left to a writer fiber, which runs `sendBacklog`.
    void sendReplies();
    void sendBacklog();
    /// Waits for the writer fiber, if there is one.
    void finishSending();
    void discardInput();
    void disconnect(std::string_view reason);

    pinwheel::TcpStream stream_;
    Input input_;
    Parser parser_;
    WordBuffer words_;
    Output replies_;
    Client client_;
    pinwheel::Fiber<void> writer_; ///< While this fiber lives, nothing else takes from `replies_`.
};

} // namespace kv
