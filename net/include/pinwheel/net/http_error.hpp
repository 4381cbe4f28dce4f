#pragma once

/// @file
/// How the calls of an HttpClient fail. `<pinwheel/net/http_client.hpp>` includes this header.

#include <system_error>
#include <type_traits>

namespace pinwheel {

/// The failures that are HTTP's own. Compare an error with one: `reply.error() == HttpError::InvalidUrl`. The numbers
/// are stable.
enum class HttpError {
    InvalidUrl = 1,    ///< The URL is malformed. Equals `std::errc::invalid_argument`.
    UnsupportedScheme, ///< It is neither http nor https. Equals `std::errc::invalid_argument`.
    CredentialsInUrl,  ///< It has a user name or a password. Equals `std::errc::invalid_argument`.
    BuiltWithoutTls,   ///< It is https, and this build has no TLS. Equals `std::errc::function_not_supported`.
    InvalidMethod,     ///< The method is no token, or is CONNECT. Equals `std::errc::invalid_argument`.
    InvalidHeader,     ///< A header of the request is malformed. Equals `std::errc::invalid_argument`.
    ReservedHeader,    ///< A header of the request is the client's own. Equals `std::errc::invalid_argument`.
    InvalidBodySource, ///< The source is empty, or breaks its length. Equals `std::errc::invalid_argument`.
    MalformedReply,    ///< The reply is not HTTP/1, or its framing is ambiguous. Equals `std::errc::bad_message`.
    ReplyHeadTooLarge, ///< It passes `HttpClientOptions::maxHeaderBytes`. Equals `std::errc::message_size`.
    ReplyTooLarge,     ///< The body passes the limit of `readAll`. Equals `std::errc::message_size`.
    TooManyRedirects,  ///< They pass `HttpClientOptions::maxRedirects`. Equals `std::errc::too_many_links`.
    InvalidRedirect,   ///< A `Location` is no http or https URL. Equals `std::errc::bad_message`.
    PoolIsFull,        ///< No connection came free in time. Equals `std::errc::timed_out`.
    UploadCutShort,    ///< The reply ended only because its request was cut short. Equals `std::errc::broken_pipe`.
    InvalidUpgrade,    ///< An upgrade is malformed, or has a body. Equals `std::errc::invalid_argument`.
    UpgradeRefused,    ///< The server did not answer 101. Equals `std::errc::protocol_not_supported`.
};

/// Lets an `HttpError` be compared with a `std::error_code`. Never waits; any thread.
// NOLINTNEXTLINE(readability-identifier-naming)
[[nodiscard]] std::error_condition make_error_condition(HttpError error) noexcept;

/// For an error of `HttpClient::send`: false if no byte of the request has left this process, so that a retry is safe
/// whatever the method. It is true of any other error. Either way the error equals its `std::errc`, and has its usual
/// message. Never waits; any thread.
[[nodiscard]] bool requestWasSent(std::error_code error) noexcept;

} // namespace pinwheel

/// @cond
template <>
struct std::is_error_condition_enum<pinwheel::HttpError> : std::true_type {};
/// @endcond
