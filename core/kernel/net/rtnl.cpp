// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/net/rtnl.hpp"

#include "core/abi/rtnetlink.h"
#include "core/base/export.hpp"
#include "core/kernel/lock.hpp"
#include "core/kernel/named_locks.hpp"

namespace verbsim::kernel {
namespace {

struct Rtnl {
    NamedMutex lock{"rtnl_mutex"};
};

mutex* rtnl_mutex() {
    return &arena::part<Rtnl>().lock;
}

}  // namespace

lockdep_map& rtnl_lock_map() {
    return rtnl_mutex()->dep_map;
}

extern "C" {

void rtnl_lock() {
    lock_sleeping(rtnl_mutex(), {}, Sleep::uninterruptible, caller());
}

int rtnl_lock_killable() {
    return lock_sleeping(rtnl_mutex(), {}, Sleep::killable, caller());
}

int rtnl_trylock() {
    return try_lock_sleeping(rtnl_mutex(), check::Mode::exclusive, caller()) ? 1 : 0;
}

void rtnl_unlock() {
    unlock_sleeping(rtnl_mutex(), check::Mode::exclusive, caller());
}

int rtnl_is_locked() {
    return is_locked(rtnl_mutex(), caller()) ? 1 : 0;
}

bool lockdep_rtnl_is_held() {
    return check::holds(rtnl_mutex()->dep_map);
}

}  // extern "C"

VERBSIM_EXPORT(rtnl_lock);
VERBSIM_EXPORT(rtnl_lock_killable);
VERBSIM_EXPORT(rtnl_trylock);
VERBSIM_EXPORT(rtnl_unlock);
VERBSIM_EXPORT(rtnl_is_locked);
VERBSIM_EXPORT(lockdep_rtnl_is_held);

}  // namespace verbsim::kernel
