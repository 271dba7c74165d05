// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/search/strategies/random_walk.hpp"

namespace verbsim::sim {

/// Partial-order sampling (Yuan, Yang and Gu, CAV 2018): each pending step has a random priority and the highest
/// runs. The steps that conflict with it draw again, so a step is not held back by luck that it had against another.
class Pos final : public SeededStrategy {
public:
    engine::Task* pick(const engine::Choice& choice) override;
};

}  // namespace verbsim::sim
