// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/access_sites.hpp"

#include <algorithm>
#include <utility>

namespace verbsim::check {

void AccessSites::store(const Slot& slot) {
    constexpr std::uint8_t is_used = 0x80;
    slots_[index_of(slot.site)] = slot;
    std::uint8_t& shared = exemptions_[fold_site(slot.site) & exemption_mask_];
    shared = (slot.exemptions | is_used) & (shared != 0 ? shared : UINT8_MAX);
}

bool AccessSites::raise(Site site, State state, bool is_reordered) {
    const Slot old = slots_[index_of(site)];
    if (site == 0 || old.state >= state) {
        return false;
    }
    const int exemptions = unless_observed | (is_reordered ? never : unless_stores_are_logged);
    store({site, state, static_cast<std::uint8_t>(state == State::racing ? never : exemptions)});
    if (old.site == 0 && ++count_ * 4 > slots_.size()) {
        exemptions_.assign(slots_.size() * 2 * exemptions_per_slot, 0);
        exemption_mask_ = exemptions_.size() - 1;
        for (const Slot& each : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
            if (each.site != 0) {
                store(each);
            }
        }
    }
    return true;
}

void AccessSites::exempt_all() {
    std::fill(exemptions_.begin(), exemptions_.end(), UINT8_MAX);
}

std::vector<Site> AccessSites::racing() const {
    std::vector<Site> sites;
    for (const Slot& slot : slots_) {
        if (slot.state == State::racing) {
            sites.push_back(slot.site);
        }
    }
    std::sort(sites.begin(), sites.end());
    return sites;
}

}  // namespace verbsim::check
