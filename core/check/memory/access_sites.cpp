// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/access_sites.hpp"

#include <algorithm>
#include <utility>

namespace verbsim::check {

bool AccessSites::raise(Site site, State state) {
    Slot& slot = slots_[index_of(site)];
    if (site == 0 || slot.state >= state) {
        return false;
    }
    count_ += slot.site == 0 ? 1 : 0;
    slot = {site, state};
    if (count_ * 8 > slots_.size()) {
        mask_ = slots_.size() * 2 - 1;
        for (const Slot& old : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
            if (old.site != 0) {
                slots_[index_of(old.site)] = old;
            }
        }
    }
    return true;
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
