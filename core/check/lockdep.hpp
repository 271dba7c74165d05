// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/abi/lockdep.h"
#include "core/base/call.hpp"
#include "core/base/machine.hpp"

/// The lock validator, as primitives see it. Each call speaks of the current task; none is a switch point.
/// It follows Linux's lockdep rule for rule, but goes on after a report.
namespace verbsim::check {

/// If not, it keeps no record, and a primitive may leave out its calls.
inline bool validates_locks() {
    return checks_are_on;
}

enum class Mode : std::uint8_t {
    exclusive,
    /// A reader that a queued writer can block.
    shared,
    /// A reader that only a writer who holds the lock can block.
    recursive,
};

struct Acquisition {
    Mode mode = Mode::exclusive;
    unsigned subclass = 0;
    bool trylock = false;
    /// False leaves the lock out of the order graph, as for `rcu_read_lock`.
    bool validate = true;
    const lockdep_map* nest_lock = nullptr;
};

/// Copies `name`'s text when the class is first used, and needs it until then.
void init_lock(lockdep_map& map, const char* name, const lock_class_key* key, std::uint8_t inner_wait = LD_WAIT_INV,
               std::uint8_t outer_wait = LD_WAIT_INV);

/// Comes before the wait, except for a trylock, which tells only of success.
void acquire(lockdep_map& map, Acquisition how, Call call);
/// The task had to wait for the lock, and has it now.
void acquired_after_wait(const lockdep_map& map);
/// False if the task does not hold it, which has then been reported.
bool release(const lockdep_map& map, Call call);
/// Waits for the lock's holders without ever holding it, like `synchronize_srcu`.
void synchronize(lockdep_map& map, Acquisition how, Call call);
void downgrade(const lockdep_map& map, Call call);
/// Adds to or takes from the pins of a held lock.
void pin(const lockdep_map& map, int change, Call call);
void set_subclass(lockdep_map& map, unsigned subclass, Call call);

/// Negative if a task may take `second` while it holds `first`, which is of the same class.
using Comparison = int (*)(const lockdep_map* first, const lockdep_map* second);
/// It is a module's function, so from now on taking a second lock of the class is a switch point.
void set_comparison(lockdep_map& map, Comparison comparison);

/// Registers the class now, which fixes the "#2" in its name. A subclass becomes the lock's usual one.
void register_class(lockdep_map& map, unsigned subclass, Call call);
/// For a lock that a booted kernel has long since taken with interrupts and bottom halves on.
void assume_taken_with_interrupts_on(lockdep_map& map);
/// Lets reports call `object` by the name of its lock.
void name_lock(const void* object, const lockdep_map& map);
/// Static locks in the copy are of the same classes as in the original, as those in per-CPU data are.
void note_copy(const void* original, const void* copy, std::size_t bytes);
/// Whether anything has initialised the lock; true with checks off.
bool is_initialised(const lockdep_map& map);
/// Forgets the classes whose keys lie in the range, and their edges.
void forget_keys(const void* start, std::size_t bytes);

/// With checks off these two say true, as in Linux, so that assertions pass.
bool holds(const lockdep_map& map);
bool holds(const lockdep_map& map, bool shared);
/// The same, but false with checks off.
bool is_known_held(const lockdep_map& map);
int held_count();
/// As the kernel prints it, with "#2" and "/1".
std::string class_name(const lockdep_map& map);
/// `lockdep_off` and `lockdep_on`.
void suspend_validation(int change);

/// For a test of the validator: the task's lock warnings are not reported, and one that would turn Linux's lockdep off
/// clears `*debug_locks`. Null ends that.
void divert_lock_warnings(int* debug_locks);
void forget_held_locks();

/// After the task unmasked interrupts or bottom halves: the locks that it holds are now held with them on.
void interrupts_enabled(Call call);

/// The call may sleep: reports RCU read-side sections, atomic context, and a task that is not TASK_RUNNING.
void might_sleep(Call call);
/// The same for `schedule()` and its kin, which may be called in any task state.
void might_schedule(Call call);
/// The task has prepared to sleep, and `state` is not 0 until it is woken. Null says that it has finished with that.
void note_sleep_state(const unsigned* state, Call call);
/// Reports `rcu-usage` with the locks that are held. `message` is a sentence.
void suspicious_rcu(const std::string& message, Call call);
/// The task is at a point where it must hold nothing, such as "returns from a work function".
/// The first `allowed` locks that it holds are exempt. The others are reported, and forgotten but left locked.
void expect_no_locks(const char* occasion, Call call, int allowed = 0);
void expect_no_locks_within(const void* start, std::size_t bytes, Call call);

/// The pseudo-locks of `rcu_read_lock` and its flavours, which `might_sleep` looks for.
struct RcuMaps {
    lockdep_map normal{nullptr, nullptr, nullptr, "rcu_read_lock", LD_WAIT_FREE, LD_WAIT_CONFIG, LD_LOCK_NORMAL};
    lockdep_map bh{nullptr, nullptr, nullptr, "rcu_read_lock_bh", LD_WAIT_FREE, LD_WAIT_CONFIG, LD_LOCK_NORMAL};
    lockdep_map sched{nullptr, nullptr, nullptr, "rcu_read_lock_sched", LD_WAIT_FREE, LD_WAIT_SPIN, LD_LOCK_NORMAL};
    lockdep_map callback{nullptr, nullptr, nullptr, "rcu_callback", LD_WAIT_INV, LD_WAIT_INV, LD_LOCK_NORMAL};
};

}  // namespace verbsim::check
