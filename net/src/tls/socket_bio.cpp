#include "tls/socket_bio.hpp"

#include "socket/stream_access.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <new>

namespace pinwheel::detail {

SocketBio::SocketBio(TcpStream& tcp, SSL* ssl) : tcp_{tcp}, ssl_{ssl} {
    BIO* bio = BIO_new(method());
    if (bio == nullptr) {
        ERR_clear_error();
        throw std::bad_alloc{};
    }
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    SSL_set_bio(ssl, bio, bio);
}

SocketReadiness& SocketBio::readiness() const noexcept { return StreamAccess::socketOf(tcp_).readiness(); }

void SocketBio::postponeRemainingInput() noexcept {
    wasCutShort_ = quota_ == 0 || readiness().isWorthTrying(input);
    if (!wasCutShort_) return;
    readiness().postponeInput();
    armTimer(*this, now(), "a read of a TlsStream");
}

void SocketBio::expire() noexcept { readiness().resumeInput(); }

const BIO_METHOD* SocketBio::method() {
    static const BIO_METHOD* const shared = [] {
        BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "pinwheel");
        if (made == nullptr) throw std::bad_alloc{};
        BIO_meth_set_read_ex(made, read);
        BIO_meth_set_write_ex(made, write);
        BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
        return made;
    }();
    return shared;
}

int SocketBio::read(BIO* bio, char* data, std::size_t size, std::size_t* count) noexcept {
    auto& self = *static_cast<SocketBio*>(BIO_get_data(bio));
    const Transfer received = self.readWithinQuota({data, size});
    return self.report(bio, received, count, BIO_FLAGS_READ);
}

int SocketBio::write(BIO* bio, const char* data, std::size_t size, std::size_t* count) noexcept {
    auto& self = *static_cast<SocketBio*>(BIO_get_data(bio));
    Transfer written = self.tcp_.tryWrite(std::string_view{data, size});
    // A client may write and close without waiting for session tickets, and must still be read. So a ticket that cannot
    // be sent counts as sent.
    if (!written && SSL_get_state(self.ssl_) == TLS_ST_SW_SESSION_TICKET) written = size;
    return self.report(bio, written, count, BIO_FLAGS_WRITE);
}

SocketBio::Transfer SocketBio::readWithinQuota(std::span<char> buffer) {
    constexpr std::size_t leastCharge = 64; // so that the quota bounds the system calls too
    if (quota_ == 0) return std::nullopt;
    const Transfer received = tcp_.tryRead(buffer.first(std::min(buffer.size(), quota_)));
    if (received && *received) {
        tookInput_ = true;
        quota_ -= std::min(std::max(**received, leastCharge), quota_);
    }
    return received;
}

int SocketBio::report(BIO* bio, const Transfer& transfer, std::size_t* count, int retryFlag) noexcept {
    BIO_clear_retry_flags(bio);
    *count = transfer ? transfer->value_or(0) : 0;
    if (*count != 0) return 1;

    // An error would leave the `SSL` unusable, though what the peer sent before it went may still be unread. So OpenSSL
    // is told "would block" in every case.
    if (!transfer) {
        error_ = transfer.error();
    } else if (transfer->has_value()) {
        error_ = Error::EndOfStream;
    }
    BIO_set_flags(bio, retryFlag | BIO_FLAGS_SHOULD_RETRY);
    return 0;
}

} // namespace pinwheel::detail
