// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/image.hpp"

#include <algorithm>

namespace verbsim {

int Images::add(const Image& image) {
    const auto index = static_cast<std::int16_t>(images_.size());
    images_.push_back(image);
    const auto start = reinterpret_cast<std::uintptr_t>(image.mapping.data());
    for (std::uintptr_t slot = start / slot_bytes; slot * slot_bytes < start + image.mapping.size(); ++slot) {
        std::int16_t& candidate = candidates_[slot % slots];
        candidate = candidate == none ? index : several;
    }
    return index;
}

int Images::search(std::uintptr_t address) const {
    const auto found =
        std::find_if(images_.begin(), images_.end(), [&](const Image& image) { return holds(image.mapping, address); });
    return found != images_.end() ? static_cast<int>(found - images_.begin()) : -1;
}

}  // namespace verbsim
