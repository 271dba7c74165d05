// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What /proc/lockdep shows on Linux.
#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/base/export.hpp"
#include "core/check/lockdep/classes.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::check {
namespace {

void print_lock_orders() {
    constexpr int info_level = 6;
    std::vector<std::string> lines;
    {
        Validator& validator = arena::part<Validator>();
        const Guard guard(validator.guard);
        for (const auto& [key, lock_class] : validator.classes) {
            // The image that holds its key tells whose it is.
            lines.push_back(fmt::format("lock class: {} in image {}", name_of(*lock_class), machine().image_of(key)));
            for (const Dependency* order : lock_class->after) {
                lines.push_back("lock order: " + name_of(*lock_class) + " => " + name_of(*order->wanted.lock_class));
            }
        }
    }
    std::sort(lines.begin(), lines.end());
    for (const std::string& line : lines) {
        machine().sink.on_log(info_level, engine::get().now(), line);
    }
}

}  // namespace

VERBSIM_EXPORT_AS(verbsim_print_lock_orders, print_lock_orders);

}  // namespace verbsim::check
