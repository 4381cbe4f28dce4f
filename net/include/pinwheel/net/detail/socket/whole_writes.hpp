#pragma once

#include <pinwheel/core/result.hpp>

#include <concepts>
#include <string_view>

namespace pinwheel::detail {

/// When `writeAll` fails or is cancelled, nobody knows how much the peer has, and further bytes would corrupt the
/// stream. This makes `writeAll` out of `write` for any stream, and remembers such a failure.
class WholeWrites {
public:
    /// Once this is true, the stream must refuse all writes.
    [[nodiscard]] bool failed() const noexcept { return failed_; }

    /// Runs `writeEverything`, unless another fiber is doing so, whose bytes would interleave.
    template <std::invocable F>
    [[nodiscard]] Result<void> guard(F writeEverything) {
        if (inProgress_) return failure(std::errc::operation_in_progress);
        Attempt attempt{*this};
        PINWHEEL_TRY(writeEverything());
        attempt.succeeded = true;
        return {};
    }

    /// `write(bytes)` writes at least one byte, and gives the count.
    template <std::invocable<std::string_view> Write>
    [[nodiscard]] Result<void> writeAll(std::string_view bytes, Write write) {
        return guard([&]() -> Result<void> {
            do {
                const Result<std::size_t> count = write(bytes);
                if (!count) return failure(count.error());
                bytes.remove_prefix(*count);
            } while (!bytes.empty());
            return {};
        });
    }

private:
    /// Records the outcome in its destructor, so that an exception counts as a failure.
    struct Attempt {
        explicit Attempt(WholeWrites& owner) noexcept : writes{owner} { writes.inProgress_ = true; }
        ~Attempt() {
            writes.inProgress_ = false;
            writes.failed_ |= !succeeded;
        }

        WholeWrites& writes;
        bool succeeded = false;
    };

    bool inProgress_ = false;
    bool failed_ = false;
};

} // namespace pinwheel::detail
