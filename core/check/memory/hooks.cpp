// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The calls that the compiler plants in a module at each access to memory.
#include <fmt/core.h>

#include <atomic>

#include "core/abi/barrier.h"
#include "core/base/export.hpp"
#include "core/base/foreign_address.hpp"
#include "core/check/checkers.hpp"
#include "core/check/gaps.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/layout.hpp"
#include "core/check/memory/races.hpp"
#include "core/check/memory/shadow.hpp"
#include "core/check/memory/stack.hpp"
#include "core/check/memory/statics.hpp"
#include "core/check/memory/uninitialised.hpp"
#include "core/check/memory/weak_memory.hpp"
#include "core/check/report.hpp"
#include "core/check/task_state.hpp"
#include "core/engine/detour.hpp"

namespace verbsim::check {
namespace {

using engine::Action;
using Barrier = WeakMemory::Barrier;
using Load = WeakMemory::Load;
using State = AccessSites::State;

/// After this many accesses with no switch point, a task gets one: `while (!flag);` has no other.
constexpr std::uint32_t access_budget = 256;
constexpr engine::Nanoseconds budget_ns = 1000;

/// As `caller`. Glue has no hooks, so there is none to look through.
[[gnu::always_inline]] inline Call hooked(Access access, bool marked) {
    const char* read_name = marked ? marked_read_name : plain_read_name;
    const char* write_name = marked ? marked_write_name : plain_write_name;
    return {access == Access::write ? write_name : read_name, reinterpret_cast<Site>(__builtin_return_address(0))};
}

WeakMemory* weak_memory() {
    return Checkers::active().weak_memory;
}

[[gnu::always_inline]] inline void switch_at_access(Action action, const void* object, Call call) {
    if (WeakMemory* weak = weak_memory()) {
        weak->on_return();
    }
    engine::switch_point(action, object, call);
}

const void* granule_of(const void* address) {
    return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) & ~std::uintptr_t{7});
}

/// The loop monitor sees a task's own stack for itself.
void note_write(engine::Task& task, const void* address) {
    if (!on_stack_of(task, address)) {
        task.progressed = true;
    }
}

/// Whether there is surely nothing to report. It never says so of a stack.
[[gnu::always_inline]] inline bool is_plainly_sound(const void* address, std::size_t bytes) {
    if (const std::size_t offset = machine().heap.offset_of(address); offset < machine().heap.used()) [[likely]] {
        return __builtin_constant_p(bytes) && bytes <= shadow_granule_bytes ? lies_in_live_granule(offset, bytes)
                                                                            : lies_in_live_block(offset, bytes);
    }
    return GuardedStatics::plainly_allow(address, bytes);
}

bool is_in_an_image(const void* address) {
    return machine().image_of(reinterpret_cast<std::uintptr_t>(address)) >= 0;
}

[[gnu::cold]] void allow_foreign_access(const void* address, std::size_t bytes, Call call) {
    if (!engine::prepare_detour(address, bytes, call)) {
        end_at_limit(fmt::format(
            "{} makes one access across two pages of a real process, which verbsim can do only in memcpy() and the "
            "scatterlist functions.",
            engine::current().name.data()));
    }
}

/// `use`, and what can be said only of an access that the module itself asks for.
[[gnu::noinline]] bool check_doubtful_access(const void* address, std::size_t bytes, Access access, Call call) {
    if (machine().heap.offset_of(address) < machine().heap.capacity()) {
        return detail::check_heap_access(address, bytes, access, call);
    }
    if (GuardedStatics::plainly_allow(address, bytes)) {
        return true;
    }
    if (is_foreign(address)) {
        allow_foreign_access(address, bytes, call);
        return true;
    }
    if (!is_in_an_image(address)) {
        return check_any_stack_access(address, bytes, access, call);
    }
    if (access == Access::write) {
        expect_writable_static(address, call);
    }
    return check_static_access(address, bytes, access, call);
}

