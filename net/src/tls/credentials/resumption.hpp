#pragma once

// A resumed session skips all verification, so whatever would refuse its client now must keep it from resuming. Each
// resumption gives a new ticket, so otherwise a client could come back for ever.
//
// The session id context cannot do this. A context's is fixed, and an `SSL` that has one of its own no longer takes
// that of a stricter context which the user's callback moves it to. So each ticket carries a stamp.

#include "tls/digest.hpp"

#include <pinwheel/core/result.hpp>

#include <openssl/types.h>

#include <chrono>

namespace pinwheel::detail {

/// What a ticket is good for. A ticket with no stamp counts as having the default one. A plain value.
struct TicketStamp {
    /// Stands for the files that the session was made with. All zeros while they are as the context first read them.
    TlsDigest files{};
    std::chrono::sys_seconds expiry = std::chrono::sys_seconds::max();

    /// Brings the expiry forward to `time`, if that is earlier. Null means never.
    void expireBy(const ASN1_TIME* time) noexcept;

    [[nodiscard]] bool operator==(const TicketStamp&) const = default;
};

/// Makes a server's `context` stamp its tickets, and pass over one that has expired or is for other files. With
/// `endsWithChain`, a ticket also expires with any certificate in its client's chain. Throws `std::system_error`.
void useTicketStamps(SSL_CTX* context, bool endsWithChain);

/// Gives a new `ssl` the stamp to put in its tickets, and to hold others against.
[[nodiscard]] Result<void> setTicketStamp(SSL* ssl, const TicketStamp& stamp);

} // namespace pinwheel::detail
