// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <vector>

#include "core/base/call.hpp"

namespace verbsim::check {

/// What a search has learnt about each place where a module touches memory. It is host memory and outlives a run.
/// It is looked up at every access, so it is a flat hash table.
class AccessSites {
public:
    enum class State : std::uint8_t {
        /// The race detector has not yet watched a run that came here.
        unseen,
        quiet,
        /// It has raced with another access, so it is a switch point.
        racing,
    };

    [[nodiscard]] State state(Site site) const { return slots_[index_of(site)].state; }
    /// A quicker `state(site) == quiet`, which says false for the few sites that are not in their first slot.
    [[nodiscard]] bool is_plainly_quiet(Site site) const {
        const Slot& slot = slots_[home_of(site)];
        return slot.site == site && slot.state == State::quiet;
    }
    /// Never goes back from `racing` to `quiet`. True if the state changed.
    bool raise(Site site, State state);
    /// In ascending order.
    [[nodiscard]] std::vector<Site> racing() const;

private:
    struct Slot {
        Site site = 0;
        State state = State::unseen;
    };

    /// Sites are a few bytes apart, so those of one stretch of code get slots of their own.
    [[nodiscard]] std::size_t home_of(Site site) const { return site / 4 & mask_; }

    [[nodiscard]] std::size_t index_of(Site site) const {
        std::size_t index = home_of(site);
        while (slots_[index].site != site && slots_[index].site != 0) {
            index = (index + 1) & mask_;
        }
        return index;
    }

    std::vector<Slot> slots_{256};
    std::size_t mask_ = slots_.size() - 1;
    std::size_t count_ = 0;
};

}  // namespace verbsim::check
