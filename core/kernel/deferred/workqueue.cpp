// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// The calls that act on a whole workqueue.
#include "core/kernel/deferred/workqueue.hpp"

#include <algorithm>
#include <climits>
#include <cstdarg>

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/deferred/work_pool.hpp"
#include "core/kernel/lib/format.hpp"
#include "core/kernel/slab.hpp"

workqueue_struct::workqueue_struct(std::string_view name, unsigned queue_flags, int limit)
    : flags(queue_flags),
      max_active((flags & WQ_BH) != 0 ? INT_MAX
                                      : std::clamp<int>(limit != 0 ? limit : WQ_DFL_ACTIVE, 1, WQ_MAX_ACTIVE)) {
    class_prefix.copy(class_name.data(), class_prefix.size());
    name.copy(&class_name[class_prefix.size()], name_bytes - 1);
}

namespace verbsim::kernel {
namespace {

using engine::Action;
using work::pool;

struct SystemQueueDescription {
    const char* name;
    unsigned flags;
    int max_active;
};

/// In the order of SystemQueue.
constexpr std::array<SystemQueueDescription, 9> system_queue_descriptions{{
    {"events", 0, 0},
    {"events_highpri", WQ_HIGHPRI, 0},
    {"events_long", 0, 0},
    {"events_unbound", WQ_UNBOUND, WQ_MAX_ACTIVE},
    {"events_freezable", WQ_FREEZABLE, 0},
    {"events_power_efficient", WQ_POWER_EFFICIENT, 0},
    {"events_freezable_pwr_efficient", WQ_FREEZABLE | WQ_POWER_EFFICIENT, 0},
    {"events_bh", WQ_BH, 0},
    {"events_bh_highpri", WQ_BH | WQ_HIGHPRI, 0},
}};

struct SystemQueues {
    unsigned guard = 0;
    std::array<workqueue_struct*, system_queue_descriptions.size()> queues{};
};

/// Follows a switch point. False if the queue has been destroyed, before or meanwhile.
bool flush(workqueue_struct* queue, Guard& guard, Call call) {
    if (!check::use(queue, call)) {
        return false;
    }
    work::touch(queue->map, *queue, call);
    check::might_sleep(call);
    if (queue->items.empty()) {
        return true;
    }
    work::check_flush_dependency(*queue, call);
    pool().wait_for_queue(guard, *queue, call);
    return check::use(queue, call);
}

bool drain(workqueue_struct* queue, bool for_good, Call call) {
    work::step(Action::write, call);
    Guard guard(handlers().guard);
    if (!check::use(queue, call)) {
        return false;
    }
    ++queue->drainers;
    do {
        if (!flush(queue, guard, call)) {
            return false;
        }
    } while (!queue->items.empty());
    if (for_good) {
        // What is left owns no memory, and stays readable for a task that is still flushing.
        queue->lanes.clear();
    } else {
        --queue->drainers;
    }
    return true;
}

}  // namespace

workqueue_struct* make_permanent_queue(const char* name, unsigned flags, int max_active) {
    return arena::create<workqueue_struct>(name, flags, max_active);
}

workqueue_struct* const& system_queue(SystemQueue which) {
    auto& part = arena::part<SystemQueues>();
    const auto index = static_cast<std::size_t>(which);
    const Guard guard(part.guard);
    if (part.queues[index] == nullptr) {
        const auto& [name, flags, max_active] = system_queue_descriptions[index];
        part.queues[index] = arena::create<workqueue_struct>(name, flags, max_active);
    }
    return part.queues[index];
}

extern "C" {

workqueue_struct* alloc_workqueue(const char* format, unsigned flags, int max_active, ...) {
    const Call call = caller();
    if ((flags & WQ_BH) != 0 && ((flags & ~unsigned{WQ_BH | WQ_HIGHPRI}) != 0 || max_active != 0)) {
        check::report(Kind::warning, "A WQ_BH queue takes no max_active, and no other flag than WQ_HIGHPRI.", call);
        return nullptr;
    }
    std::array<char, workqueue_struct::name_bytes> name{};
    va_list arguments;
    va_start(arguments, max_active);
    kernel::format(name, format, arguments, call);
    va_end(arguments);

    void* memory = module_call_fails(GFP_KERNEL, call) ? nullptr : allocate(sizeof(workqueue_struct), GFP_KERNEL, call);
    return memory != nullptr ? new (memory) workqueue_struct(name.data(), flags, max_active) : nullptr;
}

void destroy_workqueue(workqueue_struct* queue) {
    const Call call = caller();
    if (drain(queue, true, call)) {
        check::forget_keys(&queue->key, sizeof(queue->key));
        release(queue, call);
    }
}

void flush_workqueue(workqueue_struct* queue) {
    const Call call = caller();
    work::step(Action::write, call);
    Guard guard(handlers().guard);
    flush(queue, guard, call);
}

void drain_workqueue(workqueue_struct* queue) {
    drain(queue, false, caller());
}

void workqueue_set_max_active(workqueue_struct* queue, int max_active) {
    const Call call = caller();
    check::might_sleep(call);
    work::step(Action::write, call);
    const Guard guard(handlers().guard);
    if (!check::use(queue, call)) {
        return;
    }
    if ((queue->flags & (WQ_BH | __WQ_ORDERED)) != 0) {
        check::report(Kind::warning, "The max_active of an ordered or WQ_BH queue cannot change.", call);
        return;
    }
    queue->max_active = std::clamp<int>(max_active, 1, WQ_MAX_ACTIVE);
    pool().fill(*queue);
}

}  // extern "C"

VERBSIM_EXPORT(alloc_workqueue);
VERBSIM_EXPORT(destroy_workqueue);
VERBSIM_EXPORT(flush_workqueue);
VERBSIM_EXPORT(drain_workqueue);
VERBSIM_EXPORT(workqueue_set_max_active);
VERBSIM_EXPORT_VARIABLE(system_wq, system_queue(SystemQueue::normal));
VERBSIM_EXPORT_VARIABLE(system_percpu_wq, system_queue(SystemQueue::normal));
VERBSIM_EXPORT_VARIABLE(system_highpri_wq, system_queue(SystemQueue::highpri));
VERBSIM_EXPORT_VARIABLE(system_long_wq, system_queue(SystemQueue::long_running));
VERBSIM_EXPORT_VARIABLE(system_unbound_wq, system_queue(SystemQueue::unbound));
VERBSIM_EXPORT_VARIABLE(system_dfl_wq, system_queue(SystemQueue::unbound));
VERBSIM_EXPORT_VARIABLE(system_freezable_wq, system_queue(SystemQueue::freezable));
VERBSIM_EXPORT_VARIABLE(system_power_efficient_wq, system_queue(SystemQueue::power_efficient));
VERBSIM_EXPORT_VARIABLE(system_freezable_power_efficient_wq, system_queue(SystemQueue::freezable_power_efficient));
VERBSIM_EXPORT_VARIABLE(system_bh_wq, system_queue(SystemQueue::bh));
VERBSIM_EXPORT_VARIABLE(system_bh_highpri_wq, system_queue(SystemQueue::bh_highpri));

}  // namespace verbsim::kernel
