#include "platform/sim/network/tcp_connection.hpp"

#include "platform/sim/network/unconnected_tcp_socket.hpp"

#include <algorithm>

namespace pinwheel::detail::sim {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longestSegment = std::size_t{64} << 10U;

/// How long a segment that does not get through is tried again. Each pause is twice the last, up to the longest.
struct Persistence {
    Duration firstPause;
    Duration longestPause;
    unsigned pauses;

    [[nodiscard]] Duration pauseAfter(unsigned earlierPauses) const noexcept {
        return std::min(firstPause * (1U << earlierPauses), longestPause);
    }
};

// Linux's defaults. A connect gives up after 127 s, data after about 15 minutes, and keep-alive after 11.
constexpr Persistence persistenceOfSyn{1s, 120s, 7};
constexpr Persistence persistenceOfData{200ms, 120s, 16};
constexpr Persistence persistenceOfKeepAlive{75s, 75s, 9};

} // namespace

TcpConnection::TcpConnection(const SimulatedSocket& origin, Endpoint local, Endpoint remote, Host& remoteHost) noexcept
    : SimulatedSocket{origin.network, origin.host, origin.family, origin.settings}, local_{local}, remote_{remote},
      remoteHost_{remoteHost} {}

std::shared_ptr<TcpConnection> TcpConnection::connectFrom(const SimulatedSocket& unconnected, Endpoint local,
                                                          Endpoint remote, Host& remoteHost) {
    auto client = std::make_shared<TcpConnection>(unconnected, local, remote, remoteHost);
    client->number_ = client->network.adopt(client);
    client->sendSyn(0);
    return client;
}

std::shared_ptr<TcpConnection> TcpConnection::answer(const SimulatedSocket& listener, TcpConnection& client) {
    auto server = std::make_shared<TcpConnection>(listener, client.remote_, client.local_, client.host);
    server->number_ = server->network.adopt(server);
    server->state_ = State::Open;
    server->peer_ = client.weak_from_this();
    client.peer_ = server;
    server->putOnWire(Segment::Kind::SynAck);
    return server;
}

// ---- The program's calls

Result<std::size_t> TcpConnection::receive(std::span<char> buffer) {
    if (!input_.empty()) { // Linux gives what came before a reset, too
        const std::size_t count = input_.read(*this, buffer);
        if (const std::shared_ptr<TcpConnection> peer = livePeer()) peer->transmit();
        return count;
    }
    if (peerHasFinished_) return 0;
    PINWHEEL_TRY(takeError());
    if (state_ == State::Over) return 0;
    return systemFailure(EAGAIN);
}

Result<std::size_t> TcpConnection::send(std::string_view bytes) {
    PINWHEEL_TRY(takeError());
    if (state_ == State::Over || fin_ != Fin::None) return systemFailure(EPIPE);
    if (bytes.empty()) return 0;
    if (state_ == State::Connecting || roomToSend() == 0) {
        awaitsRoom_ = true;
        return systemFailure(EAGAIN);
    }
    const std::size_t count = network.chooseLength(std::min(bytes.size(), roomToSend()));
    unsent_.insert(unsent_.end(), bytes.begin(), bytes.begin() + count);
    if (!hasAmpleRoom()) awaitsRoom_ = true;
    transmit();
    return count;
}

Result<void> TcpConnection::shutdownWrite() {
    if (state_ != State::Open) return systemFailure(ENOTCONN);
    if (fin_ == Fin::None) fin_ = Fin::Queued;
    transmit();
    raiseEdge();
    return {};
}

Result<void> TcpConnection::reset() {
    abort(ECONNRESET);
    return {};
}

