// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/memory/holders.hpp"

#include <algorithm>

#include "core/base/finding.hpp"
#include "core/base/text.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::kernel {

void Holders::take(Call call) {
    if (machine().image_of(call.site) < 0) {
        return;
    }
    ++count_;
    if (std::none_of(places_.begin(), places_.end(),
                     [&](const Origin& place) { return place.call.site == call.site; })) {
        places_.push_back(engine::origin_with_stack(call));
    }
}

void Holders::give_back(Call call) {
    if (machine().image_of(call.site) >= 0 && count_ > 0 && --count_ == 0) {
        places_.clear();
    }
}

void Holders::report(std::string_view object, std::string_view consequence, std::string_view undo) const {
    if (count_ == 0) {
        return;
    }
    Finding finding{.kind = Kind::leak,
                    .summary = fmt::format("A module keeps {} to {}, so {}.",
                                           counted(static_cast<unsigned>(count_), "reference"), object, consequence),
                    .origin = places_.back(),
                    .advice = fmt::format("Give each back with {}().", undo)};
    for (const Origin& place : places_) {
        finding.evidence.push_back({fmt::format("{}() takes one", place.call.function), place});
    }
    check::report(std::move(finding));
}

}  // namespace verbsim::kernel
