// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/deferred/work_pool.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/deferred/callback.hpp"
#include "core/kernel/preempt.hpp"
#include "core/kernel/task.hpp"

namespace verbsim::kernel::work {
namespace {

using State = Item::State;

engine::Task& spawn_worker(const Item& item, void (*body)(void*), Worker& worker) {
    const workqueue_struct& queue = *item.queue;
    constexpr std::string_view prefix = "kworker/";
    std::array<char, prefix.size() + workqueue_struct::name_bytes> name{};
    const std::size_t length = prefix.copy(name.data(), prefix.size()) +
                               std::string_view(queue.name()).copy(&name[prefix.size()], workqueue_struct::name_bytes);
    const bool bottom_half = (queue.flags & WQ_BH) != 0;
    return engine::get().spawn({{name.data(), length},
                                body,
                                &worker,
                                bottom_half ? engine::Context::softirq : engine::Context::process,
                                bottom_half && item.cpu < 0 ? engine::this_cpu : item.cpu,
                                item.party});
}

/// Settles on which CPU the item runs, and gives that CPU's lane.
Lane& choose_lane(Item& item) {
    workqueue_struct& queue = *item.queue;
    if ((queue.flags & WQ_UNBOUND) != 0) {
        item.cpu = engine::any_cpu;
        return queue.lanes[WORK_CPU_UNBOUND];
    }
    if (!is_cpu(item.cpu)) {
        item.cpu = engine::get().fixed_cpu();
    }
    if (item.cpu >= 0) {
        return queue.lanes[item.cpu];
    }
    // The caller could be on any CPU, which matters only if the item would have to wait on the usual one.
    int free_cpu = 0;
    while (is_cpu(free_cpu) && queue.lanes[free_cpu].active >= queue.max_active) {
        ++free_cpu;
    }
    const bool moves =
        free_cpu != 0 && is_cpu(free_cpu) && engine::get().deviate(engine::Deviation::Kind::migration, 2) != 0;
    item.cpu = moves ? free_cpu : engine::some_cpu;
    return queue.lanes[moves ? free_cpu : 0];
}

/// With a larger budget, any one of several workers could make room, so none of them is a blocker.
void list_blockers(const Item& item, Blockers& tasks) {
    if (item.worker != nullptr) {
        tasks.push_back(item.worker->task);
    } else if (item.queue->max_active == 1) {
        for (const Item* other : item.queue->items) {
            if (other->lane == item.lane && other->worker != nullptr) {
                tasks.push_back(other->worker->task);
                return;
            }
        }
    }
}

}  // namespace

Item* Pool::pending(const work_struct* work) const {
    const auto found = pending_.find(work);
    return found != pending_.end() ? found->second : nullptr;
}

Item* Pool::running(const work_struct* work) const {
    const auto found = std::find_if(running_.rbegin(), running_.rend(), [&](const Item* item) {
        return item->work == work && item->ticket >= work->first_ticket;
    });
    return found != running_.rend() ? *found : nullptr;
}

Item* Pool::current() const {
    const auto found = std::find_if(running_.begin(), running_.end(),
                                    [](const Item* item) { return item->worker->task == &engine::current(); });
    return found != running_.end() ? *found : nullptr;
}

Item& Pool::claim(work_struct* work, workqueue_struct* queue, int cpu, Call call) {
    // Only a tree's own races need to be told apart by who queued the work.
    const Origin origin = machine().owner_of(call.site) == Owner::core ? engine::origin_with_stack(call) : Origin{call};
    auto* item = arena::create<Item>(work, work->func, queue, cpu, origin);
    pending_.emplace(work, item);
    check::activate(work, "a pending work item", reinterpret_cast<const void*>(work->func), call);
    return *item;
}

void Pool::enqueue(Item& item, Call call) {
    workqueue_struct& queue = *item.queue;
    bool accepted = !check::is_gone(item.work) && check::use(&queue, call);
    if (accepted && queue.drainers != 0 && (current() == nullptr || current()->queue != &queue)) {
        check::report(Kind::warning,
                      fmt::format("Work is queued on {} while that queue is being drained or destroyed, and is lost: "
                                  "only the queue's own work items may add to it then.",
                                  queue.name()),
                      call);
        accepted = false;
    }
    if (!accepted) {
        clear_pending(item);
        arena::destroy(&item);
        return;
    }
    item.work->in_bottom_half = (queue.flags & WQ_BH) != 0;
    item.state = State::inactive;
    item.ticket = next_ticket_++;
    item.lane = &choose_lane(item);
    item.party = engine::party_of_work(reinterpret_cast<const void*>(item.function));
    item.in_queue = queue.items.insert(queue.items.end(), &item);
    live_.emplace(item.ticket, &item);
    if (item.lane->active < queue.max_active) {
        activate(item, nullptr);
    } else {
        item.in_lane = item.lane->inactive.insert(item.lane->inactive.end(), &item);
    }
}

void Pool::cancel(Item& item) {
    clear_pending(item);
    switch (item.state) {
        case State::awaits_timer:
            handlers().cancel(&reinterpret_cast<delayed_work*>(item.work)->timer);
            [[fallthrough]];
        case State::awaits_rcu:
            arena::destroy(&item);
            return;
        case State::inactive:
            item.lane->inactive.erase(item.in_lane);
            break;
        default:
            item.worker->next = nullptr;
    }
    retire(item, nullptr);
}

void Pool::fill(workqueue_struct& queue) {
    for (auto& [cpu, lane] : queue.lanes) {
        fill(queue, lane, nullptr);
    }
}

void Pool::wait_for_item(Guard& guard, const Item& item, Call call) {
    const std::uint64_t ticket = item.ticket;
    // The work may free itself.
    const lockdep_map map = item.work->lockdep_map;
    watchers_.wait(
        guard,
        {.call = call,
         .object = &handlers(),
         .what = "a work item to finish",
         .lock = &map,
         .spins = item.work->in_bottom_half && engine::current().atomic()},
        [&] { return live_.count(ticket) == 0; },
        [&](Blockers& tasks) {
            if (live_.count(ticket) != 0) {
                list_blockers(item, tasks);
            }
        });
}

void Pool::wait_for_queue(Guard& guard, const workqueue_struct& queue, Call call) {
    const std::uint64_t first_later = next_ticket_;
    watchers_.wait(
        guard, {.call = call, .object = &handlers(), .what = "a workqueue's items to finish", .lock = &queue.map},
        [&] { return queue.items.empty() || queue.items.front()->ticket >= first_later; },
        [&](Blockers& tasks) {
            for (const Item* item : queue.items) {
                if (item->ticket < first_later && item->worker != nullptr) {
                    tasks.push_back(item->worker->task);
                }
            }
        });
}

void Pool::activate(Item& item, Worker* idle) {
    ++item.lane->active;
    item.state = State::active;
    // On one queue a work item never runs twice at once: the worker that runs it now will run it again.
    const auto twin = std::find_if(running_.begin(), running_.end(), [&](const Item* other) {
        return other->work == item.work && other->function == item.function && other->queue == item.queue;
    });
    if (twin != running_.end()) {
        item.worker = (*twin)->worker;
        item.cpu = (*twin)->cpu;
    } else if (idle != nullptr && idle->next == nullptr) {
        item.worker = idle;
    } else {
        item.worker = arena::create<Worker>();
        item.worker->task = &spawn_worker(item, work, *item.worker);
    }
    if (engine::is_deterministic()) {
        item.worker->task->queued_at = item.queued_at;
    }
    item.worker->next = &item;
    item.worker->call = call_into("process_one_work", item.function);
}

void Pool::fill(const workqueue_struct& queue, Lane& lane, Worker* idle) {
    while (lane.active < queue.max_active && !lane.inactive.empty()) {
        Item& item = *lane.inactive.front();
        lane.inactive.pop_front();
        activate(item, idle);
    }
}

void Pool::clear_pending(const Item& item) {
    pending_.erase(item.work);
    check::deactivate(item.work);
}

void Pool::retire(Item& item, Worker* idle) {
    item.queue->items.erase(item.in_queue);
    live_.erase(item.ticket);
    if (item.state != State::inactive) {
        --item.lane->active;
        fill(*item.queue, *item.lane, idle);
    }
    arena::destroy(&item);
    watchers_.wake_satisfied();
}

bool Pool::run_next(Worker& worker) {
    Guard guard(handlers().guard);
    Call call = worker.call;
    const auto pause = [&] {
        guard.unlock();
        step(engine::Action::write, call);
        guard.lock();
    };
    engine::Task& self = engine::current();
    if (worker.next != nullptr && self.context == engine::Context::process) {
        self.party = worker.next->party;
        self.rested_step = engine::get().steps();
        // A worker that has been seen on a CPU goes on with the items of the same lane.
        if (worker.next->cpu != engine::some_cpu || self.affinity == engine::any_cpu) {
            engine::get().bind(self, worker.next->cpu);
        }
    }
    pause();
    if (worker.next == nullptr) {
        return false;
    }
    Item& item = *std::exchange(worker.next, nullptr);
    clear_pending(item);
    if (!check::is_gone(item.work) && !check::is_gone(reinterpret_cast<const void*>(item.function))) {
        item.state = State::running;
        item.function = item.work->func;
        running_.push_back(&item);
        call = call_into("process_one_work", item.function);
        // The function may free its work.
        lockdep_map map = item.work->lockdep_map;
        guard.unlock();

        check::acquire(item.queue->map, {}, call);
        check::acquire(map, {}, call);
        const CallbackFrame frame;
        self.function = reinterpret_cast<const void*>(item.function);
        item.function(item.work);
        self.function = nullptr;
        frame.check_return("returns from a work function", call);
        check::release(map, call);
        check::release(item.queue->map, call);

        guard.lock();
        pause();
        std::erase(running_, &item);
    }
    retire(item, &worker);
    return worker.next != nullptr;
}

void Pool::work(void* worker) {
    if (engine::current().context == engine::Context::process) {
        current_task_struct().flags |= PF_KTHREAD | PF_WQ_WORKER;
    }
    while (pool().run_next(*static_cast<Worker*>(worker))) {
    }
    arena::destroy(static_cast<Worker*>(worker));
}

void touch(lockdep_map& map, const workqueue_struct& queue, Call call) {
    const bool bottom_half = (queue.flags & WQ_BH) != 0;
    if (bottom_half) {
        disable_bottom_halves(call);
    }
    check::acquire(map, {}, call);
    check::release(map, call);
    if (bottom_half) {
        enable_bottom_halves(call);
    }
}

void check_flush_dependency(const workqueue_struct& target, Call call) {
    if ((target.flags & WQ_MEM_RECLAIM) != 0) {
        return;
    }
    const Item* own = pool().current();
    std::string flusher;
    if ((current_task_flags() & PF_MEMALLOC) != 0) {
        flusher = "A task that is reclaiming memory (PF_MEMALLOC)";
    } else if (own != nullptr && (own->queue->flags & (WQ_MEM_RECLAIM | __WQ_LEGACY)) == WQ_MEM_RECLAIM) {
        flusher = fmt::format("Work on the WQ_MEM_RECLAIM queue {}", own->queue->name());
    } else {
        return;
    }
    check::report(Kind::warning,
                  fmt::format("{} is flushing {}, which is not WQ_MEM_RECLAIM. When memory is short that queue may "
                              "get no worker, and reclaim then waits for ever.",
                              flusher, target.name()),
                  call);
}

}  // namespace verbsim::kernel::work