[[gnu::noinline]] bool check_doubtful_variable(const void* address, std::size_t bytes, Access access, Call call) {
    note_ragged_store(address, bytes, access);
    return is_in_an_image(address) ? check_static_access(address, bytes, access, call)
                                   : check_own_stack_access(address, bytes, access, call);
}

/// With `Load::latest`, a store too is out of the memory model's reach.
[[gnu::always_inline]] inline void tell_observers(const void* address, std::size_t bytes, Access access, Load how,
                                                  bool may_signal, Call call) {
    const Checkers& checkers = Checkers::active();
    if (checkers.access_watcher != nullptr) {
        checkers.access_watcher(address, bytes, access, call);
    }
    if (WeakMemory* weak = checkers.weak_memory; weak != nullptr && access == Access::read) {
        weak->load(address, bytes, how, may_signal, call);
    } else if (weak != nullptr) {
        how == Load::latest ? weak->store_at_once(address, bytes) : weak->store(address, bytes, false, call);
    }
}

[[gnu::noinline]] bool unusual_access(const void* address, std::size_t bytes, Access access, Load how, Call call) {
    engine::Task& task = engine::current();
    Checkers& checkers = Checkers::active();
    const State state = checkers.sites.state(call.site);
    if (state == State::racing) {
        const bool one_granule = granule_of(address) == granule_of(static_cast<const std::byte*>(address) + bytes - 1);
        const Action action = access == Access::write ? Action::plain_write : Action::plain_read;
        switch_at_access(one_granule ? action : Action::sweep, granule_of(address), call);
    } else if (++task.accesses >= access_budget) {
        engine::poll_point(budget_ns, call);
    }
    if (access == Access::write) {
        note_write(task, address);
    }
    if (state == State::unseen) {
        checkers.on_unseen_site(call.site);
    }
    const bool sound = is_plainly_sound(address, bytes) || check_doubtful_access(address, bytes, access, call);
    if (!sound && checkers.trace_order) {
        checkers.racing_sites_seen.push_back(call.site);
    }
    if (checkers.trace_order) {
        trace_access({address, bytes, access, Marking::plain, call});
    }
    tell_observers(address, bytes, access, how, state == State::racing, call);
    if (access == Access::write) {
        note_store(address, bytes);
    }
    if (checkers.exemption == AccessSites::never && engine::is_deterministic()) {
        checkers.update_exemption();
    }
    return sound;
}

/// Mostly of a variable on the task's own stack.
[[gnu::noinline]] bool doubtful_access(const void* address, std::size_t bytes, Access access, Call call) {
    if (on_stack_of(engine::current(), address)) [[likely]] {
        return check_any_stack_access(address, bytes, access, call);
    }
    engine::current().progressed |= access == Access::write;
    return check_doubtful_access(address, bytes, access, call);
}

[[gnu::always_inline]] inline bool usual_access(const void* address, std::size_t bytes, Access access, Call call) {
    if (!is_plainly_sound(address, bytes)) [[unlikely]] {
        return doubtful_access(address, bytes, access, call);
    }
    engine::current().progressed |= access == Access::write;
    return true;
}

[[gnu::noinline]] bool noted_store(const void* address, std::size_t bytes, Call call) {
    detail::note_store(address, bytes);
    return usual_access(address, bytes, Access::write, call);
}

/// Each call is the last thing that it does, so the usual way saves no registers.
[[gnu::always_inline]] inline bool plain_access(const void* address, std::size_t bytes, Access access, Load how,
                                                Call call) {
    engine::Task& task = engine::current();
    const Checkers& checkers = Checkers::active();
    if (task.accesses >= access_budget - 1 || !checkers.sites.is_exempt(call.site, checkers.exemption)) [[unlikely]] {
        return unusual_access(address, bytes, access, how, call);
    }
    ++task.accesses;
    if (access == Access::write && may_need_note(address, bytes)) [[unlikely]] {
        return noted_store(address, bytes, call);
    }
    return usual_access(address, bytes, access, call);
}

