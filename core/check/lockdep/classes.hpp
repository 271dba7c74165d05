// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/arena_containers.hpp"
#include "core/base/hash_set.hpp"
#include "core/check/lockdep/graph.hpp"

namespace verbsim::check {

/// Everything that the validator has learnt in this run.
struct Validator {
    /// Guards the rest, and the classes' edges and usages.
    unsigned guard = 0;
    /// By the address of the key, plus the subclass.
    arena::Map<std::uintptr_t, LockClass*> classes;
    /// By the hash of the name.
    arena::Map<std::size_t, LockClass*> latest_by_name;
    struct Copy {
        const std::byte* original;
        std::uintptr_t start;
        std::size_t bytes;
    };
    arena::Vector<Copy> copies;
    LockGraph graph;
    /// Hashes of the sequences of held classes that have been validated.
    arena::HashSet chains;
    /// The union of all classes' usages.
    unsigned usages = 0;
};

inline constexpr unsigned subclass_count = sizeof(lock_class_key);

inline std::uintptr_t key_of(const lockdep_map& map) {
    return map.key != nullptr ? reinterpret_cast<std::uintptr_t>(map.key) : reinterpret_cast<std::uintptr_t>(&map);
}

/// Registers the class if it is new. With `remember`, it becomes what subclass 0 means for this lock.
LockClass& look_up_class(lockdep_map& map, unsigned subclass, bool remember);

inline LockClass& class_of(lockdep_map& map, unsigned subclass) {
    auto* cached = static_cast<LockClass*>(std::atomic_ref(map.class_cache).load(std::memory_order_acquire));
    if (subclass == 0 && cached != nullptr && !cached->forgotten) {
        return *cached;
    }
    return look_up_class(map, subclass, subclass == 0);
}

}  // namespace verbsim::check
