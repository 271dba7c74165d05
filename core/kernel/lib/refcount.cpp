// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/abi/refcount.h"

#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/lock.hpp"

namespace verbsim::kernel {
namespace {

struct Change {
    long value;
    /// Completes the function's name to a sentence. The count then saturates.
    const char* misuse = nullptr;
};

constexpr const char* overflows = "() overflows a reference count. It saturates, and the object will leak.";
constexpr const char* underflows = "() drops a reference that nobody holds: the count underflows.";

void enter(const refcount_t* count, engine::Action action, Call call) {
    engine::switch_point(action, count, call);
    check::use(count, sizeof(*count), action == engine::Action::read ? check::Access::read : check::Access::write,
               call);
}

/// Applies `rule` in one atomic step and returns the value from before. A saturated count stays as it is.
template <class Rule>
int update(refcount_t* count, Call call, Rule rule) {
    enter(count, engine::Action::write, call);
    const std::atomic_ref counter(count->refs.counter);
    int before = counter.load();
    Change change{};
    do {
        if (before == REFCOUNT_SATURATED) {
            return before;
        }
        change = rule(long{before});
    } while (!counter.compare_exchange_weak(
        before, change.misuse != nullptr ? int{REFCOUNT_SATURATED} : static_cast<int>(change.value)));
    if (change.misuse != nullptr) {
        check::report({.kind = Kind::refcount,
                       .summary = std::string(call.function) + change.misuse,
                       .origin = engine::origin_of(call),
                       .object = count,
                       .object_bytes = sizeof(*count)});
    }
    return before;
}

Change increased(long value, int amount) {
    return {value + amount, value < 0 || value + amount > REFCOUNT_MAX ? overflows : nullptr};
}

void set(refcount_t* count, int value, Call call) {
    enter(count, engine::Action::write, call);
    __atomic_store_n(&count->refs.counter, value, __ATOMIC_RELAXED);
}

unsigned get(const refcount_t* count, Call call) {
    enter(count, engine::Action::read, call);
    return static_cast<unsigned>(__atomic_load_n(&count->refs.counter, __ATOMIC_RELAXED));
}

void add(refcount_t* count, int amount, Call call) {
    update(count, call, [amount](long value) {
        return value == 0 ? Change{0, "() adds to a reference count of 0: the object has already been released."}
                          : increased(value, amount);
    });
}

bool add_unless_zero(refcount_t* count, int amount, Call call) {
    return update(count, call, [amount](long value) { return value == 0 ? Change{0} : increased(value, amount); }) != 0;
}

/// True if that was the last reference.
bool subtract(refcount_t* count, int amount, Call call) {
    const int before = update(count, call, [amount](long value) {
        return Change{value - amount, value <= 0 || value < amount ? underflows : nullptr};
    });
    return before > 0 && before == amount;
}

bool drop_unless_last(refcount_t* count, Call call) {
    return update(count, call, [](long value) {
               return Change{value == 1 ? 1 : value - 1, value <= 0 ? underflows : nullptr};
           }) != 1;
}

bool drop_and_lock(refcount_t* count, mutex* lock, Call call) {
    if (drop_unless_last(count, call)) {
        return false;
    }
    lock_sleeping(lock, {}, Sleep::uninterruptible, call);
    const bool last = subtract(count, 1, call);
    if (!last) {
        unlock_sleeping(lock, check::Mode::exclusive, call);
    }
    return last;
}

/// Masks interrupts too if there is somewhere to save the `flags`.
bool drop_and_lock(refcount_t* count, spinlock_t* lock, unsigned long* flags, Call call) {
    if (drop_unless_last(count, call)) {
        return false;
    }
    const Mask mask = flags != nullptr ? Mask::interrupts : Mask::none;
    const unsigned long saved = lock_spinning(lock, {}, mask, call);
    const bool last = subtract(count, 1, call);
    if (!last) {
        unlock_spinning(lock, check::Mode::exclusive, mask, saved, call);
    } else if (flags != nullptr) {
        *flags = saved;
    }
    return last;
}

int release_if(bool last, kref* object, void (*release)(kref*)) {
    if (last) {
        release(object);
    }
    return last ? 1 : 0;
}

}  // namespace

extern "C" {

void refcount_set(refcount_t* count, int value) {
    set(count, value, caller());
}

unsigned int refcount_read(const refcount_t* count) {
    return get(count, caller());
}

void refcount_add(int amount, refcount_t* count) {
    add(count, amount, caller());
}

void refcount_inc(refcount_t* count) {
    add(count, 1, caller());
}

bool refcount_add_not_zero(int amount, refcount_t* count) {
    return add_unless_zero(count, amount, caller());
}

bool refcount_inc_not_zero(refcount_t* count) {
    return add_unless_zero(count, 1, caller());
}

bool refcount_sub_and_test(int amount, refcount_t* count) {
    return subtract(count, amount, caller());
}

bool refcount_dec_and_test(refcount_t* count) {
    return subtract(count, 1, caller());
}

void refcount_dec(refcount_t* count) {
    update(count, caller(), [](long value) {
        if (value == 1) {
            return Change{0, "() drops the last reference, so nothing will release the object."};
        }
        return Change{value - 1, value <= 0 ? underflows : nullptr};
    });
}

bool refcount_dec_if_one(refcount_t* count) {
    return update(count, caller(), [](long value) { return Change{value == 1 ? 0 : value}; }) == 1;
}

bool refcount_dec_not_one(refcount_t* count) {
    return drop_unless_last(count, caller());
}

bool refcount_dec_and_mutex_lock(refcount_t* count, mutex* lock) {
    return drop_and_lock(count, lock, caller());
}

bool refcount_dec_and_lock(refcount_t* count, spinlock_t* lock) {
    return drop_and_lock(count, lock, nullptr, caller());
}

bool refcount_dec_and_lock_irqsave(refcount_t* count, spinlock_t* lock, unsigned long* flags) {
    return drop_and_lock(count, lock, flags, caller());
}

void kref_init(kref* object) {
    set(&object->refcount, 1, caller());
}

unsigned int kref_read(const kref* object) {
    return get(&object->refcount, caller());
}

void kref_get(kref* object) {
    add(&object->refcount, 1, caller());
}

int kref_get_unless_zero(kref* object) {
    return add_unless_zero(&object->refcount, 1, caller()) ? 1 : 0;
}

int kref_put(kref* object, void (*release)(kref*)) {
    return release_if(subtract(&object->refcount, 1, caller()), object, release);
}

int kref_put_mutex(kref* object, void (*release)(kref*), mutex* lock) {
    return release_if(drop_and_lock(&object->refcount, lock, caller()), object, release);
}

int kref_put_lock(kref* object, void (*release)(kref*), spinlock_t* lock) {
    return release_if(drop_and_lock(&object->refcount, lock, nullptr, caller()), object, release);
}

}  // extern "C"

VERBSIM_EXPORT(refcount_set);
VERBSIM_EXPORT(refcount_read);
VERBSIM_EXPORT(refcount_add);
VERBSIM_EXPORT(refcount_inc);
VERBSIM_EXPORT(refcount_add_not_zero);
VERBSIM_EXPORT(refcount_inc_not_zero);
VERBSIM_EXPORT(refcount_sub_and_test);
VERBSIM_EXPORT(refcount_dec_and_test);
VERBSIM_EXPORT(refcount_dec);
VERBSIM_EXPORT(refcount_dec_if_one);
VERBSIM_EXPORT(refcount_dec_not_one);
VERBSIM_EXPORT(refcount_dec_and_mutex_lock);
VERBSIM_EXPORT(refcount_dec_and_lock);
VERBSIM_EXPORT(refcount_dec_and_lock_irqsave);
VERBSIM_EXPORT(kref_init);
VERBSIM_EXPORT(kref_read);
VERBSIM_EXPORT(kref_get);
VERBSIM_EXPORT(kref_get_unless_zero);
VERBSIM_EXPORT(kref_put);
VERBSIM_EXPORT(kref_put_mutex);
VERBSIM_EXPORT(kref_put_lock);

/// For a tree, whose own code does the counting.
extern "C" void verbsim_report_refcount(const void* count, const char* sentence) {
    const Origin origin = engine::origin_of(caller("refcount_warn_saturate"));
    check::report({.kind = Kind::refcount,
                   .summary = sentence,
                   .origin = origin,
                   .evidence = {{"It happens here", origin}},
                   .object = count,
                   .object_bytes = sizeof(refcount_t)});
}
VERBSIM_EXPORT(verbsim_report_refcount);

}  // namespace verbsim::kernel
