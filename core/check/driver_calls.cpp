// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/driver_calls.hpp"

#include "core/base/guard.hpp"
#include "core/base/history.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::check {

void note_driver_call(const char* role, Call entry, std::uint64_t first_step, std::optional<int> result) {
    History* history = schedule_history();
    if (history != nullptr && machine().image_of(entry.site) >= 0) {
        history->add_driver_call({role, {entry, 0, engine::current().id, first_step}, engine::get().steps(), result});
    }
}

}  // namespace verbsim::check
