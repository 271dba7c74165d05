// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>

#include "core/base/random.hpp"
#include "core/engine/deviation.hpp"

namespace verbsim::sim {

/// Which deviations one schedule of a randomised search takes.
///
/// A run may offer one or thousands of a kind, so each run draws the scale of its chances. Most runs take no early
/// time-out, since one hides what lies behind the wait. A stay that may be 16 times as long is 16 times as rare, and
/// goes by the schedule's number, so that every search of a few hundred schedules has one of each length.
class DeviationPlan {
public:
    /// What earlier runs have shown. Each value says in how many runs one has the memory model, which is slow.
    enum class Reordering : std::uint8_t {
        /// A load was offered an old value.
        seen = 4,
        possible = 24,
        /// Nothing has raced and no access was marked, and code like that is sequentially consistent.
        unlikely = 128,
    };

    /// It takes none.
    DeviationPlan() = default;
    DeviationPlan(std::uint64_t number, std::uint64_t seed, Reordering reordering = Reordering::seen);
    /// It takes some of one kind.
    DeviationPlan(engine::Deviation::Kind kind, std::uint64_t seed);

    /// The kinds that it wants to be offered.
    [[nodiscard]] unsigned kinds() const { return kinds_; }
    std::uint32_t decide(engine::Deviation::Kind kind, std::uint32_t count);

private:
    void take(engine::Deviation::Kind kind, std::uint32_t one_in);

    unsigned kinds_ = 0;
    std::uint32_t stay_ = 0;
    /// By kind: it takes one offer in this many, or with 0 none.
    std::array<std::uint32_t, engine::Deviation::kind_names.size()> one_in_{};
    Random random_;
};

}  // namespace verbsim::sim
