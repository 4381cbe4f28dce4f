#include "tls/alpn.hpp"

#include "socket/stream_access.hpp"

#include <pinwheel/net/tls_stream.hpp>

#include <new>
#include <string_view>

namespace pinwheel::detail {
namespace {

/// Where an `SSL` has something other than null if it offers HTTP/2.
int indexOfOffer() noexcept {
    static const int index = SSL_get_ex_new_index(0, nullptr, nullptr, nullptr, nullptr);
    return index;
}

int chooseProtocol(SSL* ssl, const unsigned char** chosen, unsigned char* chosenSize, const unsigned char* offered,
                   unsigned offeredSize, void* /*argument*/) noexcept {
    if (SSL_get_ex_data(ssl, indexOfOffer()) == nullptr) return SSL_TLSEXT_ERR_NOACK;
    constexpr std::string_view ours = "\2h2\10http/1.1"; // each name follows its length
    const int outcome = SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosenSize,
                                              reinterpret_cast<const unsigned char*>(ours.data()),
                                              static_cast<unsigned>(ours.size()), offered, offeredSize);
    return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

} // namespace

void installProtocolChoice(SSL_CTX* context) noexcept { SSL_CTX_set_alpn_select_cb(context, chooseProtocol, nullptr); }

void offerHttp2(SSL* ssl) {
    if (SSL_set_ex_data(ssl, indexOfOffer(), ssl) != 1) throw std::bad_alloc{};
}

bool StreamAccess::hasAgreedOnHttp2(const TlsStream& stream) noexcept {
    const unsigned char* name = nullptr;
    unsigned size = 0;
    SSL_get0_alpn_selected(stream.native(), &name, &size);
    return std::string_view{reinterpret_cast<const char*>(name), size} == "h2";
}

} // namespace pinwheel::detail