std::size_t TcpConnection::queuedBytes(SocketPlatform::Queue queue) const noexcept {
    // A FIN takes a number in the sequence, so it counts as a byte.
    const bool isOpen = state_ == State::Open;
    const std::size_t unsent = unsent_.size() + (isOpen && fin_ == Fin::Queued ? 1 : 0);
    switch (queue) {
    case SocketPlatform::Queue::Unread: return input_.size();
    case SocketPlatform::Queue::Unsent: return unsent;
    case SocketPlatform::Queue::Unacknowledged: return unsent + unacknowledged_ + (isOpen && fin_ == Fin::Sent ? 1 : 0);
    }
    std::unreachable();
}

void TcpConnection::settingsChanged() {
    if (state_ != State::Open) return;
    cancelTimer();
    if (const std::shared_ptr<TcpConnection> peer = livePeer()) peer->transmit(); // its window may have grown
    probeIfPeerMayBeGone();
    raiseEdge();
}

PollState TcpConnection::pollOpen() const noexcept {
    if (state_ == State::Connecting) return {};
    const bool inputHasEnded = peerHasFinished_ || state_ == State::Over;
    return {.readable = inputHasEnded || !input_.empty(),
            .writable = state_ == State::Over || fin_ != Fin::None || hasAmpleRoom(),
            .exceptional = inputHasEnded};
}

void TcpConnection::onClose() {
    if (host.hasPower && network.world.kernel.log.isOn())
        network.world.kernel.log("{} closes {}", host.name, describe());
    const bool wantsReset = settings.lingering.l_onoff != 0 && settings.lingering.l_linger == 0;
    if (state_ == State::Over) return;
    if (state_ == State::Connecting) {
        end(0);
    } else if (wantsReset || !input_.empty()) {
        abort(0);
    } else {
        if (fin_ == Fin::None) fin_ = Fin::Queued;
        transmit();
        endIfFinished();
    }
}

// ---- Sending

std::size_t TcpConnection::sendBufferSize() const noexcept {
    return settings.sendBufferSize.value_or(network.conditions.bufferSize);
}

std::size_t TcpConnection::roomToSend() const noexcept {
    return sendBufferSize() - std::min(sendBufferSize(), unsent_.size() + unacknowledged_);
}

/// A peer that has gone has no window, but a real sender would probe it, and find out as this one does by sending.
std::size_t TcpConnection::peersWindow() const noexcept {
    const std::shared_ptr<TcpConnection> peer = livePeer();
    if (!peer) return longestSegment;
    const std::size_t capacity = peer->settings.receiveBufferSize.value_or(network.conditions.bufferSize);
    return capacity - std::min(capacity, peer->input_.size() + bytesOnWire_);
}

void TcpConnection::transmit() {
    if (state_ != State::Open) return;
    while (!unsent_.empty() && peersWindow() != 0) {
        const std::size_t count = network.chooseLength(std::min({unsent_.size(), peersWindow(), longestSegment}));
        const auto end = unsent_.begin() + static_cast<std::ptrdiff_t>(count);
        putOnWire(Segment::Kind::Data, {unsent_.begin(), end});
        unsent_.erase(unsent_.begin(), end);
        unacknowledged_ += count;
    }
    if (unsent_.empty() && fin_ == Fin::Queued) {
        fin_ = Fin::Sent;
        putOnWire(Segment::Kind::Fin);
    }
    const bool waitsOnlyForWindow = !unsent_.empty() && wire_.empty();
    if (waitsOnlyForWindow && !network.carries(host, remoteHost_)) putOnWire(Segment::Kind::WindowProbe);
}

void TcpConnection::acknowledged(std::size_t count, bool isFin) {
    unacknowledged_ -= count;
    if (isFin) fin_ = Fin::Acknowledged;
    if (isFin || (awaitsRoom_ && hasAmpleRoom())) {
        awaitsRoom_ = false;
        raiseEdge();
    }
    endIfFinished();
}

/// The SYN is sent afresh until the connection is open, since its answer may be lost too.
void TcpConnection::sendSyn(unsigned earlierPauses) {
    if (earlierPauses == persistenceOfSyn.pauses) {
        end(ETIMEDOUT);
        return;
    }
    putOnWire(Segment::Kind::Syn);
    setTimer(persistenceOfSyn.pauseAfter(earlierPauses), [this, earlierPauses] { sendSyn(earlierPauses + 1); });
}

