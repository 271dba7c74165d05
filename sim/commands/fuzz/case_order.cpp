// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/fuzz/case_order.hpp"

#include <algorithm>

namespace verbsim::sim {

CaseOrder::CaseOrder(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        if (areas_.empty() || !areas_.back().cases.back().starts_with(name.substr(0, name.find('.') + 1))) {
            areas_.emplace_back();
        }
        areas_.back().cases.push_back(name);
    }
}

std::size_t CaseOrder::left() const {
    std::size_t count = 0;
    for (const Area& area : areas_) {
        count += area.cases.size();
    }
    return count;
}

void CaseOrder::pop(Nearness nearness) {
    Area& last = areas_.front();
    last.cases.pop_front();
    ++last.runs;
    last.nearness += static_cast<unsigned>(nearness);
    std::erase_if(areas_, [](const Area& area) { return area.cases.empty(); });
    // As if each had begun with a run that beats any real one, so that none is given up after a miss or two.
    const auto promise = [](const Area& area) {
        return (area.nearness + static_cast<unsigned>(Nearness::same_lines) + 1.0) / (area.runs + 1);
    };
    std::ranges::stable_sort(areas_, std::ranges::greater(), promise);
}

}  // namespace verbsim::sim
