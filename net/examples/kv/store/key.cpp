#include "key.hpp"

#include "../pacer.hpp"

#include <bit>
#include <cstring>
#include <random>

namespace kv {
namespace {

class SipState {
public:
    explicit SipState(const HashSecret& secret) noexcept
        : v0_{secret[0] ^ 0x736f6d6570736575}, v1_{secret[1] ^ 0x646f72616e646f6d}, v2_{secret[0] ^ 0x6c7967656e657261},
          v3_{secret[1] ^ 0x7465646279746573} {}

    void absorb(std::uint64_t word) noexcept {
        v3_ ^= word;
        round();
        v0_ ^= word;
    }

    [[nodiscard]] std::uint64_t finish() noexcept {
        v2_ ^= 0xff;
        round();
        round();
        round();
        return v0_ ^ v1_ ^ v2_ ^ v3_;
    }

private:
    static void mix(std::uint64_t& sum, std::uint64_t& rotated, int bits) noexcept {
        sum += rotated;
        rotated = std::rotl(rotated, bits) ^ sum;
    }

    [[gnu::always_inline]] void round() noexcept {
        mix(v0_, v1_, 13);
        mix(v2_, v3_, 16);
        v0_ = std::rotl(v0_, 32);
        mix(v2_, v1_, 17);
        mix(v0_, v3_, 21);
        v2_ = std::rotl(v2_, 32);
    }

    std::uint64_t v0_;
    std::uint64_t v1_;
    std::uint64_t v2_;
    std::uint64_t v3_;
};

std::uint64_t littleEndianWord(const char* bytes) noexcept {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return std::endian::native == std::endian::little ? word : std::byteswap(word);
}

HashSecret randomSecret() {
    std::random_device device;
    std::uniform_int_distribution<std::uint64_t> anyWord;
    return {anyWord(device), anyWord(device)};
}

HashSecret processSecret = randomSecret();

} // namespace

std::uint64_t sipHash(std::string_view bytes, const HashSecret& secret) {
    SipState state{secret};
    std::uint64_t last = std::uint64_t{bytes.size()} << 56U;
    for (std::size_t done = 0; bytes.size() >= 8; done += 8) {
        if (done != 0 && done % pieceBytes == 0) pinwheel::maybeYield();
        state.absorb(littleEndianWord(bytes.data()));
        bytes.remove_prefix(8);
    }
    for (std::size_t i = 0; i < bytes.size(); ++i) last |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << 8 * i;
    state.absorb(last);
    return state.finish();
}

void useHashSecret(const HashSecret& secret) noexcept { processSecret = secret; }

Key Key::of(std::string_view name) { return {name.substr(0, pieceBytes + 1), sipHash(name, processSecret)}; }

} // namespace kv
