#pragma once

#include <pinwheel/core/detail/non_copyable.hpp>

#include <string>

namespace pinwheel::detail::sim {

/// A failed assertion, a misuse, a wild pointer or an `exit` ends the program, and the seed would be lost with it.
/// While this lives, such an end first writes `text` to stderr. There is at most one at a time.
class DeathNotice : NonCopyable {
public:
    explicit DeathNotice(std::string text);
    ~DeathNotice();

private:
    const std::string text_;
};

} // namespace pinwheel::detail::sim
