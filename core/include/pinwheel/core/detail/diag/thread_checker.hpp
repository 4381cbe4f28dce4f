#pragma once

#include <cstdint>

namespace pinwheel::detail {

/// Tells reactors apart. A new reactor can have a dead one's address, but never its serial number.
enum class ReactorSerial : std::uint64_t { None = 0 };

extern thread_local constinit ReactorSerial thisReactorSerial [[gnu::tls_model("initial-exec")]];

[[nodiscard]] ReactorSerial registerReactor();
void unregisterReactor(ReactorSerial serial) noexcept;

/// Stops the program if `owner` is a reactor that lives on another thread.
void refuseIfForeign(ReactorSerial owner, const char* what) noexcept;

/// Catches the use of one reactor's object from another thread. An object belongs to the first reactor that uses it,
/// for as long as that reactor lives.
class ThreadChecker {
public:
    void check(const char* what) const noexcept {
        if (owner_ == thisReactorSerial) [[likely]]
            return;
        if (owner_ != ReactorSerial::None) refuseIfForeign(owner_, what);
        owner_ = thisReactorSerial;
    }

private:
    mutable ReactorSerial owner_ = ReactorSerial::None;
};

} // namespace pinwheel::detail
