#include "platform/sim/tls_randomness.hpp"

#ifdef PINWHEEL_TLS

#include "platform/sim/world.hpp"

// Only the deprecated RAND_METHOD also reaches a context that was made before the simulation.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/rand.h>
#include <openssl/ssl.h>

#include <mutex>
#include <span>

namespace pinwheel::detail::sim {
namespace {

constinit const RAND_METHOD* realMethod = nullptr;

/// OpenSSL keeps some random values from one run to the next, such as an RSA key's blinding, so how many bytes it asks
/// for is not the same each time. So this makes no choice and takes no step, and its stream starts afresh at each step.
struct TlsStreamOfBits {
    std::uint64_t fingerprint = 0;
    RandomBits bits{0};
};
thread_local constinit TlsStreamOfBits tlsBits;

int makeBytes(unsigned char* buffer, int size) noexcept {
    if (thisThread == nullptr) return realMethod->bytes(buffer, size);

    const KernelEntry entry;
    const std::uint64_t fingerprint = entry.kernel.choices.fingerprint();
    if (fingerprint != tlsBits.fingerprint) tlsBits = {fingerprint, RandomBits{fingerprint}};
    for (unsigned char& byte : std::span{buffer, static_cast<std::size_t>(size)}) {
        byte = static_cast<unsigned char>(tlsBits.bits.next());
    }
    return 1;
}

void installMethod() {
    OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr); // as a TlsContext would, since only the first call counts
    realMethod = RAND_get_rand_method();
    static RAND_METHOD routed = *realMethod;
    routed.bytes = makeBytes;
    routed.pseudorand = makeBytes;
    RAND_set_rand_method(&routed);
}

} // namespace

void routeTlsRandomness() {
    static std::once_flag installed;
    std::call_once(installed, installMethod);
}

} // namespace pinwheel::detail::sim

#else

void pinwheel::detail::sim::routeTlsRandomness() {}

#endif
