// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/memory/outstanding.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/finding.hpp"
#include "core/base/machine.hpp"
#include "core/base/text.hpp"
#include "core/check/report.hpp"

namespace verbsim::kernel {

void report_outstanding(std::vector<Origin> origins, std::string_view noun, std::string_view state,
                        std::string_view undo) {
    std::erase_if(origins, [](const Origin& origin) { return origin.is_from_boot(); });
    std::stable_sort(origins.begin(), origins.end(),
                     [](const Origin& left, const Origin& right) { return left.step < right.step; });
    std::map<Site, std::vector<Origin>> by_site;
    for (const Origin& origin : origins) {
        by_site[origin.call.site].push_back(origin);
    }
    for (const Origin& origin : origins) {
        const std::vector<Origin> alike = std::exchange(by_site[origin.call.site], {});
        const std::size_t count = alike.size();
        if (count == 0 || machine().image_of(origin.call.site) < 0) {
            continue;
        }
        check::report_leak(
            {.kind = Kind::leak,
             .summary = fmt::format("{} from {}() {} still {} after the module was unloaded.", counted(count, noun),
                                    origin.call.function, count == 1 ? "is" : "are", state),
             .evidence = {{count == 1 ? "It dates from the call" : "The first dates from the call", origin}},
             .advice = fmt::format("Undo it with {}.", undo)},
            alike);
    }
}

}  // namespace verbsim::kernel
