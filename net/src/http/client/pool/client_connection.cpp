#include "http/client/pool/client_connection.hpp"

namespace pinwheel::detail {

Result<std::unique_ptr<ClientConnection>> ClientConnection::open(const Origin& origin, ClientSettings& settings,
                                                                 Deadline deadline) {
    const HttpClientOptions& options = settings.options;
    const Deadline limit = earlierOf(deadline, options.connectTimeout);
    const auto connect = [&] {
        return options.connectTo ? TcpStream::connect(*options.connectTo, limit)
                                 : TcpStream::connect(origin.hostAndPort, limit);
    };
#ifdef PINWHEEL_TLS
    if (origin.isSecure) {
        const TlsContext context = PINWHEEL_TRY(settings.tlsContext(limit));
        TcpStream tcp = PINWHEEL_TRY(connect());
        TlsStream secure = PINWHEEL_TRY(TlsStream::connect(std::move(tcp), context, origin.host, limit));
        return std::make_unique<ClientConnection>(Transport{std::move(secure)});
    }
#endif
    TcpStream tcp = PINWHEEL_TRY(connect());
    return std::make_unique<ClientConnection>(Transport{std::move(tcp)});
}

Result<std::size_t> ClientConnection::write(std::string_view bytes, Duration timeout, Deadline deadline) {
    const MaybeYieldAfter fairness{"HttpClient::send", Cost::SystemCall};
    // Most writes need no wait, and so no look at the clock.
    const Result<std::optional<std::size_t>> tried = transport_.tryWrite(bytes);
    if (tried && *tried) return **tried;

    const Deadline limit = earlierOf(deadline, timeout);
    const Result<std::size_t> count = tried ? transport_.write(bytes, limit) : failure(tried.error());
    if (!count) noteError(count.error(), limit);
    return count;
}

Result<std::size_t> ClientConnection::fill(Deadline deadline) {
    const Result<std::size_t> count = transport_.read(input_.room(leastRead), deadline);
    if (!count) noteError(count.error(), deadline);
    if (count == 0U && error_) return failure(error_);
    input_.commit(count.value_or(0));
    return count;
}

Result<std::optional<std::size_t>> ClientConnection::tryFill() {
    const Result<std::optional<std::size_t>> count = transport_.tryRead(input_.room(leastRead));
    if (!count) {
        noteError(count.error(), {});
        return count;
    }
    if (*count == 0U && error_) return failure(error_);
    input_.commit(count->value_or(0));
    return count;
}

void ClientConnection::noteError(std::error_code error, Deadline deadline) noexcept {
    // TCP's own timeout has the same code as a deadline's, but ends the connection for good.
    const bool isTheDeadline = error == std::errc::timed_out && hasPassed(deadline);
    if (!isTheDeadline && !error_) error_ = error;
}

void ClientConnection::beginIdle(Deadline until) noexcept {
    input_.releaseIfEmpty();
    idleUntil_ = until;
}

bool ClientConnection::isQuiet() noexcept {
    const WaitSet::Pause pause; // a task that has read its reply must not sleep on the connection
    return !error_ && input_.empty() && !transport_.isReadable();
}

void ClientConnection::watch(Waiter& waiter) noexcept {
    watcher_.emplace(nullptr);
    watcher_->follow(waiter);
    transport_.readiness().waiters(input).push(*watcher_);
}

} // namespace pinwheel::detail