/// Whether it changes anything is the caller's to say: a failed compare-and-swap in a loop makes no progress.
[[gnu::always_inline]] inline void marked_access(const volatile void* location, std::size_t bytes, Access access,
                                                 Call call) {
    const void* address = const_cast<const void*>(location);
    switch_at_access(access == Access::write ? Action::lock : Action::read, granule_of(address), call);
    if (access == Access::write) {
        note_store(address, bytes);
    }
    if (!is_plainly_sound(address, bytes)) {
        check_doubtful_access(address, bytes, access, call);
    }
    Checkers::active().has_seen_marked_access = true;
    if (Checkers::active().trace_order) {
        trace_access({address, bytes, access, Marking::marked, call});
    }
}

template <std::size_t bytes, Access access, Load how = Load::dependent>
void plain_hook(const void* address) {
    plain_access(address, bytes, access, how, hooked(access, false));
}

/// For the store of `word |= bits`.
template <std::size_t bytes>
void set_bits_hook(const void* address) {
    const bool was_unset = has_unset_bits(address);
    if (plain_access(address, bytes, Access::write, Load::dependent, hooked(Access::write, false)) && was_unset) {
        note_set_bits(address);
    }
}

template <Access access>
void range_hook(const void* address, std::size_t bytes) {
    plain_access(address, bytes, access, Load::dependent, hooked(access, false));
}

template <std::size_t bytes, Access access, Load how = Load::dependent>
void volatile_hook(const void* address) {
    const Call call = hooked(access, true);
    marked_access(address, bytes, access, call);
    tell_observers(address, bytes, access, how, true, call);
    if (access == Access::write) {
        note_write(engine::current(), address);
    }
}

bool acquires(int order) {
    order &= ~order_without_dependencies;
    return order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE;
}

bool releases(int order) {
    order &= ~order_without_dependencies;
    return order == __ATOMIC_RELEASE || order == __ATOMIC_ACQ_REL || order == __ATOMIC_SEQ_CST;
}

/// The kernel's fully ordered operations have a barrier on each side.
void fence_if_full(int order) {
    if (WeakMemory* weak = weak_memory(); weak != nullptr && order == __ATOMIC_SEQ_CST) {
        weak->barrier(Barrier::full);
    }
}

template <class Word>
Word atomic_load(Word* address, int order) {
    const Call call = hooked(Access::read, true);
    marked_access(address, sizeof(Word), Access::read, call);
    fence_if_full(order);
    const Load relaxed = order == order_without_dependencies ? Load::relaxed : Load::dependent;
    tell_observers(address, sizeof(Word), Access::read, acquires(order) ? Load::acquire : relaxed, true, call);
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);
}

template <class Word>
void atomic_store(Word* address, Word value, int order) {
    const Call call = hooked(Access::write, true);
    marked_access(address, sizeof(Word), Access::write, call);
    if (WeakMemory* weak = weak_memory()) {
        weak->store(address, sizeof(Word), releases(order), call);
    }
    if (__atomic_exchange_n(address, value, __ATOMIC_SEQ_CST) != value) {
        note_write(engine::current(), address);
    }
    fence_if_full(order);
}

/// Comes just before an atomic update, which `fence_if_full` follows. One that `fails` only loads.
void order_update(WeakMemory& weak, const void* address, std::size_t bytes, int order, bool fails, Call call) {
    fence_if_full(order);
    weak.load(address, bytes, (order & order_without_dependencies) != 0 ? Load::unused : Load::latest, true, call);
    if (acquires(order)) {
        weak.barrier(Barrier::read);
    }
    if (!fails) {
        weak.update(address, bytes, releases(order), call);
    }
}

enum class Update : std::uint8_t { set, add, subtract, bit_and, bit_or, bit_xor, bit_nand };

template <class Word>
Word updated(Update update, Word old, Word operand) {
    switch (update) {
        case Update::add:
            return old + operand;
        case Update::subtract:
            return old - operand;
        case Update::bit_and:
            return old & operand;
        case Update::bit_or:
            return old | operand;
        case Update::bit_xor:
            return old ^ operand;
        case Update::bit_nand:
            return ~(old & operand);
        default:
            return operand;
    }
}

