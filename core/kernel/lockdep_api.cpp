// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The annotations and assertions that modules make.
#include <fmt/core.h>

#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/lockdep/explain.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"

namespace verbsim::kernel {
namespace {

check::Acquisition acquisition(unsigned subclass, int trylock, int read, int validate, const lockdep_map* nest_lock) {
    return {static_cast<check::Mode>(read), subclass, trylock != 0, validate != 0, nest_lock};
}

void init_map(lockdep_map& map, const lockdep_map& fresh, int subclass, Call call) {
    check::use(&map, call);
    map = fresh;
    if (subclass != 0) {
        check::register_class(map, static_cast<unsigned>(subclass), call);
    }
}

bool is_held(const lockdep_map& map, int read) {
    return read < 0 ? check::holds(map) : check::holds(map, read != 0);
}

void report_assertion(const std::string& claim, std::vector<std::string> locks, Call call) {
    if (!check::validates_locks()) {
        return;
    }
    const Origin origin = engine::origin_of(call);
    Finding finding{.kind = Kind::assert_held,
                    .summary = fmt::format("{} reaches code that asserts {}.", engine::current().name.data(), claim),
                    .origin = origin,
                    .evidence = {{"The assertion", origin}}};
    check::list_held_locks(finding);
    finding.locks = std::move(locks);
    check::report(std::move(finding));
}

}  // namespace

extern "C" {

void lockdep_init_map_waits(lockdep_map* map, const char* name, const lock_class_key* key, int subclass, u8 inner,
                            u8 outer) {
    init_map(*map, {key, nullptr, nullptr, name, outer, inner, LD_LOCK_NORMAL}, subclass, caller());
}

void lockdep_init_map_type(lockdep_map* map, const char* name, const lock_class_key* key, int subclass, u8 inner,
                           u8 outer, u8 type) {
    init_map(*map, {key, nullptr, nullptr, name, outer, inner, type}, subclass, caller());
}

void lockdep_set_lock_cmp_fn(lockdep_map* map, check::Comparison comparison, const void* /*print*/) {
    if (check::use(map, caller())) {
        check::set_comparison(*map, comparison);
    }
}

void lockdep_free_key_range(const void* start, unsigned long size) {
    check::forget_keys(start, size);
}

void lockdep_reset_lock(lockdep_map* map) {
    check::use(map, caller());
    check::forget_keys(map->key != nullptr ? static_cast<const void*>(map->key) : map, sizeof(lock_class_key));
}

void verbsim_divert_lock_warnings(int* debug_locks) {
    check::divert_lock_warnings(debug_locks);
}

void verbsim_note_static_copy(const void* original, const void* copy, std::size_t size) {
    check::note_copy(original, copy, size);
}

void verbsim_forget_held_locks() {
    check::forget_held_locks();
}

void lock_downgrade(lockdep_map* map, unsigned long /*ip*/) {
    check::downgrade(*map, caller());
}

void debug_check_no_locks_freed(const void* start, unsigned long size) {
    check::expect_no_locks_within(start, size, caller());
}

void debug_check_no_locks_held() {
    check::expect_no_locks("asserts that it holds no lock", caller());
}

void lockdep_register_key(lock_class_key* key) {
    check::use(key, caller());
    // The memory may have held another key before.
    check::forget_keys(key, sizeof(*key));
}

void lockdep_unregister_key(lock_class_key* key) {
    const Call call = caller();
    check::might_sleep(call);
    check::use(key, call);
    check::forget_keys(key, sizeof(*key));
}

void lock_acquire(lockdep_map* map, unsigned subclass, int trylock, int read, int validate, lockdep_map* nest_lock,
                  unsigned long /*ip*/) {
    const Call call = caller();
    check::use(map, call);
    check::acquire(*map, acquisition(subclass, trylock, read, validate, nest_lock), call);
}

void lock_release(lockdep_map* map, unsigned long /*ip*/) {
    check::release(*map, caller());
}

void lock_sync(lockdep_map* map, unsigned subclass, int read, int validate, lockdep_map* nest_lock,
               unsigned long /*ip*/) {
    const Call call = caller();
    check::use(map, call);
    check::synchronize(*map, acquisition(subclass, 0, read, validate, nest_lock), call);
}

void lock_set_subclass(lockdep_map* map, unsigned subclass, unsigned long /*ip*/) {
    check::set_subclass(*map, subclass, caller());
}

int lock_is_held_type(const lockdep_map* map, int read) {
    if (!check::validates_locks()) {
        return LOCK_STATE_UNKNOWN;
    }
    return is_held(*map, read) ? LOCK_STATE_HELD : LOCK_STATE_NOT_HELD;
}

int verbsim_lockdep_depth() {
    return check::held_count();
}

void lockdep_off() {
    check::suspend_validation(1);
}

void lockdep_on() {
    check::suspend_validation(-1);
}

void verbsim_assert_held(const lockdep_map* map, int read) {
    if (!is_held(*map, read)) {
        const char* mode = read < 0 ? "" : read == 0 ? " for writing" : " for reading";
        report_assertion(fmt::format("that it holds {}{}, and it does not", check::class_name(*map), mode), {},
                         caller());
    }
}

void verbsim_assert_not_held(const lockdep_map* map) {
    if (check::is_known_held(*map)) {
        report_assertion(fmt::format("that it does not hold {}, and it does", check::class_name(*map)), {}, caller());
    }
}

void verbsim_assert_failed(const char* condition) {
    report_assertion(fmt::format("`{}`, which is false", condition), {}, caller());
}

void lockdep_rcu_suspicious(const char* /*file*/, int /*line*/, const char* message) {
    check::suspicious_rcu(fmt::format("{} breaks a rule of RCU: {}.", engine::current().name.data(), message),
                          caller());
}

void verbsim_pin_lock(const lockdep_map* map, int change) {
    check::pin(*map, change, caller(change > 0 ? "lockdep_pin_lock" : "lockdep_unpin_lock"));
}

void might_sleep() {
    check::might_sleep(caller());
}

}  // extern "C"

VERBSIM_EXPORT_VARIABLE(__lockdep_no_validate__, __lockdep_no_validate__);
VERBSIM_EXPORT_VARIABLE(__lockdep_no_track__, __lockdep_no_track__);
VERBSIM_EXPORT(lockdep_init_map_waits);
VERBSIM_EXPORT(lockdep_init_map_type);
VERBSIM_EXPORT(lockdep_set_lock_cmp_fn);
VERBSIM_EXPORT(lockdep_free_key_range);
VERBSIM_EXPORT(lockdep_reset_lock);
VERBSIM_EXPORT(verbsim_divert_lock_warnings);
VERBSIM_EXPORT(verbsim_note_static_copy);
VERBSIM_EXPORT(verbsim_forget_held_locks);
VERBSIM_EXPORT(lock_downgrade);
VERBSIM_EXPORT(debug_check_no_locks_freed);
VERBSIM_EXPORT(debug_check_no_locks_held);
VERBSIM_EXPORT(lockdep_register_key);
VERBSIM_EXPORT(lockdep_unregister_key);
VERBSIM_EXPORT(lock_acquire);
VERBSIM_EXPORT(lock_release);
VERBSIM_EXPORT(lock_sync);
VERBSIM_EXPORT(lock_set_subclass);
VERBSIM_EXPORT(lock_is_held_type);
VERBSIM_EXPORT(verbsim_lockdep_depth);
VERBSIM_EXPORT(lockdep_off);
VERBSIM_EXPORT(lockdep_on);
VERBSIM_EXPORT(verbsim_assert_held);
VERBSIM_EXPORT(verbsim_assert_not_held);
VERBSIM_EXPORT(verbsim_assert_failed);
VERBSIM_EXPORT(lockdep_rcu_suspicious);
VERBSIM_EXPORT(verbsim_pin_lock);
VERBSIM_EXPORT(might_sleep);

}  // namespace verbsim::kernel
