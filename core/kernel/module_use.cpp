// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/module_use.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/arena_containers.hpp"
#include "core/base/export.hpp"
#include "core/check/report.hpp"
#include "core/kernel/memory/holders.hpp"
#include "core/kernel/waiters.hpp"

namespace verbsim::kernel {
namespace {

struct ModuleUse {
    const char* name = "";
    int references = 0;
    /// How many of them it may mean to keep.
    int pins = 0;
    Holders holders;
    bool going = false;
};

struct ModuleUses {
    verbsim_waiters unloaders{};
    /// By image.
    arena::Map<int, ModuleUse> modules;
};

template <class Change>
auto with_module(module& self, Call call, Change change) {
    auto& uses = arena::part<ModuleUses>();
    engine::switch_point(engine::Action::write, &uses, call);
    const Guard guard(uses.unloaders.guard);
    ModuleUse& use = uses.modules[machine().image_of(reinterpret_cast<std::uintptr_t>(&self))];
    use.name = self.name;
    return change(use);
}

bool take_module(module* self, bool even_if_going, Call call) {
    const engine::Task& task = engine::current();
    const bool is_in_init = task.party == engine::Party::user && task.function == nullptr;
    const bool is_pin = machine().image_of(call.site) == machine().image_of(reinterpret_cast<Site>(self)) &&
                        (even_if_going || is_in_init);
    return self == nullptr || with_module(*self, call, [&](ModuleUse& use) {
               if (use.going && !even_if_going) {
                   return false;
               }
               ++use.references;
               use.pins += is_pin ? 1 : 0;
               use.holders.take(call);
               return true;
           });
}

}  // namespace

bool begin_unload(int image, Call call) {
    constexpr engine::Nanoseconds second_ns = 1'000'000'000;
    auto& uses = arena::part<ModuleUses>();
    engine::get().depends_on(&uses);
    Guard guard(uses.unloaders.guard);
    ModuleUse& use = uses.modules[image];
    if (use.references != 0) {
        // Giving up on a pin costs only the test of the exit function, and giving up on anything else is a report.
        const bool is_pinned = use.references <= use.pins;
        const engine::Nanoseconds patience_ns =
            (is_pinned ? 1 : 120) * second_ns * (engine::is_deterministic() ? 30 : 1);
        wait_until(
            uses.unloaders, guard,
            {.call = call, .object = &uses, .what = "the last reference to a module to go", .idle = true},
            [&] { return use.references == 0; }, Sleep::uninterruptible, engine::get().now() + patience_ns);
    }
    if (use.references > use.pins) {
        use.holders.report(fmt::format("the module {}", use.name), "that one can never be unloaded", "module_put");
    }
    use.going = use.references == 0;
    return use.going;
}

bool try_to_begin_unload(int image, Call call) {
    auto& uses = arena::part<ModuleUses>();
    engine::switch_point(engine::Action::write, &uses, call);
    const Guard guard(uses.unloaders.guard);
    ModuleUse& use = uses.modules[image];
    use.going = use.going || use.references == 0;
    return use.going;
}

void put_module(module* self, Call call) {
    if (self == nullptr) {
        return;
    }
    with_module(*self, call, [&](ModuleUse& use) {
        if (use.references == 0) {
            check::report(Kind::refcount,
                          fmt::format("More references to the module {} are dropped than were taken.", use.name), call);
            return;
        }
        use.pins = std::min(use.pins, --use.references);
        use.holders.give_back(call);
        WaiterQueue(arena::part<ModuleUses>().unloaders).wake_all();
    });
}

extern "C" {

bool try_module_get(module* self) {
    return take_module(self, false, caller());
}

void __module_get(module* self) {
    take_module(self, true, caller());
}

void module_put(module* self) {
    put_module(self, caller());
}

int module_refcount(module* self) {
    return with_module(*self, caller(), [](const ModuleUse& use) { return use.going ? -1 : use.references; });
}

}  // extern "C"

VERBSIM_EXPORT(try_module_get);
VERBSIM_EXPORT(__module_get);
VERBSIM_EXPORT(module_put);
VERBSIM_EXPORT(module_refcount);

}  // namespace verbsim::kernel
