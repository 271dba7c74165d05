// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/lockdep/classes.hpp"

#include <algorithm>

#include "core/base/guard.hpp"
#include "core/base/history.hpp"

namespace verbsim::check {
namespace {

std::string_view copy_to_arena(std::string_view text) {
    auto* copy = static_cast<char*>(arena::allocate(text.size()));
    return {copy, text.copy(copy, text.size())};
}

void give_name(Validator& validator, LockClass& fresh, std::string_view name, std::uintptr_t key) {
    if (fresh.subclass != 0) {
        if (const auto base = validator.classes.find(key); base != validator.classes.end()) {
            fresh.name = base->second->name;
            fresh.name_version = base->second->name_version;
            return;
        }
    }
    LockClass* earlier = std::exchange(validator.latest_by_name[std::hash<std::string_view>()(name)], &fresh);
    fresh.name = earlier != nullptr ? earlier->name : copy_to_arena(name);
    while (earlier != nullptr && earlier->forgotten) {
        earlier = earlier->earlier_of_name;
    }
    fresh.earlier_of_name = earlier;
    fresh.name_version = earlier != nullptr ? earlier->name_version + 1 : 1;
}

}  // namespace

std::string name_of(const LockClass& lock_class) {
    std::string name(lock_class.name);
    if (lock_class.name_version > 1) {
        name += '#' + std::to_string(lock_class.name_version);
    }
    if (lock_class.subclass != 0) {
        name += '/' + std::to_string(lock_class.subclass);
    }
    return name;
}

LockClass& look_up_class(lockdep_map& map, unsigned subclass, bool remember) {
    Validator& validator = arena::part<Validator>();
    const Guard guard(validator.guard);
    for (const Validator::Copy& copy : validator.copies) {
        if (const std::size_t offset = key_of(map) - copy.start; map.key == nullptr && offset < copy.bytes) {
            map.key = reinterpret_cast<const lock_class_key*>(copy.original + offset);
        }
    }
    const std::uintptr_t key = key_of(map);
    LockClass*& slot = validator.classes[key + subclass];
    if (slot == nullptr) {
        slot = new (arena::allocate(sizeof(LockClass))) LockClass;
        slot->key = key + subclass;
        slot->subclass = subclass;
        slot->inner_wait = map.wait_type_inner;
        slot->outer_wait = map.wait_type_outer;
        slot->lock_type = map.lock_type;
        give_name(validator, *slot, map.name != nullptr ? map.name : "(null)", key);
    }
    if (remember) {
        std::atomic_ref(map.class_cache).store(slot, std::memory_order_release);
    }
    return *slot;
}

void init_lock(lockdep_map& map, const char* name, const lock_class_key* key, std::uint8_t inner_wait,
               std::uint8_t outer_wait) {
    map = {key, nullptr, nullptr, name, outer_wait, inner_wait, LD_LOCK_NORMAL};
}

void set_comparison(lockdep_map& map, Comparison comparison) {
    if (!checks_are_on) {
        return;
    }
    std::atomic_ref(class_of(map, 0).comparison).store(comparison, std::memory_order_relaxed);
}

void note_copy(const void* original, const void* copy, std::size_t bytes) {
    Validator& validator = arena::part<Validator>();
    const Guard guard(validator.guard);
    validator.copies.push_back(
        {static_cast<const std::byte*>(original), reinterpret_cast<std::uintptr_t>(copy), bytes});
}

void name_lock(const void* object, const lockdep_map& map) {
    if (History* history = machine().history; history != nullptr && checks_are_on) {
        const Guard guard(history->guard);
        history->name_object(object, map.name);
    }
}

bool is_initialised(const lockdep_map& map) {
    if (!checks_are_on) {
        return true;
    }
    const Area& arena = machine().arena;
    const void* cached = __atomic_load_n(&map.class_cache, __ATOMIC_RELAXED);
    if (cached != nullptr) {
        return arena.offset_of(cached) < arena.capacity();
    }
    return map.name != nullptr;
}

void forget_keys(const void* start, std::size_t bytes) {
    Validator& validator = arena::part<Validator>();
    const Guard guard(validator.guard);
    const auto first = reinterpret_cast<std::uintptr_t>(start);
    for (auto entry = validator.classes.lower_bound(first);
         entry != validator.classes.end() && entry->first < first + bytes; entry = validator.classes.erase(entry)) {
        // The class itself stays: locks may still have it cached, and chains are hashed from its address.
        entry->second->forgotten = true;
        for (std::uint64_t& cache_key : entry->second->cached_keys) {
            std::atomic_ref(cache_key).store(0, std::memory_order_relaxed);
        }
        LockGraph::remove(*entry->second);
    }
}

std::string class_name(const lockdep_map& map) {
    lockdep_map copy = map;
    if (copy.key == nullptr) {
        copy.key = reinterpret_cast<const lock_class_key*>(&map);
    }
    return name_of(class_of(copy, 0));
}

}  // namespace verbsim::check
