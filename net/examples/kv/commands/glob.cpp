#include "glob.hpp"

#include "../pacer.hpp"
#include "../resp.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace kv {
namespace {

/// Backtracking would let a client's pattern take exponential time. So the matcher reads the pattern once, and keeps
/// the set of places in the name that the pattern so far can reach.
class GlobMatcher {
public:
    GlobMatcher(std::string_view pattern, std::string_view name) noexcept : pattern_{pattern}, name_{name} {}

    [[nodiscard]] bool matches() {
        const Places end = Places{1} << name_.size();
        const Places all = end | (end - 1);
        Places reached = 1;
        while (!pattern_.empty() && reached != 0) {
            if (skip('*')) {
                reached = (all << std::countr_zero(reached)) & all;
            } else {
                reached = ((reached & takeElement()) << 1U) & all;
            }
            pacer_.step();
        }
        return (reached & end) != 0;
    }

private:
    /// Bit `i` stands for the place before the name's letter `i`.
    using Places = std::uint64_t;

    [[nodiscard]] char take() noexcept {
        const char next = pattern_.front();
        pattern_.remove_prefix(1);
        return next;
    }

    bool skip(char wanted) noexcept {
        if (!pattern_.starts_with(wanted)) return false;
        pattern_.remove_prefix(1);
        return true;
    }

    /// A backslash at the very end stands for itself.
    bool skipEscape() noexcept { return pattern_.size() >= 2 && skip('\\'); }

    [[nodiscard]] Places lettersWithin(char least, char most) const noexcept {
        Places places = 0;
        for (std::size_t i = 0; i < name_.size(); ++i) {
            if (name_[i] >= least && name_[i] <= most) places |= Places{1} << i;
        }
        return places;
    }

    [[nodiscard]] Places lettersEqualTo(char letter) const noexcept { return lettersWithin(letter, letter); }

    /// Takes what matches one letter, and gives the places of the letters that it does match.
    [[nodiscard]] Places takeElement() {
        if (skip('?')) return ~Places{0};
        if (skip('[')) return takeClass();
        skipEscape();
        return lettersEqualTo(toLower(take()));
    }

    [[nodiscard]] Places takeClass() {
        const bool negated = skip('^');
        Places places = 0;
        while (!pattern_.empty() && !skip(']')) {
            places |= takeClassMember();
            pacer_.step();
        }
        return negated ? ~places : places;
    }

    [[nodiscard]] Places takeClassMember() noexcept {
        if (skipEscape()) return lettersEqualTo(take()); // here alone, Redis respects the letter case
        const char first = take();
        if (pattern_.size() < 2 || !skip('-')) return lettersEqualTo(toLower(first));
        const char last = take();
        return lettersWithin(toLower(std::min(first, last)), toLower(std::max(first, last)));
    }

    std::string_view pattern_;
    std::string_view name_;
    Pacer pacer_;
};

} // namespace

bool matchesGlob(std::string_view pattern, std::string_view name) { return GlobMatcher{pattern, name}.matches(); }

bool isGlob(std::string_view word) {
    Pacer pacer;
    for (const char letter : word) {
        if (letter == '*' || letter == '?' || letter == '[') return true;
        pacer.step();
    }
    return false;
}

} // namespace kv
