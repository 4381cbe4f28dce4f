#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/tcp_stream.hpp>

#include <openssl/bio.h>

#include <optional>
#include <span>
#include <system_error>

namespace pinwheel::detail {

/// No fiber may wait inside OpenSSL, or a reader and a writer could not take turns with one `SSL`. So OpenSSL reaches
/// the socket only through this BIO, which makes a TcpStream's `try...` calls.
///
/// OpenSSL goes on reading for as long as records come that hold no data, such as key updates and tickets. So each call
/// into OpenSSL has a quota of input. A call that uses the quota up would block, and the socket is readable again at
/// the reactor's next turn.
class SocketBio final : TimerNode {
public:
    /// Becomes the BIO of `ssl`. Both arguments must outlive this object, and then `ssl` may only be freed, which does
    /// no I/O. Throws `std::bad_alloc`.
    SocketBio(TcpStream& tcp, SSL* ssl);

    /// Must precede each call into OpenSSL. The calls below are about the latest one.
    void beginCall() noexcept {
        error_ = {};
        quota_ = wasCutShort_ ? reducedQuota : fullQuota;
        wasCutShort_ = false;
        tookInput_ = false;
    }

    /// What the socket failed with, or `Error::EndOfStream`. OpenSSL was told "would block" instead.
    [[nodiscard]] std::error_code error() const noexcept { return error_; }
    [[nodiscard]] bool tookInput() const noexcept { return tookInput_; }

    /// OpenSSL wants more input. If the socket may still have some, this postpones it to the reactor's next turn.
    void postponeRemainingInput() noexcept;
    [[nodiscard]] bool hasPostponedInput() const noexcept { return armed(); }
    /// Must be called when the socket closes.
    void cancelPostponement() noexcept { disarm(); }

private:
    /// A count of bytes, or nothing for "would block".
    using Transfer = Result<std::optional<std::size_t>>;

    /// Room for the largest record.
    static constexpr std::size_t fullQuota = std::size_t{20} * 1024;
    /// For the call after one that was cut short.
    static constexpr std::size_t reducedQuota = 1024;

    [[nodiscard]] static const BIO_METHOD* method();
    [[nodiscard]] static int read(BIO* bio, char* data, std::size_t size, std::size_t* count) noexcept;
    [[nodiscard]] static int write(BIO* bio, const char* data, std::size_t size, std::size_t* count) noexcept;

    /// Ends a postponement. Input is in no scheduling group, so this is no Alarm.
    void expire() noexcept override;

    [[nodiscard]] Transfer readWithinQuota(std::span<char> buffer);
    /// Gives `transfer` to OpenSSL as a BIO does. `retryFlag` is `BIO_FLAGS_READ` or `BIO_FLAGS_WRITE`.
    [[nodiscard]] int report(BIO* bio, const Transfer& transfer, std::size_t* count, int retryFlag) noexcept;
    [[nodiscard]] SocketReadiness& readiness() const noexcept;

    TcpStream& tcp_;
    const SSL* ssl_;
    std::error_code error_;
    std::size_t quota_ = fullQuota;
    bool tookInput_ = false;
    bool wasCutShort_ = false; ///< The call would block, though there may be more input.
};

} // namespace pinwheel::detail