void TcpConnection::probeIfPeerMayBeGone() {
    transmit();
    const bool peerMayBeGone = !livePeer() || !network.carries(host, remoteHost_);
    if (state_ != State::Open || !settings.keepsAlive || !peerMayBeGone || timer_) return;
    setTimer(settings.keepAliveAfter, [this] { putOnWire(Segment::Kind::KeepAlive); });
}

void TcpConnection::setTimer(Duration delay, std::move_only_function<void()> action) {
    timer_ = network.timeline.after(delay, [self = shared_from_this(), action = std::move(action)]() mutable {
        self->timer_.reset();
        action();
    });
}

void TcpConnection::cancelTimer() noexcept {
    if (timer_) network.timeline.cancel(*timer_);
    timer_.reset();
}

// ---- The wire

void TcpConnection::putOnWire(Segment::Kind kind, std::string bytes) {
    const Clock::time_point arrival = network.timeline.now() + network.chooseDelay(host, remoteHost_);
    bytesOnWire_ += bytes.size();
    wire_.push_back({kind, std::move(bytes), arrival});
    if (!nextArrival_) scheduleArrival(arrival);
}

void TcpConnection::scheduleArrival(Clock::time_point when) {
    nextArrival_ = network.timeline.at(when, [self = shared_from_this()] { self->oldestSegmentArrives(); });
}

void TcpConnection::oldestSegmentArrives() {
    nextArrival_.reset();
    const bool isSyn = wire_.front().kind == Segment::Kind::Syn;
    const bool pathIsOpen = network.carries(host, remoteHost_);
    // The reset that this segment would cause must not overtake what a peer that has ended still has on the wire.
    const bool mustWaitForPeer = state_ == State::Open && peerHasEndedWithSegmentsOnWire();
    if (!isSyn && (!pathIsOpen || mustWaitForPeer)) {
        retransmitOrGiveUp();
        return;
    }

    retransmissions_ = 0;
    const Segment segment = std::move(wire_.front());
    wire_.pop_front();
    bytesOnWire_ -= segment.bytes.size();
    if (!wire_.empty()) scheduleArrival(wire_.front().arrival);
    if (!isSyn) {
        deliver(segment);
    } else if (pathIsOpen) {
        deliverSyn();
    }
}

void TcpConnection::retransmitOrGiveUp() {
    const bool isKeepAlive = wire_.front().kind == Segment::Kind::KeepAlive;
    const Persistence persistence = isKeepAlive ? persistenceOfKeepAlive : persistenceOfData;
    if (state_ == State::Over || retransmissions_ >= persistence.pauses) { // an end that is over tries nothing again
        end(ETIMEDOUT);
        return;
    }
    network.world.kernel.log("{} cannot reach {}, and will try again", host.name, remote_.toString());
    scheduleArrival(network.timeline.now() + persistence.pauseAfter(retransmissions_));
    ++retransmissions_;
}

void TcpConnection::deliverSyn() {
    const bool isRepeat = livePeer() != nullptr;
    if (state_ != State::Connecting || isRepeat) return;
    SimulatedSocket* bound = network.stackOf(remoteHost_).tcpPorts.findReceiver(remote_, local_);
    auto* listener = static_cast<UnconnectedTcpSocket*>(bound);
    if (listener != nullptr && listener->isListening()) {
        listener->admitIfRoom(*this);
    } else {
        answerLater([this] { receiveReset(); });
    }
}

