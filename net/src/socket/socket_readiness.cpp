#include <pinwheel/net/detail/socket/socket_readiness.hpp>

#include <utility>

namespace pinwheel::detail {
namespace {

/// The kernel may drop a datagram that it has reported, and another process may accept a connection first. The input
/// of a stream stays until its one reader takes it.
bool reportsStayTrue(SocketKind kind) noexcept { return kind == SocketKind::Tcp || kind == SocketKind::UnixStream; }

} // namespace

SocketReadiness& SocketReadiness::operator=(SocketReadiness other) noexcept {
    deregister(std::move(source_));
    source_ = std::move(other.source_);
    putBack_ = std::move(other.putBack_);
    kind_ = other.kind_;
    presumed_ = other.presumed_;
    return *this;
}

Result<SocketReadiness> SocketReadiness::registerSocket(int fd, SocketKind kind) {
    SocketReadiness readiness;
    readiness.source_ = PINWHEEL_TRY(registerDescriptor(fd));
    readiness.kind_ = kind;
    readiness.source_->input.ready = true;
    readiness.source_->output.ready = true;
    return readiness;
}

SocketReadiness::Input SocketReadiness::inputState() const noexcept {
    if (!isOpen()) return Input::Closed;
    if (putBack_) return Input::PutBack;
    if (!source_->input.ready) return Input::Empty;
    return presumed_ || !reportsStayTrue(kind_) ? Input::Presumed : Input::Reported;
}

bool SocketReadiness::isReadable() const {
    switch (inputState()) {
    case Input::Empty: noteWouldBlock(waiters(input)); return false;
    case Input::Presumed: presumed_ = false; return reallyReadable(source_.get());
    case Input::Closed:
    case Input::PutBack:
    case Input::Reported: break;
    }
    noteReady();
    return true;
}

void SocketReadiness::askKernelAgain(Direction direction) noexcept {
    (*source_.*direction).set();
    if (direction == input) presumed_ = true;
}

void SocketReadiness::putBack(std::string_view bytes) {
    if (bytes.empty()) return;
    if (!putBack_) putBack_ = std::make_unique<ByteQueue>();
    putBack_->append(bytes);
}

std::size_t SocketReadiness::readPutBack(std::span<char> buffer) noexcept {
    const std::size_t count = putBack_->view().copy(buffer.data(), buffer.size());
    putBack_->consume(count);
    putBack_->releaseIfEmpty(); // so that the next queue reuses the block
    if (putBack_->empty()) putBack_.reset();
    noteReady();
    return count;
}

} // namespace pinwheel::detail
