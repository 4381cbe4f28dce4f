#include "http/client/errors.hpp"

#include <list>
#include <mutex>
#include <string>

namespace pinwheel {
namespace {

class HttpCategory final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "http"; }

    [[nodiscard]] std::string message(int code) const override {
        switch (static_cast<HttpError>(code)) {
        case HttpError::InvalidUrl: return "not a URL such as http://example.org:8080/a%20b?c=d";
        case HttpError::UnsupportedScheme: return "the URL must begin with http:// or https://";
        case HttpError::CredentialsInUrl: return "the URL has a user name or a password; send an Authorization header";
        case HttpError::BuiltWithoutTls: return "https needs a build of Pinwheel with PINWHEEL_TLS";
        case HttpError::InvalidMethod: return "the method must be one word, such as GET, and not CONNECT";
        case HttpError::InvalidHeader:
            return "a header's name is no token, its value has a line break or another control character, or Host is "
                   "repeated or malformed";
        case HttpError::ReservedHeader: return "the client sets Content-Length and Transfer-Encoding itself";
        case HttpError::InvalidBodySource: return "the body's source has no function, or did not keep to its length";
        case HttpError::MalformedReply: return "the server's reply is not well-formed HTTP/1";
        case HttpError::ReplyHeadTooLarge:
            return "the reply's headers, chunk extensions or trailers pass HttpClientOptions::maxHeaderBytes";
        case HttpError::ReplyTooLarge: return "the reply's body passes the limit of readAll";
        case HttpError::TooManyRedirects: return "more redirects than HttpClientOptions::maxRedirects";
        case HttpError::InvalidRedirect: return "the server redirects to something that is no http or https URL";
        case HttpError::PoolIsFull: return "timed out while all the connections that the client may have were in use";
        case HttpError::UploadCutShort:
            return "the server answered while the body was sent, and may have ended its reply because that was cut "
                   "short";
        case HttpError::InvalidUpgrade: return "an upgrade has a control character in its name, or its request a body";
        case HttpError::UpgradeRefused: return "the server did not switch protocols";
        }
        return "unknown error";
    }

    [[nodiscard]] std::error_condition default_error_condition(int code) const noexcept override {
        switch (static_cast<HttpError>(code)) {
        case HttpError::BuiltWithoutTls: return std::errc::function_not_supported;
        case HttpError::MalformedReply:
        case HttpError::InvalidRedirect: return std::errc::bad_message;
        case HttpError::ReplyHeadTooLarge:
        case HttpError::ReplyTooLarge: return std::errc::message_size;
        case HttpError::TooManyRedirects: return std::errc::too_many_links;
        case HttpError::PoolIsFull: return std::errc::timed_out;
        case HttpError::UploadCutShort: return std::errc::broken_pipe;
        case HttpError::UpgradeRefused: return std::errc::protocol_not_supported;
        default: return std::errc::invalid_argument;
        }
    }
};

const HttpCategory& httpCategory() noexcept {
    static const HttpCategory category;
    return category;
}

/// Its codes are the statuses that a server gave in place of 101. Each equals `HttpError::UpgradeRefused`.
class RefusedUpgradeCategory final : public std::error_category {
public:
    [[nodiscard]] const char* name() const noexcept override { return "http status"; }
    [[nodiscard]] std::string message(int status) const override {
        return "the server answered " + std::to_string(status) + ", and did not switch protocols";
    }
    [[nodiscard]] bool equivalent(int /*status*/, const std::error_condition& condition) const noexcept override {
        return condition == HttpError::UpgradeRefused || condition == std::errc::protocol_not_supported;
    }
};

/// An error code has no room for a flag, and the cause may be of any category: the system's, the resolver's or TLS's.
/// So each of those gets a twin, whose codes mean the same, and also that nothing was sent.
class UnsentCategory final : public std::error_category {
public:
    explicit UnsentCategory(const std::error_category& cause) noexcept : cause_{cause} {}

    /// A code may be kept for as long as the process lives, so a twin is never freed. Any thread.
    [[nodiscard]] static const UnsentCategory& twinOf(const std::error_category& cause) {
        static constinit std::mutex mutex;
        const std::lock_guard lock{mutex};
        static auto& twins = *new std::list<UnsentCategory>;
        for (const UnsentCategory& twin : twins) {
            if (twin.cause_ == cause) return twin;
        }
        return twins.emplace_back(cause);
    }

    [[nodiscard]] const char* name() const noexcept override { return cause_.name(); }
    [[nodiscard]] std::string message(int code) const override { return cause_.message(code); }
    [[nodiscard]] std::error_condition default_error_condition(int code) const noexcept override {
        return cause_.default_error_condition(code);
    }
    [[nodiscard]] bool equivalent(int code, const std::error_condition& condition) const noexcept override {
        return std::error_code{code, cause_} == condition;
    }
    [[nodiscard]] const std::error_category& cause() const noexcept { return cause_; }

private:
    const std::error_category& cause_;
};

} // namespace

std::error_condition make_error_condition(HttpError error) noexcept {
    return {static_cast<int>(error), httpCategory()};
}

bool requestWasSent(std::error_code error) noexcept {
    return dynamic_cast<const UnsentCategory*>(&error.category()) == nullptr;
}

std::unexpected<std::error_code> detail::httpFailure(HttpError error) noexcept {
    return failure(std::error_code{static_cast<int>(error), httpCategory()});
}

std::unexpected<std::error_code> detail::upgradeRefusedWith(int status) noexcept {
    static const RefusedUpgradeCategory category;
    return failure(std::error_code{status, category});
}

std::error_code detail::markUnsent(std::error_code error) {
    if (!requestWasSent(error)) return error;
    return {error.value(), UnsentCategory::twinOf(error.category())};
}

std::error_code detail::markSent(std::error_code error) noexcept {
    const auto* twin = dynamic_cast<const UnsentCategory*>(&error.category());
    return twin != nullptr ? std::error_code{error.value(), twin->cause()} : error;
}

} // namespace pinwheel
