#pragma once

#include <expected>
#include <string_view>

namespace pinwheel::detail {

/// Why a request cannot reach its handler, as the status and the text of the answer that it gets instead.
struct Refusal {
    /// The status of a refusal that nobody is left to hear.
    static constexpr int noAnswer = 0;

    int status = noAnswer;
    std::string_view reason;

    [[nodiscard]] bool operator==(const Refusal&) const = default;
};

/// The result of a step that may refuse the request.
template <typename T = void>
using Refusable = std::expected<T, Refusal>;

[[nodiscard]] constexpr std::unexpected<Refusal> refused(int status, std::string_view reason) noexcept {
    return std::unexpected{Refusal{status, reason}};
}

inline constexpr auto clientHasGone = refused(Refusal::noAnswer, "the client has gone");
inline constexpr auto requestIsLate = refused(408, "the request took too long to arrive");
inline constexpr auto noRoomForBody = refused(503, "the server has no room for the body; try again later");
inline constexpr auto headersTooLarge = refused(431, "the headers are too large");
inline constexpr auto bodyTooLarge = refused(413, "the body is too large");

} // namespace pinwheel::detail
