#include "tls/credentials/server_name_hook.hpp"

namespace pinwheel::detail {
namespace {

/// The name in the body of a `server_name` extension (RFC 6066, section 3), which OpenSSL has yet to check. Empty if
/// the body is malformed, and then OpenSSL refuses it.
std::string_view nameInExtension(std::string_view body) noexcept {
    // Two bytes for the length of a list, which has one entry; one for the entry's type; two for the name's length.
    constexpr std::size_t headSize = 5;
    if (body.size() < headSize || body[2] != TLSEXT_NAMETYPE_host_name) return {};
    const std::size_t statedSize = static_cast<unsigned char>(body[3]) * 256U + static_cast<unsigned char>(body[4]);
    const std::string_view name = body.substr(headSize);
    if (name.size() != statedSize || name.size() > TLSEXT_MAXLEN_host_name || name.contains('\0')) return {};
    return name;
}

} // namespace

ServerNameHook::ServerNameHook(SSL* ssl, const Credentials& credentials) noexcept
    : ssl_{ssl}, credentials_{credentials} {
    SSL_set_tlsext_debug_arg(ssl_, this);
    SSL_set_tlsext_debug_callback(ssl_, onExtension);
}

ServerNameHook::~ServerNameHook() { SSL_callback_ctrl(ssl_, SSL_CTRL_SET_TLSEXT_DEBUG_CB, nullptr); }

Result<std::string> ServerNameHook::takeName() noexcept {
    if (error_) return failure(error_);
    return std::move(name_);
}

void ServerNameHook::onExtension(SSL* ssl, int, int type, const unsigned char* data, int size, void* hook) noexcept {
    auto& self = *static_cast<ServerNameHook*>(hook);
    if (type != TLSEXT_TYPE_server_name) return;
    if (!self.name_.empty()) return; // a client that is asked to say hello again must repeat the name
    const std::string_view name =
        nameInExtension({reinterpret_cast<const char*>(data), static_cast<std::size_t>(size)});
    if (name.empty()) return;

    const Result<void> used = self.useName(name);
    if (used) return;
    self.error_ = used.error();
    SSL_certs_clear(ssl); // this callback has no other way to fail the handshake
}

Result<void> ServerNameHook::useName(std::string_view name) noexcept {
    try { // no exception may pass through OpenSSL
        name_ = normalizedName(name);
        return credentials_.applyName(ssl_, name_);
    } catch (const std::system_error& error) {
        return failure(error.code());
    } catch (const std::bad_alloc&) {
        return failure(std::errc::not_enough_memory);
    }
}

} // namespace pinwheel::detail
