#pragma once

#include "platform/sim/network/stream_input.hpp"

#include <deque>
#include <memory>

namespace pinwheel::detail::sim {

/// One end of a TCP connection, with as much of the protocol as a program can notice.
///
/// Each end sends segments, which arrive in order, each after a delay. While the peer cannot be reached, the oldest is
/// tried again after ever longer pauses, and in the end the connection times out. Data that finds no end, because that
/// was closed or its host has restarted, is answered with a reset. An end that only waits never learns that its peer
/// has vanished, unless it has keep-alive on.
class TcpConnection final : public SimulatedSocket, public std::enable_shared_from_this<TcpConnection> {
public:
    /// It takes its host, its family and its settings from `origin`. It is for `connectFrom` and `answer`.
    TcpConnection(const SimulatedSocket& origin, Endpoint local, Endpoint remote, Host& remoteHost) noexcept;

    [[nodiscard]] static std::shared_ptr<TcpConnection> connectFrom(const SimulatedSocket& unconnected, Endpoint local,
                                                                    Endpoint remote, Host& remoteHost);
    /// The far end of `client`, whose first segment has reached `listener`.
    [[nodiscard]] static std::shared_ptr<TcpConnection> answer(const SimulatedSocket& listener, TcpConnection& client);

    [[nodiscard]] Result<std::size_t> receive(std::span<char> buffer) override;
    [[nodiscard]] Result<std::size_t> send(std::string_view bytes) override;
    [[nodiscard]] Result<void> shutdownWrite() override;
    [[nodiscard]] Result<void> reset() override;

    [[nodiscard]] Address localAddress() const override { return local_.toAddress(family); }
    [[nodiscard]] bool isConnected() const noexcept override { return state_ == State::Open; }
    [[nodiscard]] Address peerAddress() const override { return remote_.toAddress(family); }
    [[nodiscard]] std::size_t queuedBytes(SocketPlatform::Queue queue) const noexcept override;
    void settingsChanged() override;

    /// Its host has lost power, so it ends and tells nobody. Some of what it has sent may still arrive.
    void vanish();
    /// A probe that nothing hinders would change nothing, and would keep a run from ever seeming deadlocked. So probes
    /// are sent only after a call of this has found that the peer may be gone.
    void probeIfPeerMayBeGone();

private:
    enum class State : std::uint8_t { Connecting, Open, Over };
    enum class Fin : std::uint8_t { None, Queued, Sent, Acknowledged };

    struct Segment {
        enum class Kind : std::uint8_t { Syn, SynAck, Data, Fin, Reset, WindowProbe, KeepAlive };

        Kind kind;
        std::string bytes;
        Clock::time_point arrival;
    };

    [[nodiscard]] PollState pollOpen() const noexcept override;
    void onClose() override;

    // Sending.
    [[nodiscard]] std::size_t sendBufferSize() const noexcept;
    [[nodiscard]] std::size_t roomToSend() const noexcept;
    /// Linux reports room only once there is a good deal of it.
    [[nodiscard]] bool hasAmpleRoom() const noexcept { return roomToSend() >= sendBufferSize() / 3; }
    [[nodiscard]] std::size_t peersWindow() const noexcept;
    /// Makes segments of what the peer has room for.
    void transmit();
    void putOnWire(Segment::Kind kind, std::string bytes = {});
    void acknowledged(std::size_t count, bool isFin);
    void sendSyn(unsigned earlierPauses);
    void setTimer(Duration delay, std::move_only_function<void()> action);
    void cancelTimer() noexcept;

    // The wire.
    void scheduleArrival(Clock::time_point when);
    void oldestSegmentArrives();
    void retransmitOrGiveUp();
    void deliverSyn();
    void deliver(const Segment& segment);
    /// It does if it has been closed, and by the chance of a fault.
    void resetPeerIfItRejectsData();
    /// On the receiving end.
    void take(const Segment& segment);
    /// What the peer's kernel answers by itself. That is never lost, but does nothing once this end is over.
    void answerLater(std::move_only_function<void()> answer);

    // Ending.
    [[nodiscard]] std::shared_ptr<TcpConnection> livePeer() const noexcept;
    [[nodiscard]] bool peerHasEndedWithSegmentsOnWire() const noexcept;
    void receiveReset();
    /// Drops what is unsent, and tells the peer.
    void abort(int error);
    void endIfFinished();
    /// `error` is left for the next call to report. The oldest `segmentsKept` on the wire may still arrive.
    void end(int error, std::size_t segmentsKept = 0);

    const Endpoint local_;
    const Endpoint remote_;
    Host& remoteHost_;
    std::uint64_t number_ = 0; ///< In the Network.
    std::weak_ptr<TcpConnection> peer_;
    State state_ = State::Connecting;

    std::deque<char> unsent_;
    std::size_t unacknowledged_ = 0; ///< Sent.
    Fin fin_ = Fin::None;
    bool awaitsRoom_ = false;

    std::deque<Segment> wire_;
    std::size_t bytesOnWire_ = 0;
    std::optional<Timeline::Event> nextArrival_;
    unsigned retransmissions_ = 0;         ///< Of the oldest segment.
    std::optional<Timeline::Event> timer_; ///< For the next SYN, or once the connection is open for a keep-alive probe.

    StreamInput input_;
    bool peerHasFinished_ = false;
};

} // namespace pinwheel::detail::sim
