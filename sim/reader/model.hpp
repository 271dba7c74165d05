// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "sim/reader/claim.hpp"

/// The smallest program that does what a claim says.
namespace verbsim::sim::reader {

/// One object. The first ones stand for the claim's links, in their order.
struct Lock {
    std::string name;
    Type type = Type::mutex;
    /// What the report names is no lock, or none that can block there; a real lock stands in for the wait.
    bool stand_in = false;
    /// The lock whose class key it has: itself, unless the class has several objects or subclasses.
    std::size_t key = 0;
    /// The "/1" that `name` has lost.
    unsigned subclass = 0;
    /// For a work item: its workqueue, if that is in the claim.
    std::optional<std::size_t> queue = {};
    /// A second object of the class, which the module's `distinct` parameter puts in the place of the one waited for.
    std::optional<std::size_t> twin = {};
    /// Both its holder and its waiter read, so the wait takes a writer between them.
    bool needs_writer = false;
    /// A spinlock_t that is ranked as on PREEMPT_RT.
    bool ranks_as_sleeping = false;
    bool on_heap = false;
};

/// Taking a lock or, for work, a timer or an SRCU writer, waiting for it.
struct Step {
    std::size_t lock = 0;
    Mode mode = Mode::write;
    Masking masking = Masking::none;
    bool cancels = false;
};

enum class Context : std::uint8_t { thread, work, timer, hardirq, softirq };

/// What a path does while it holds its locks. Those from `take` on apply to its `target`.
enum class Act : std::uint8_t {
    nothing,
    keep_locks,
    sleep,
    allocate,
    synchronize_rcu,
    dereference,
    dereference_protected,
    take,
    release,
    free,
    assert_held,
};

enum class Pause : std::uint8_t { none, before, between };

struct Path {
    /// A sentence for the reader of the module.
    std::string story;
    Context context = Context::thread;
    /// The work item, workqueue or timer that runs it.
    std::optional<std::size_t> carrier = {};
    /// The function that holds the locks, and the one that acts. Either may be empty.
    std::string outer = {};
    std::string inner = {};
    std::vector<Step> holds = {};
    /// With no lock to make it atomic: preemption is off or, if `interrupts_off`, interrupts.
    bool atomic = false;
    bool interrupts_off = false;
    Act act = Act::nothing;
    Step target = {};
    Pause pause = Pause::none;
    /// The handler that it raises before it takes its lock.
    std::optional<std::size_t> raises = {};
    /// The module's `distinct` parameter leaves it out.
    bool unless_distinct = false;
};

struct Model {
    std::vector<Lock> locks;
    std::vector<Path> paths;

    [[nodiscard]] bool has_distinct() const;
};

/// Until Linux 4.14 a cycle through reclaim was reported as an interrupt kind. This gives it as that cycle, and any
/// other claim as it is. The stages after it take its result.
Claim with_reclaim_as_lock(Claim claim);

Model model_of(const Claim& claim);

/// The function that holds a link while the next is taken, if the report shows it.
std::string holder_of(const Claim& claim, std::size_t link);

/// Whether the link is a work item that the link before it, a workqueue, merely runs.
bool is_run_by_queue(const Claim& claim, const Model& model, std::size_t link);

/// The class's name without its subclass.
std::string_view base_name(std::string_view name);

/// Whether it is the lock that PREEMPT_RT takes to disable bottom halves, of which each CPU has one.
bool is_per_cpu(std::string_view name);

/// Whether the name is that of a variable, of which there is only one, and not of a member or a key.
bool is_single_object(const Mention& lock);

constexpr bool is_cycle(Kind kind) {
    return kind == Kind::recursive_locking || kind == Kind::circular_locking;
}

constexpr bool is_callback(Type type) {
    return type == Type::work || type == Type::workqueue || type == Type::timer;
}

}  // namespace verbsim::sim::reader
