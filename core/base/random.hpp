// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

namespace verbsim {

/// Scrambles two words into one, with SplitMix64's finaliser. For seeds and fingerprints.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
    std::uint64_t bits = hash * 0x9e37'79b9'7f4a'7c15U + value + 0x632b'e59b'd9b4'e019U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58'476d'1ce4'e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d0'49bb'1331'11ebU;
    return bits ^ (bits >> 31U);
}

/// Scrambles one word with a single multiplication, for paths on which `mix` would show.
constexpr std::uint64_t fold(std::uint64_t value) {
    const __uint128_t product = static_cast<__uint128_t>(value) * 0x9e37'79b9'7f4a'7c15U;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

/// A generator of eight bytes, cheap to seed for each schedule, that gives the same numbers with any library.
class Random {
public:
    explicit constexpr Random(std::uint64_t seed = 0) : state_(seed) {}

    constexpr std::uint64_t next() { return mix(state_++, 0); }

    /// From 0 to `bound - 1`.
    constexpr std::uint32_t below(std::uint64_t bound) {
        return static_cast<std::uint32_t>(((next() >> 32U) * bound) >> 32U);
    }

private:
    std::uint64_t state_;
};

}  // namespace verbsim
