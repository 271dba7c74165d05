// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <list>

#include "core/abi/workqueue.h"
#include "core/kernel/deferred/handlers.hpp"

/// The machinery under the workqueue calls. All of it is guarded by `handlers().guard`, and its switch points are on
/// that part.
namespace verbsim::kernel::work {

struct Item;
using ItemList = std::list<Item*, arena::Allocator<Item*>>;

/// The items that share one `max_active` budget. A per-CPU queue has a lane for each CPU. The items of tasks whose CPU
/// nobody knows usually share the first.
struct Lane {
    int active = 0;
    ItemList inactive;
};

/// A task that runs items. It ends when it has no next one.
struct Worker {
    engine::Task* task = nullptr;
    Item* next = nullptr;
    Call call;
};

/// One queueing of a `work_struct`, from when it becomes pending until its function has returned.
struct Item {
    enum class State : std::uint8_t { awaits_timer, awaits_rcu, inactive, active, running };

    work_struct* work;
    work_func_t function;
    workqueue_struct* queue;
    /// As asked for. Once it is on its queue, the affinity of its worker.
    int cpu;
    Origin queued_at;
    State state = State::inactive;
    /// Rises with each item that enters any queue.
    std::uint64_t ticket = 0;
    engine::Party party = engine::Party::core;
    Lane* lane = nullptr;
    Worker* worker = nullptr;
    ItemList::iterator in_queue;
    ItemList::iterator in_lane;
};

class Pool {
public:
    /// Null if the work is not pending.
    [[nodiscard]] Item* pending(const work_struct* work) const;
    /// The latest run of the work that has yet to end, or null.
    [[nodiscard]] Item* running(const work_struct* work) const;
    /// The item whose function the current task is in, or null.
    [[nodiscard]] Item* current() const;

    /// Makes the work pending. The caller goes on with `enqueue`, or sets a state that awaits something.
    Item& claim(work_struct* work, workqueue_struct* queue, int cpu, Call call);
    /// Puts a pending item on its queue, or drops it if the queue will not have it.
    void enqueue(Item& item, Call call);
    /// Ends an item that is pending.
    void cancel(Item& item);
    /// After `max_active` has risen.
    void fill(workqueue_struct& queue);

    /// Each drops `guard` while it waits.
    void wait_for_item(Guard& guard, const Item& item, Call call);
    void wait_for_queue(Guard& guard, const workqueue_struct& queue, Call call);

    [[nodiscard]] std::uint64_t next_ticket() const { return next_ticket_; }

private:
    void activate(Item& item, Worker* idle);
    void fill(const workqueue_struct& queue, Lane& lane, Worker* idle);
    void clear_pending(const Item& item);
    void retire(Item& item, Worker* idle);
    bool run_next(Worker& worker);
    static void work(void* worker);

    arena::HashMap<const work_struct*, Item*> pending_;
    /// The items that are on a queue or running, by ticket.
    arena::HashMap<std::uint64_t, const Item*> live_;
    arena::Vector<Item*> running_;
    std::uint64_t next_ticket_ = 1;
    Watchers watchers_;
};

inline Pool& pool() {
    return arena::part<Pool>();
}

inline void step(engine::Action action, Call call) {
    engine::switch_point(action, &handlers(), call);
}

/// Tells the validator that the caller waits for whoever holds `map` as a worker of `queue`.
void touch(lockdep_map& map, const workqueue_struct& queue, Call call);
/// Reports a task that memory reclaim may depend on, if it is about to wait for a queue that has no rescuer.
void check_flush_dependency(const workqueue_struct& target, Call call);

}  // namespace verbsim::kernel::work

struct workqueue_struct {
    static constexpr std::string_view class_prefix = "(wq_completion)";
    static constexpr std::size_t name_bytes = 32;

    workqueue_struct(std::string_view name, unsigned queue_flags, int limit);

    [[nodiscard]] const char* name() const { return class_name.data() + class_prefix.size(); }

    unsigned flags;
    int max_active;
    int drainers = 0;
    /// Queued or running, oldest first.
    verbsim::kernel::work::ItemList items;
    verbsim::arena::Map<int, verbsim::kernel::work::Lane> lanes;

    std::array<char, class_prefix.size() + name_bytes> class_name{};
    lock_class_key key{};
    lockdep_map map{.key = &key, .name = class_name.data()};
};
