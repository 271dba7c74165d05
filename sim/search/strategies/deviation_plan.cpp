// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/strategies/deviation_plan.hpp"

namespace verbsim::sim {

using engine::Deviation;

DeviationPlan::DeviationPlan(std::uint64_t number, std::uint64_t seed, Reordering reordering) : random_(mix(seed, 3)) {
    if (number == 0) {
        // The first schedule is the usual one, and shows whether there are any others.
        kinds_ = engine::all_deviations;
        return;
    }
    // The periods are primes, so that each strategy has its turn.
    stay_ = number % 4099 == 163 ? 3 : number % 257 == 35 ? 2 : number % 17 == 3 ? 1 : 0;
    const std::uint64_t bits = random_.next();
    const auto draw = [bits](unsigned byte, unsigned bound) {
        return static_cast<unsigned>((bits >> 8 * byte & 0xffU) * bound >> 8U);
    };
    if (stay_ == 0) {
        if (const unsigned way = draw(0, 8); way == 0) {
            take(Deviation::Kind::unload, 1);
        } else if (way <= 2) {
            stay_ = way - 1;
            take(Deviation::Kind::unload, 2U << draw(1, 5));
        }
        if (draw(2, 4) == 0) {
            take(Deviation::Kind::timeout, 1U << draw(3, 10));
        }
    }
    if (draw(4, 2) == 0) {
        take(Deviation::Kind::migration, 2U << draw(5, 6));
    }
    if (draw(6, static_cast<unsigned>(reordering)) == 0) {
        take(Deviation::Kind::stale_load, 2U << draw(7, 3));
    }
    if (number % 7 == 5) {
        take(Deviation::Kind::posted_write, 1U << draw(7, 5));
    }
    if (number % 13 == 9) {
        take(Deviation::Kind::jiffies_wrap, 1);
    }
    kinds_ |= stay_ != 0 ? bit_of(Deviation::Kind::stay) : 0;
}

DeviationPlan::DeviationPlan(Deviation::Kind kind, std::uint64_t seed) : random_(mix(seed, 3)) {
    take(kind, kind == Deviation::Kind::stale_load ? 2U << random_.below(4) : 1U << random_.below(12));
}

void DeviationPlan::take(Deviation::Kind kind, std::uint32_t one_in) {
    kinds_ |= bit_of(kind);
    one_in_[static_cast<std::size_t>(kind)] = one_in;
}

std::uint32_t DeviationPlan::decide(Deviation::Kind kind, std::uint32_t count) {
    if (kind == Deviation::Kind::stay) {
        return stay_;
    }
    const std::uint32_t one_in = one_in_[static_cast<std::size_t>(kind)];
    return one_in != 0 && random_.below(one_in) == 0 ? 1 + random_.below(count - 1) : 0;
}

}  // namespace verbsim::sim
