// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/module_use.hpp"

#include <fmt/core.h>

#include "core/abi/module_use.h"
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
    return self == nullptr || with_module(*self, call, [&](ModuleUse& use) {
               if (use.going && !even_if_going) {
                   return false;
               }
               ++use.references;
               use.holders.take(call);
               return true;
           });
}

}  // namespace

void begin_unload(int image, Call call) {
    constexpr engine::Nanoseconds patience_ns = 120'000'000'000;
    auto& uses = arena::part<ModuleUses>();
    Guard guard(uses.unloaders.guard);
    ModuleUse& use = uses.modules[image];
    if (use.references != 0) {
        wait_until(
            uses.unloaders, guard, {.call = call, .object = &uses, .what = "the last reference to a module to go"},
            [&] { return use.references == 0; }, Sleep::uninterruptible, engine::get().now() + patience_ns);
        use.holders.report(fmt::format("the module {}", use.name), "that one can never be unloaded", "module_put");
    }
    use.going = true;
}

extern "C" {

bool try_module_get(module* self) {
    return take_module(self, false, caller());
}

void __module_get(module* self) {
    take_module(self, true, caller());
}

void module_put(module* self) {
    const Call call = caller();
    if (self == nullptr) {
        return;
    }
    with_module(*self, call, [&](ModuleUse& use) {
        if (use.references == 0) {
            check::report(Kind::refcount,
                          fmt::format("More references to the module {} are dropped than were taken.", use.name), call);
            return;
        }
        --use.references;
        use.holders.give_back(call);
        WaiterQueue(arena::part<ModuleUses>().unloaders).wake_all();
    });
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
