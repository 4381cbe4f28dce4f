#include "platform/sim/network/tcp_connection.hpp"

#include "platform/sim/network/tcp_listening.hpp"

#include <algorithm>

namespace pinwheel::detail::sim {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longestSegment = std::size_t{64} << 10U;

/// Linux's defaults. A connect gives up after 127 s, and data after about 15 minutes.
struct Persistence {
    Duration firstPause;
    unsigned pauses;
};
constexpr Persistence persistenceOfSyn{1s, 7};
constexpr Persistence persistenceOfData{200ms, 16};
constexpr Duration longestPause = 120s;

} // namespace

TcpConnection::TcpConnection(const SimulatedSocket& origin, Endpoint local, Endpoint remote, Host& remoteHost) noexcept
    : SimulatedSocket{origin.network, origin.host, origin.family, origin.settings}, local_{local}, remote_{remote},
      remoteHost_{remoteHost} {}

std::shared_ptr<TcpConnection> TcpConnection::connectFrom(const SimulatedSocket& unconnected, Endpoint local,
                                                          Endpoint remote, Host& remoteHost) {
    auto client = std::make_shared<TcpConnection>(unconnected, local, remote, remoteHost);
    client->number_ = client->network.adopt(client);
    client->putOnWire(Segment::Kind::Syn);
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

void TcpConnection::probeIfPeerIsSilent() {
    const bool peerMayBeGone = !livePeer() || !network.carries(host, remoteHost_);
    if (state_ != State::Open || !settings.keepsAlive || !peerMayBeGone) return;
    if (nextProbe_) network.timeline.cancel(*nextProbe_);
    nextProbe_ = network.timeline.after(settings.keepAliveAfter, [self = shared_from_this()] {
        if (self->settings.keepsAlive) self->putOnWire(Segment::Kind::Probe);
    });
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
    bool getsThrough = network.carries(host, remoteHost_);
    if (getsThrough && wire_.front().kind == Segment::Kind::Syn) getsThrough = deliverSyn();
    if (!getsThrough) {
        retransmitOrGiveUp();
        return;
    }
    retransmissions_ = 0;
    const Segment segment = std::move(wire_.front());
    wire_.pop_front();
    bytesOnWire_ -= segment.bytes.size();
    if (!wire_.empty()) scheduleArrival(wire_.front().arrival);
    deliver(segment);
}

void TcpConnection::retransmitOrGiveUp() {
    const Persistence persistence = state_ == State::Connecting ? persistenceOfSyn : persistenceOfData;
    if (state_ == State::Over || retransmissions_ == persistence.pauses) { // a reset is sent only once
        end(ETIMEDOUT);
        return;
    }
    const Duration pause = std::min(persistence.firstPause * (1U << retransmissions_), longestPause);
    ++retransmissions_;
    network.world.kernel.log("{} cannot reach {}, and will try again", host.name, remote_.toString());
    scheduleArrival(network.timeline.now() + pause);
}

bool TcpConnection::deliverSyn() {
    auto* bound = static_cast<TcpListening*>(network.stackOf(remoteHost_).tcpPorts.findReceiver(remote_, local_));
    if (bound != nullptr && bound->isListening()) return bound->tryAdmit(*this);
    answerLater([this] { end(ECONNREFUSED); });
    return true;
}

void TcpConnection::deliver(const Segment& segment) {
    using Kind = Segment::Kind;
    const std::shared_ptr<TcpConnection> peer = livePeer();
    if (segment.kind == Kind::Syn) return;
    if (segment.kind == Kind::Reset) {
        if (peer) peer->receiveReset();
        return;
    }

    if (segment.kind == Kind::Data && peer && network.choices.happens(network.conditions.chanceOfReset)) {
        network.world.kernel.log("the network resets {}", describe());
        peer->receiveReset();
    }
    // A peer that has said goodbye and closed would still be there to acknowledge ours.
    const bool isLastFin = segment.kind == Kind::Fin && peerHasFinished_;
    const bool isUnwanted = peer && segment.kind == Kind::Data && peer->isClosed();
    if (isUnwanted) peer->abort(0);
    if (!livePeer() && !isLastFin) {
        if (!peerIsResetting()) answerLater([this] { receiveReset(); });
        return;
    }

    const bool isFin = segment.kind == Kind::Fin;
    answerLater([this, count = segment.bytes.size(), isFin] { acknowledged(count, isFin); });
    if (!peer || segment.kind == Kind::Probe) return;
    if (segment.kind == Kind::SynAck) peer->state_ = State::Open;
    peer->input_.append(segment.bytes);
    peer->peerHasFinished_ = isFin;
    peer->raiseEdge();
    peer->endIfFinished();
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
    return peer && peer->state_ != State::Over ? peer : nullptr;
}

bool TcpConnection::peerIsResetting() const noexcept {
    const std::shared_ptr<TcpConnection> peer = peer_.lock();
    return peer && !peer->wire_.empty();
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
    std::deque<Segment> onTheirWay = std::exchange(wire_, {});
    end(error);
    wire_ = std::move(onTheirWay);
    if (!wire_.empty()) scheduleArrival(wire_.front().arrival);
    putOnWire(Segment::Kind::Reset);
}

void TcpConnection::vanish() { end(ECONNRESET); }

void TcpConnection::endIfFinished() {
    const bool hearsNoMore = peerHasFinished_ || isClosed();
    if (state_ == State::Open && fin_ == Fin::Acknowledged && hearsNoMore) end(0);
}

void TcpConnection::end(int error) {
    const std::shared_ptr<TcpConnection> self = shared_from_this(); // the network may be its last owner
    if (nextArrival_) network.timeline.cancel(*std::exchange(nextArrival_, std::nullopt));
    wire_.clear();
    if (state_ == State::Over) return;

    state_ = State::Over;
    pendingError = error;
    unsent_.clear();
    unacknowledged_ = 0;
    if (nextProbe_) network.timeline.cancel(*nextProbe_);
    network.release(number_);
    raiseEdge();
    if (const std::shared_ptr<TcpConnection> peer = livePeer()) {
        peer->transmit();
        peer->probeIfPeerIsSilent();
    }
}

} // namespace pinwheel::detail::sim
