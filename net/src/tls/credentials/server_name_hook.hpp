#pragma once

#include "tls/credentials/credentials.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <string>

namespace pinwheel::detail {

/// While it lives, this learns the name that a client asks for, and sets the server's `SSL` up for that name.
///
/// A context has one place each for the callbacks that usually do this (client hello, server name and certificate), and
/// all three are the user's, through `native()`. So this uses the callback that shows each extension as it is received,
/// which only an `SSL` can have. It runs before those three, so the user's choices win, and before OpenSSL looks for a
/// session to resume. It also sees the name in a resumed TLS 1.2 session, where `SSL_get_servername` does not.
class ServerNameHook : NonCopyable {
public:
    /// Both arguments must outlive this object.
    ServerNameHook(SSL* ssl, const Credentials& credentials) noexcept;
    ~ServerNameHook();

    /// The normalized name, which is empty if none came; or the reason why `ssl` could not be set up for it.
    [[nodiscard]] Result<std::string> takeName() noexcept;

private:
    static void onExtension(SSL* ssl, int isClient, int type, const unsigned char* data, int size, void* hook) noexcept;
    [[nodiscard]] Result<void> useName(std::string_view name) noexcept;

    SSL* ssl_;
    const Credentials& credentials_;
    std::string name_;
    std::error_code error_;
};

} // namespace pinwheel::detail
