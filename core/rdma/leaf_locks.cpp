// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/rdma/leaf_locks.hpp"

#include <array>

#include "core/check/lockdep.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::rdma {
namespace {

struct LeafKind {
    const char* name;
    bool masks_interrupts;
};

/// In the order of LeafLock.
constexpr std::array<LeafKind, 8> leaf_kinds{{{"devices.xa_lock", false},
                                              {"clients.xa_lock", false},
                                              {"&xa->xa_lock", false},
                                              {"&xa->xa_lock", false},
                                              {"&xa->xa_lock", false},
                                              {"&xa->xa_lock", true},
                                              {"&qp->mr_lock", true},
                                              {"id_table_lock", true}}};

struct LeafMaps {
    LeafMaps() {
        for (std::size_t index = 0; index < maps.size(); ++index) {
            check::init_lock(maps[index], leaf_kinds[index].name, &keys[index], LD_WAIT_CONFIG);
        }
    }

    std::array<lockdep_map, leaf_kinds.size()> maps{};
    std::array<lock_class_key, leaf_kinds.size()> keys{};
};

}  // namespace

void pass_through(LeafLock lock, Call call) {
    const auto index = static_cast<std::size_t>(lock);
    pass_through(arena::part<LeafMaps>().maps[index], leaf_kinds[index].masks_interrupts, call);
}

void pass_through(lockdep_map& map, bool masks_interrupts, Call call) {
    bool& irqs_off = engine::current().irqs_off;
    const bool before = std::exchange(irqs_off, irqs_off || masks_interrupts);
    check::acquire(map, {}, call);
    check::release(map, call);
    irqs_off = before;
}

}  // namespace verbsim::rdma