template <class Word, Update update>
Word atomic_update(Word* address, Word operand, int order) {
    const Call call = hooked(Access::write, true);
    marked_access(address, sizeof(Word), Access::write, call);
    if (WeakMemory* weak = weak_memory()) {
        order_update(*weak, address, sizeof(Word), order, false, call);
    }
    Word old = __atomic_load_n(address, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(address, &old, updated(update, old, operand), true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED)) {
    }
    if (updated(update, old, operand) != old) {
        note_write(engine::current(), address);
    }
    fence_if_full(order);
    return old;
}

template <class Word>
bool atomic_compare_exchange(Word* address, Word* expected, Word desired, int order, int failure_order) {
    const Call call = hooked(Access::write, true);
    marked_access(address, sizeof(Word), Access::write, call);
    if (WeakMemory* weak = weak_memory()) {
        const bool fails = *address != *expected;
        order = fails ? failure_order : order;
        order_update(*weak, address, sizeof(Word), order, fails, call);
    }
    const bool swapped =
        __atomic_compare_exchange_n(address, expected, desired, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    if (swapped && *expected != desired) {
        note_write(engine::current(), address);
    }
    fence_if_full(order);
    return swapped;
}

void barrier_hook(int kind) {
    static_assert(static_cast<Barrier>(VERBSIM_SMP_WMB) == Barrier::smp_write);
    if (WeakMemory* weak = weak_memory()) {
        weak->barrier(static_cast<Barrier>(kind));
    } else if (kind == VERBSIM_MB) {
        // An atomic exchange is a full barrier, and one that ThreadSanitizer accepts.
        std::atomic<int> word;
        word.exchange(0);
    }
}

void fence(int /*order*/) {
    barrier_hook(VERBSIM_MB);
}

template <void (WeakMemory::*depend)()>
void dependency_hook() {
    if (WeakMemory* weak = weak_memory()) {
        (weak->*depend)();
    }
}

/// The layout in which GCC describes an array to its bounds check.
struct BoundsData {
    struct Type {
        std::uint16_t kind;
        /// Bit 0 is set for a signed integer; the rest is the logarithm of its width in bits.
        std::uint16_t information;
        char name;
    };

    const char* file;
    std::uint32_t line;
    std::uint32_t column;
    const Type* array;
    const Type* index;
};

void index_out_of_bounds(const BoundsData* data, std::uint64_t index) {
    const unsigned spare_bits = 64 - std::min(64U, 1U << (data->index->information >> 1U));
    const std::string value = (data->index->information & 1U) != 0
                                  ? std::to_string(static_cast<std::int64_t>(index << spare_bits) >> spare_bits)
                                  : std::to_string(index);
    const Call call = caller("an index");
    // Going on would write over the module's other variables or, on the stack, over verbsim's own frames.
    report_fatal(Kind::out_of_bounds,
                 fmt::format("{} uses index {} in an array of type {}.", engine::current().name.data(), value,
                             &data->array->name),
                 call);
}

void tolerate_races() {
    ++state_of(engine::current()).races_tolerated;
}

void stop_tolerating_races() {
    --state_of(engine::current()).races_tolerated;
}

}  // namespace

bool detail::check_variable_access(const void* address, std::size_t bytes, Access access, Call call) {
    return GuardedStatics::plainly_allow(address, bytes) || check_doubtful_variable(address, bytes, access, call);
}

void expect_live_frame(const void* object, Call call) {
    if (checks_are_on && machine().heap.offset_of(object) >= machine().heap.capacity() && !is_in_an_image(object)) {
        check_any_stack_access(object, 0, Access::read, call);
    }
}

bool module_access(const void* address, std::size_t bytes, Access access, Call call) {
    if (bytes == 0 || !checks_are_on) {
        return true;
    }
    // Only these are sure to do no more with the bytes than a module's own accesses would.
    const std::string_view function = weak_memory() != nullptr ? call.function : "";
    const bool is_copy = function == "memcpy" || function == "memmove" || function == "memset";
    return plain_access(address, bytes, access, is_copy ? Load::dependent : Load::latest, call);
}

