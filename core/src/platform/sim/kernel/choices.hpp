#pragma once

#include <pinwheel/core/time.hpp>

#include <cstdint>
#include <initializer_list>

namespace pinwheel::detail::sim {

/// The SplitMix64 generator. The standard library's distributions differ between its versions, so none is used.
class RandomBits {
public:
    constexpr explicit RandomBits(std::uint64_t seed) noexcept : state_{scramble(seed)} {}

    [[nodiscard]] std::uint64_t next() noexcept {
        state_ += 0x9e3779b97f4a7c15;
        return scramble(state_);
    }

    [[nodiscard]] static constexpr std::uint64_t scramble(std::uint64_t bits) noexcept {
        bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
        return bits ^ (bits >> 31U);
    }

private:
    std::uint64_t state_;
};

/// All that varies between two runs is chosen here, from the seed. The fingerprint is a hash of each question and its
/// answer, so two runs that have gone apart get different ones.
class Choices {
public:
    explicit Choices(std::uint64_t seed) noexcept : bits_{seed} {}

    [[nodiscard]] std::uint64_t anyNumber() noexcept {
        const std::uint64_t number = bits_.next();
        record(number);
        return number;
    }

    /// The bound is at least 1.
    [[nodiscard]] std::uint64_t below(std::uint64_t bound) noexcept {
        record(bound);
        return anyNumber() % bound;
    }

    [[nodiscard]] bool happens(double chance) noexcept {
        if (chance <= 0) return false;
        return static_cast<double>(anyNumber() >> 11U) * 0x1p-53 < chance;
    }

    template <typename T>
    [[nodiscard]] T oneOf(std::initializer_list<T> candidates) noexcept {
        return candidates.begin()[below(candidates.size())];
    }

    /// From 1 to `whole`, which is at least 1.
    [[nodiscard]] std::size_t partOf(std::size_t whole) noexcept { return 1 + below(whole); }

    /// Up to `longest`. Real delays are mostly short, with a long tail, and so are these.
    [[nodiscard]] Duration delayUpTo(Duration longest) noexcept {
        const std::uint64_t limit = static_cast<std::uint64_t>(longest.count()) >> below(6);
        return Duration{static_cast<Duration::rep>(below(limit + 1))};
    }

    /// Makes a fact part of the fingerprint.
    void record(std::uint64_t fact) noexcept { fingerprint_ = RandomBits::scramble(fingerprint_ + fact + 1); }
    [[nodiscard]] std::uint64_t fingerprint() const noexcept { return fingerprint_; }

private:
    RandomBits bits_;
    std::uint64_t fingerprint_ = 0;
};

} // namespace pinwheel::detail::sim
