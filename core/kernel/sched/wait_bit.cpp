// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Waits on a bit or a variable, which have no queue of their own. Linux hashes the address into a table of queues;
// here all share one, so that no schedule depends on an address.
#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/sched/thread.hpp"
#include "core/kernel/sched/wait_queue.hpp"

namespace verbsim::kernel {
namespace {

constexpr int whole_variable = -1;
constexpr int bits_per_word = 64;

struct SharedQueue {
    SharedQueue() {
        check::init_lock(queue.lock.dep_map, "bit_wait_table + i", &key, LD_WAIT_CONFIG);
        queue.head = {&queue.head, &queue.head};
    }

    wait_queue_head queue{};
    lock_class_key key{};
};

wait_queue_head& shared_queue() {
    return arena::part<SharedQueue>().queue;
}

/// One bit of a module's bitmap. Each operation is a switch point on its word.
class Bit {
public:
    Bit(void* bitmap, int number, Call call)
        : word_(static_cast<unsigned long*>(bitmap)[number / bits_per_word]),
          mask_(1UL << static_cast<unsigned>(number % bits_per_word)),
          call_(call) {}

    [[nodiscard]] bool test() const { return (access(engine::Action::read).load() & mask_) != 0; }
    [[nodiscard]] bool test_and_set() const { return (access(engine::Action::write).fetch_or(mask_) & mask_) != 0; }
    void clear() const { access(engine::Action::write).fetch_and(~mask_); }

private:
    [[nodiscard]] std::atomic_ref<unsigned long> access(engine::Action action) const {
        engine::switch_point(action, &word_, call_);
        const auto kind = action == engine::Action::read ? check::Access::read : check::Access::write;
        check::use(&word_, sizeof(word_), kind, call_);
        return std::atomic_ref(word_);
    }

    unsigned long& word_;
    unsigned long mask_;
    Call call_;
};

struct WakeKey : wait_bit_key {
    Call call;
};

int wake_if_key_matches(wait_queue_entry* entry, unsigned mode, int flags, void* argument) {
    const auto& key = *static_cast<const WakeKey*>(argument);
    const auto& awaited = *reinterpret_cast<const wait_bit_key*>(reinterpret_cast<char*>(entry) -
                                                                 offsetof(wait_bit_queue_entry, wq_entry));
    if (awaited.flags != key.flags || awaited.bit_nr != key.bit_nr ||
        (key.bit_nr != whole_variable && Bit(key.flags, key.bit_nr, key.call).test())) {
        return 0;
    }
    return autoremove_wake_function(entry, mode, flags, argument);
}

void wake(void* address, int bit, Call call) {
    WakeKey key{{address, bit}, call};
    if (has_waiters(shared_queue(), call)) {
        wake_queue(shared_queue(), TASK_NORMAL, 1, &key, call);
    }
}

enum class Then : std::uint8_t { leave_clear, set };

/// 0 once the bit is clear, -EINTR, or -EAGAIN if time ran out.
int await_clear(unsigned long* word, int number, unsigned state, long ticks, Then then, Call call) {
    check::might_sleep(call);
    const Bit bit(word, number, call);
    const auto succeeds = [&] { return then == Then::set ? !bit.test_and_set() : !bit.test(); };
    if (succeeds()) {
        return 0;
    }
    wait_bit_queue_entry waiter{.key = {word, number}};
    init_entry(waiter.wq_entry, then == Then::set ? WQ_FLAG_EXCLUSIVE : 0, wake_if_key_matches);
    int status = 0;
    bool done = false;
    while (!done && status == 0) {
        prepare(shared_queue(), waiter.wq_entry, state, call);
        if (bit.test()) {
            if (ticks <= 0) {
                status = -EAGAIN;
            } else {
                ticks = schedule_for(ticks, word, call);
                status = signal_ends(sleep_of(state)) ? -EINTR : 0;
            }
        }
        // Leaving the queue first keeps a waiter that gives up from swallowing the next one's wake-up.
        if (status != 0) {
            finish(shared_queue(), waiter.wq_entry, call);
        }
        done = succeeds();
    }
    finish(shared_queue(), waiter.wq_entry, call);
    return done && then == Then::set ? 0 : status;
}

}  // namespace

extern "C" int wait_on_bit(unsigned long* word, int bit, unsigned mode) {
    return await_clear(word, bit, mode, no_timeout, Then::leave_clear, caller());
}
VERBSIM_EXPORT(wait_on_bit);

extern "C" int wait_on_bit_timeout(unsigned long* word, int bit, unsigned mode, unsigned long timeout) {
    return await_clear(word, bit, mode, static_cast<long>(timeout), Then::leave_clear, caller());
}
VERBSIM_EXPORT(wait_on_bit_timeout);

extern "C" int wait_on_bit_lock(unsigned long* word, int bit, unsigned mode) {
    return await_clear(word, bit, mode, no_timeout, Then::set, caller());
}
VERBSIM_EXPORT(wait_on_bit_lock);

extern "C" void wake_up_bit(void* word, int bit) {
    wake(word, bit, caller());
}
VERBSIM_EXPORT(wake_up_bit);

extern "C" void clear_and_wake_up_bit(int bit, void* word) {
    const Call call = caller();
    Bit(word, bit, call).clear();
    wake(word, bit, call);
}
VERBSIM_EXPORT(clear_and_wake_up_bit);

extern "C" wait_queue_head* __var_waitqueue(void* /*variable*/) {
    return &shared_queue();
}
VERBSIM_EXPORT(__var_waitqueue);

extern "C" void init_wait_var_entry(wait_bit_queue_entry* entry, void* variable, int flags) {
    entry->key = {variable, whole_variable};
    init_entry(entry->wq_entry, static_cast<unsigned>(flags), wake_if_key_matches);
}
VERBSIM_EXPORT(init_wait_var_entry);

extern "C" void wake_up_var(void* variable) {
    wake(variable, whole_variable, caller());
}
VERBSIM_EXPORT(wake_up_var);

}  // namespace verbsim::kernel
