// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/waits.hpp"

#include <array>

#include "sim/reader/characters.hpp"

namespace verbsim::sim::reader {
namespace {

struct WaitCalls {
    /// Beginnings of functions' names, as `bare` gives them. One that ends in a dollar is a whole name.
    std::string_view names;
    Wait wait;
};

constexpr auto wait_calls = std::to_array<WaitCalls>({
    {"rtnl_lock rtnl_net_lock rtnl_nets_lock rtnl_net_dev_lock", {WaitKind::mutex, Mode::write, "rtnl_mutex"}},
    {"mutex_lock ww_mutex_lock rt_mutex_ mutex_optimistic_spin mutex_spin_on_owner osq_lock device_lock$ "
     "device_driver_lock netdev_lock$ netdev_lock_ops$ genl_lock$",
     {WaitKind::mutex, Mode::write}},
    {"down_read rwsem_down_read call_rwsem_down_read percpu_down_read rwbase_read_lock mmap_read_lock "
     "inode_lock_shared cpus_read_lock ldsem_down_read tty_ldisc_ref_wait",
     {WaitKind::rwsem, Mode::read}},
    {"down_write rwsem_down_write call_rwsem_down_write percpu_down_write rwbase_write_lock mmap_write_lock "
     "inode_lock$ inode_lock_nested cpus_write_lock ldsem_down_write",
     {WaitKind::rwsem, Mode::write}},
    {"rwsem_ percpu_rwsem_wait", {WaitKind::rwsem}},
    {"spin_lock do_raw_spin_lock queued_spin_lock native_queued_spin_lock pv_queued_spin_lock rt_spin_lock rtlock_ "
     "write_lock$ write_lock_bh write_lock_irq queued_write_lock",
     {WaitKind::spinlock, Mode::write}},
    {"read_lock$ read_lock_bh read_lock_irq queued_read_lock", {WaitKind::spinlock, Mode::read}},
    {"console_lock$", {WaitKind::semaphore, Mode::unknown, "console_lock"}},
    {"down$ down_common down_interruptible down_killable down_timeout", {WaitKind::semaphore}},
    {"lock_sock", {WaitKind::socket}},
    {"wait_for_completion_io wait_for_common_io io_schedule blk_io_schedule blk_wait_io submit_bio_wait",
     {WaitKind::io}},
    {"wait_for_completion wait_for_common do_wait_for_common", {WaitKind::completion}},
    {"flush_workqueue drain_workqueue destroy_workqueue flush_scheduled_work flush_cpu_workqueue",
     {WaitKind::workqueue}},
    {"flush_work$ flush_delayed_work flush_rcu_work cancel_work cancel_delayed_work_sync disable_work_sync "
     "disable_delayed_work_sync wait_on_work",
     {WaitKind::work}},
    {"del_timer_sync timer_delete_sync timer_shutdown_sync", {WaitKind::timer}},
    {"synchronize_srcu srcu_barrier", {WaitKind::srcu}},
    {"synchronize_rcu synchronize_sched synchronize_net wait_rcu_gp rcu_barrier exp_funnel_lock rcu_exp_ "
     "rcu_sync_enter",
     {WaitKind::rcu}},
    {"lock_page folio_lock folio_wait wait_on_page lock_buffer wait_on_buffer sleep_on_page sleep_on_buffer sync_page$ "
     "sync_buffer$",
     {WaitKind::page}},
    {"kthread_stop kthread_park$", {WaitKind::thread}},
    {"msleep ssleep usleep_range", {WaitKind::sleep}},
    {"switch_to sched_text_start context_switch schedule$ schedule_timeout schedule_preempt schedule_hrtimeout "
     "schedule_rtlock schedule_loop preempt_schedule cond_resched finish_task_switch "
     "wait_woken wait_on_bit out_of_line_wait_on bit_wait prepare_to_wait wait_var_event rcuwait_wait "
     "rpc_wait_bit nfs_wait_bit cv_wait cv_timedwait",
     {}},
});

bool is_among(std::string_view function, std::string_view names) {
    return any_word(names, [function](std::string_view name) {
        return name.ends_with('$') ? function == name.substr(0, name.size() - 1) : function.starts_with(name);
    });
}

}  // namespace

std::optional<Wait> wait_named(std::string_view function) {
    const auto* found =
        std::find_if(wait_calls.begin(), wait_calls.end(),
                     [name = bare(function)](const WaitCalls& calls) { return is_among(name, calls.names); });
    return found == wait_calls.end() ? std::nullopt : std::optional(found->wait);
}

Blockage blockage_of(const Stack& stack) {
    Blockage blockage;
    for (; blockage.position < stack.size(); ++blockage.position) {
        const std::optional<Wait> wait = wait_named(stack[blockage.position]);
        if (!wait) {
            break;
        }
        // A flush waits for a completion, so the outermost call says most.
        if (wait->kind != WaitKind::unknown) {
            blockage.wait = *wait;
        }
    }
    return blockage;
}

std::string_view description_of(WaitKind kind) {
    constexpr auto descriptions = std::to_array<std::string_view>(
        {"an event", "a mutex", "an rwsem", "a spinlock", "a semaphore", "a socket's lock", "a completion",
         "a work item", "a workqueue", "a timer", "an SRCU grace period", "an RCU grace period",
         "the completion of I/O", "a page", "a thread to stop", "a sleep to end"});
    return descriptions.at(static_cast<std::size_t>(kind));
}

bool is_idle_in(std::string_view function) {
    return is_among(
        bare(function),
        "do_select do_poll do_sys_poll poll_schedule_timeout ep_poll do_epoll_wait futex_ do_wait$ worker_thread "
        "rescuer_thread smpboot_thread_fn kthreadd kthread$ kthread_worker_fn "
        "irq_thread irq_wait_for_interrupt rcu_gp_ rcu_tasks_ kswapd$ kswapd_try_to_sleep kcompactd khugepaged "
        "oom_reaper watchdog$ pipe_read pipe_wait anon_pipe_read n_tty_read do_nanosleep hrtimer_nanosleep "
        "sigsuspend do_sigtimedwait do_signal_stop unix_stream_read unix_stream_data_wait skb_wait_for inet_csk_accept "
        "do_idle");
}

}  // namespace verbsim::sim::reader
