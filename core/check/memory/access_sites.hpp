// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <vector>

#include "core/base/call.hpp"

namespace verbsim::check {

/// What a search has learnt about each place where a module touches memory. It is host memory and outlives a run.
class AccessSites {
public:
    enum class State : std::uint8_t {
        /// The race detector has not yet watched a run that came here.
        unseen,
        quiet,
        /// It has raced with another access, so it is a switch point.
        racing,
    };

    /// Bits that say in which runs only the memory checker needs to see an access.
    enum Exemption : std::uint8_t { never = 0, unless_observed = 1, unless_stores_are_logged = 2 };

    [[nodiscard]] State state(Site site) const { return slots_[index_of(site)].state; }
    /// It is asked at every access, so it is one load from a table in which sites may share a byte. A racing site is
    /// never exempt. One in fifty or so of the unseen passes for quiet.
    [[nodiscard]] bool is_exempt(Site site, Exemption wanted) const {
        return (exemptions_[fold_site(site) & exemption_mask_] & wanted) != 0;
    }
    /// Never goes back from `racing` to `quiet`. True if the state changed. `is_reordered` is for a quiet site.
    bool raise(Site site, State state, bool is_reordered = true);
    /// For real threads, which learn nothing.
    void exempt_all();
    /// In ascending order.
    [[nodiscard]] std::vector<Site> racing() const;

private:
    struct Slot {
        Site site = 0;
        State state = State::unseen;
        std::uint8_t exemptions = never;
    };

    static constexpr std::size_t first_slots = 256;
    static constexpr std::size_t exemptions_per_slot = 16;

    /// Sites are a few bytes apart, so those of one stretch of code get places of their own.
    static std::size_t fold_site(Site site) { return site / 4 + (site >> 18U); }

    [[nodiscard]] std::size_t index_of(Site site) const {
        std::size_t index = fold_site(site) & (slots_.size() - 1);
        while (slots_[index].site != site && slots_[index].site != 0) {
            index = (index + 1) & (slots_.size() - 1);
        }
        return index;
    }

    void store(const Slot& slot);

    std::vector<Slot> slots_{first_slots};
    std::vector<std::uint8_t> exemptions_ = std::vector<std::uint8_t>(first_slots * exemptions_per_slot);
    std::size_t exemption_mask_ = exemptions_.size() - 1;
    std::size_t count_ = 0;
};

}  // namespace verbsim::check
