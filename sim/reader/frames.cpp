// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/frames.hpp"

#include <array>

#include "sim/reader/characters.hpp"

namespace verbsim::sim::reader {
namespace {

struct LockCalls {
    /// Beginnings of functions' names, without leading underscores and "raw_".
    std::string_view names;
    Type type;
    Mode mode = Mode::unknown;
};

constexpr auto lock_calls = std::to_array<LockCalls>({
    {"mutex_lock mutex_trylock mutex_unlock ww_mutex_lock rt_mutex_lock mutex_rt_lock", Type::mutex, Mode::write},
    {"down_read up_read percpu_down_read percpu_up_read rt_down_read", Type::rwsem, Mode::read},
    {"down_write up_write percpu_down_write percpu_up_write rt_down_write", Type::rwsem, Mode::write},
    {"spin_lock spin_trylock spin_unlock rt_spin_lock rt_spin_unlock", Type::spinlock, Mode::write},
    {"read_lock read_trylock read_unlock rt_read_lock", Type::rwlock, Mode::read},
    {"write_lock write_trylock write_unlock rt_write_lock", Type::rwlock, Mode::write},
    {"rcu_read_lock rcu_read_unlock rcu_lock_", Type::rcu, Mode::read},
    {"srcu_read_lock srcu_read_unlock srcu_lock_acquire srcu_lock_release", Type::srcu, Mode::read},
    {"synchronize_srcu srcu_lock_sync", Type::srcu, Mode::write},
    {"flush_workqueue drain_workqueue destroy_workqueue touch_wq_lockdep_map flush_scheduled_work "
     "cleanup_workqueue_thread",
     Type::workqueue},
    {"flush_work start_flush_work flush_delayed_work cancel_work cancel_delayed_work wait_on_work wait_on_cpu_work "
     "touch_work_lockdep_map disable_work_sync disable_delayed_work_sync",
     Type::work},
    {"del_timer_sync timer_delete_sync timer_shutdown_sync", Type::timer},
});

/// Where the checks begin. What is printed above these is how the kernel got to printing.
constexpr std::string_view checks =
    "lock_acquire lock_sync lock_release might_sleep might_resched lockdep_rcu debug_check_no_locks schedule_bug "
    "trace_hardirqs_on lockdep_hardirqs_on lockdep_softirqs_on trace_softirqs_on";
constexpr std::string_view printing =
    "dump_ show_stack show_trace unwind_ walk_stackframe save_stack save_trace stack_trace print_ check_prev "
    "check_noncirc check_deadlock check_usage check_irq_usage check_wait_context validate_chain valid_state mark_lock "
    "mark_usage mark_held_locks add_lock_to_list warn";
constexpr std::string_view allocating =
    "kmalloc kzalloc kcalloc kvmalloc kvzalloc krealloc kmem_cache_alloc slab_alloc slab_pre_alloc do_kmalloc "
    "alloc_pages alloc_frozen_pages prepare_alloc_pages get_free_pages vmalloc might_alloc fs_reclaim_acquire "
    "lockdep_trace_alloc";
/// Between the checks and the code that the report is about.
constexpr std::string_view helpers =
    "lockdep_ might_ kfree kmem_cache_free slab_free local_bh_enable local_bh_disable schedule_timeout "
    "schedule_preempt schedule_debug rwsem_down_ call_rwsem_down_ rtnl_lock lock_sock console_lock ldsem_down_ "
    "wait_for_com do_wait_for_com msleep usleep_range synchronize_rcu do_exit kthread_exit kthread_complete_and_exit";
constexpr std::string_view work_runners = "process_one_work process_scheduled_works run_workqueue worker_thread";

Stack::const_iterator find_frame(const Stack& stack, std::string_view names) {
    return std::find_if(stack.begin(), stack.end(),
                        [names](const std::string& function) { return starts_with_any(bare(function), names); });
}

bool is_deferred_work(Type type) {
    return type == Type::work || type == Type::workqueue;
}

}  // namespace

std::string_view bare(std::string_view function) {
    function.remove_prefix(skip(function, 0, [](char c) { return c == '_'; }));
    function.remove_prefix(function.starts_with("raw_") ? 4 : 0);
    return function;
}

Operation operation_named(std::string_view function) {
    const std::string_view name = bare(function);
    for (const LockCalls& calls : lock_calls) {
        if (starts_with_any(name, calls.names)) {
            return {.type = calls.type,
                    .mode = calls.mode,
                    .masking = contains(name, "_irq")  ? Masking::interrupts
                               : contains(name, "_bh") ? Masking::bottom_halves
                                                       : Masking::none,
                    .cancels = starts_with_any(name, "cancel_ disable_"),
                    .function = std::string(name)};
        }
    }
    return {};
}

Operation operation_of(const Stack& stack) {
    Operation operation;
    const auto check = find_frame(stack, checks);
    for (auto frame = check == stack.end() ? stack.begin() : check; frame != stack.end(); ++frame) {
        const std::string_view name = bare(*frame);
        Operation next = operation_named(name);
        if (next.type != Type::unknown && (operation.type == Type::unknown || next.type == operation.type ||
                                           (is_deferred_work(next.type) && is_deferred_work(operation.type)))) {
            next.type = operation.type == Type::unknown ? next.type : operation.type;
            next.masking = std::max(next.masking, operation.masking);
            operation = std::move(next);
        } else if (starts_with_any(name, work_runners)) {
            operation.starts_work = operation.type == Type::unknown && operation.function.empty();
            break;
        } else if (starts_with_any(name, allocating)) {
            operation.allocates = true;
            operation.function = name;
        } else if (starts_with_any(name, helpers) || name == "schedule") {
            if (operation.type == Type::unknown && !starts_with_any(name, checks)) {
                operation.function = name;
            }
        } else if (!starts_with_any(name, checks) && !(operation.function.empty() && starts_with_any(name, printing))) {
            operation.caller = *frame;
            break;
        }
    }
    return operation;
}

std::string callback_of(const Stack& stack) {
    const auto runner = std::min(find_frame(stack, work_runners), find_frame(stack, "call_timer_fn run_timer_softirq"));
    return runner == stack.end() || runner == stack.begin() || starts_with_any(bare(runner[-1]), checks) ? ""
                                                                                                         : runner[-1];
}

Interrupt interrupt_of(const Stack& stack) {
    const auto hard = find_frame(stack,
                                 "handle_irq_event handle_IRQ_event hrtimer_interrupt irq_work_single "
                                 "irq_work_run flush_smp_call_function generic_handle_ handle_percpu_");
    const auto soft = find_frame(stack, "do_softirq handle_softirqs tasklet_action call_timer_fn net_rx_action");
    return hard == soft ? Interrupt::none : hard < soft ? Interrupt::hardirq : Interrupt::softirq;
}

std::string start_up_frame(const Stack& stack) {
    // An idle CPU's stack also begins in start_kernel().
    if (interrupt_of(stack) != Interrupt::none) {
        return "";
    }
    const auto frame = find_frame(stack, "do_one_initcall start_kernel really_probe local_pci_probe kernel_init");
    return frame == stack.end() ? "" : *frame;
}

}  // namespace verbsim::sim::reader