void TcpConnection::deliver(const Segment& segment) {
    if (segment.kind == Segment::Kind::Data) resetPeerIfItRejectsData();
    const std::shared_ptr<TcpConnection> peer = livePeer();
    if (peer) peer->take(segment);
    if (segment.kind == Segment::Kind::Reset) return;

    // A real peer that had sent its own FIN and closed would still be there to acknowledge ours.
    const bool isFin = segment.kind == Segment::Kind::Fin;
    if (peer || (isFin && peerHasFinished_)) {
        answerLater([this, count = segment.bytes.size(), isFin] { acknowledged(count, isFin); });
    } else if (!peerHasEndedWithSegmentsOnWire()) {
        answerLater([this] { receiveReset(); });
    } else if (state_ == State::Open) {
        putOnWire(Segment::Kind::WindowProbe); // in case the peer's own reset is lost
    }
}

void TcpConnection::resetPeerIfItRejectsData() {
    const std::shared_ptr<TcpConnection> peer = livePeer();
    if (!peer) return;
    if (peer->isClosed()) {
        peer->abort(0);
    } else if (network.choices.happens(network.conditions.chanceOfReset)) {
        network.world.kernel.log("the network resets {}", describe());
        peer->receiveReset();
    }
}

void TcpConnection::take(const Segment& segment) {
    switch (segment.kind) {
    case Segment::Kind::SynAck:
        state_ = State::Open;
        cancelTimer();
        break;
    case Segment::Kind::Data:
        input_.append(segment.bytes);
        lastArrival = network.timeline.now();
        break;
    case Segment::Kind::Fin: peerHasFinished_ = true; break;
    case Segment::Kind::Reset: receiveReset(); return;
    case Segment::Kind::Syn:
    case Segment::Kind::WindowProbe:
    case Segment::Kind::KeepAlive: return;
    }
    raiseEdge();
    endIfFinished();
}

void TcpConnection::answerLater(std::move_only_function<void()> answer) {
    auto arrive = [self = shared_from_this(), answer = std::move(answer)]() mutable {
        if (self->state_ != State::Over) answer();
    };
    network.timeline.after(network.chooseDelay(remoteHost_, host), std::move(arrive));
}

// ---- Ending

std::shared_ptr<TcpConnection> TcpConnection::livePeer() const noexcept {
    const std::shared_ptr<TcpConnection> peer = peer_.lock();
    // A client whose first server has vanished may have been answered by another.
    const bool isLive = peer && peer->state_ != State::Over && peer->peer_.lock().get() == this;
    return isLive ? peer : nullptr;
}

bool TcpConnection::peerHasEndedWithSegmentsOnWire() const noexcept {
    const std::shared_ptr<TcpConnection> peer = peer_.lock();
    return peer && peer->state_ == State::Over && !peer->wire_.empty();
}

void TcpConnection::receiveReset() {
    if (state_ == State::Connecting) {
        end(ECONNREFUSED);
    } else {
        end(peerHasFinished_ ? EPIPE : ECONNRESET);
    }
}

void TcpConnection::abort(int error) {
    if (state_ == State::Over) return;
    end(error, wire_.size());
    putOnWire(Segment::Kind::Reset);
}

void TcpConnection::vanish() { end(ECONNRESET, network.choices.below(wire_.size() + 1)); }

void TcpConnection::endIfFinished() {
    const bool hearsNoMore = peerHasFinished_ || isClosed();
    if (state_ == State::Open && fin_ == Fin::Acknowledged && hearsNoMore) end(0);
}

void TcpConnection::end(int error, std::size_t segmentsKept) {
    const std::shared_ptr<TcpConnection> self = shared_from_this(); // the network may be its last owner
    wire_.resize(segmentsKept);
    if (wire_.empty() && nextArrival_) {
        network.timeline.cancel(*nextArrival_);
        nextArrival_.reset();
    }
    if (state_ == State::Over) return;

    state_ = State::Over;
    pendingError = error;
    unsent_.clear();
    unacknowledged_ = 0;
    cancelTimer();
    network.release(number_);
    raiseEdge();
    if (const std::shared_ptr<TcpConnection> peer = livePeer()) peer->probeIfPeerMayBeGone();
}

} // namespace pinwheel::detail::sim