#define ACCESS_HOOKS(bytes)                                                                                         \
    VERBSIM_EXPORT_AS(__tsan_read##bytes, (plain_hook<bytes, Access::read>));                                       \
    VERBSIM_EXPORT_AS(__tsan_write##bytes, (plain_hook<bytes, Access::write>));                                     \
    VERBSIM_EXPORT_AS(__tsan_volatile_read##bytes, (volatile_hook<bytes, Access::read>));                           \
    VERBSIM_EXPORT_AS(__verbsim_relaxed_read##bytes, (plain_hook<bytes, Access::read, Load::relaxed>));             \
    VERBSIM_EXPORT_AS(__verbsim_relaxed_volatile_read##bytes, (volatile_hook<bytes, Access::read, Load::relaxed>)); \
    VERBSIM_EXPORT_AS(__tsan_volatile_write##bytes, (volatile_hook<bytes, Access::write>))

#define UPDATE_HOOK(bits, name, update) \
    VERBSIM_EXPORT_AS(__tsan_atomic##bits##_##name, (atomic_update<std::uint##bits##_t, Update::update>))

#define ATOMIC_HOOKS(bits)                                                                                          \
    VERBSIM_EXPORT_AS(__tsan_atomic##bits##_load, atomic_load<std::uint##bits##_t>);                                \
    VERBSIM_EXPORT_AS(__tsan_atomic##bits##_compare_exchange_strong, atomic_compare_exchange<std::uint##bits##_t>); \
    VERBSIM_EXPORT_AS(__tsan_atomic##bits##_compare_exchange_weak, atomic_compare_exchange<std::uint##bits##_t>);   \
    VERBSIM_EXPORT_AS(__tsan_atomic##bits##_store, atomic_store<std::uint##bits##_t>);                              \
    UPDATE_HOOK(bits, exchange, set);                                                                               \
    UPDATE_HOOK(bits, fetch_add, add);                                                                              \
    UPDATE_HOOK(bits, fetch_sub, subtract);                                                                         \
    UPDATE_HOOK(bits, fetch_and, bit_and);                                                                          \
    UPDATE_HOOK(bits, fetch_or, bit_or);                                                                            \
    UPDATE_HOOK(bits, fetch_xor, bit_xor);                                                                          \
    UPDATE_HOOK(bits, fetch_nand, bit_nand)

ACCESS_HOOKS(1);
ACCESS_HOOKS(2);
ACCESS_HOOKS(4);
ACCESS_HOOKS(8);
ACCESS_HOOKS(16);
ATOMIC_HOOKS(8);
ATOMIC_HOOKS(16);
ATOMIC_HOOKS(32);
ATOMIC_HOOKS(64);
VERBSIM_EXPORT_AS(__verbsim_set_bits4, set_bits_hook<4>);
VERBSIM_EXPORT_AS(__verbsim_set_bits8, set_bits_hook<8>);
VERBSIM_EXPORT_AS(__tsan_read_range, range_hook<Access::read>);
VERBSIM_EXPORT_AS(__tsan_write_range, range_hook<Access::write>);
VERBSIM_EXPORT_AS(__tsan_atomic_thread_fence, fence);
VERBSIM_EXPORT_AS(__tsan_atomic_signal_fence, fence);
VERBSIM_EXPORT_AS(verbsim_barrier, barrier_hook);
VERBSIM_EXPORT_AS(__verbsim_depend, dependency_hook<&WeakMemory::depend>);
VERBSIM_EXPORT_AS(__verbsim_depend_through_store, dependency_hook<&WeakMemory::depend_through_store>);
VERBSIM_EXPORT_AS(__ubsan_handle_out_of_bounds, index_out_of_bounds);
VERBSIM_EXPORT_AS(verbsim_data_race_begin, tolerate_races);
VERBSIM_EXPORT_AS(verbsim_data_race_end, stop_tolerating_races);

}  // namespace verbsim::check
