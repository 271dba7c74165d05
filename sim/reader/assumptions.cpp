// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/assumptions.hpp"

#include <fmt/core.h>

#include "sim/reader/characters.hpp"
#include "sim/reader/doubts.hpp"
#include "sim/reader/wording.hpp"

namespace verbsim::sim::reader {
namespace {

class Auditor {
public:
    Auditor(const Claim& claim, const Model& model) : claim_(claim), model_(model), links_(claim.links) {}

    std::vector<std::string> run() && {
        if (!predicts_hang(claim_.kind)) {
            audit_violation();
            return std::move(sentences_);
        }
        audit_chain();
        for (const bool doubtful : {true, false}) {
            for (std::size_t index = 0; index < links_.size(); ++index) {
                if (model_.locks[index].twin.has_value() == doubtful) {
                    audit_identity(index);
                }
            }
        }
        for (std::size_t index = 0; index < links_.size(); ++index) {
            audit_modes(index);
            audit_wait(index);
        }
        audit_source();
        audit_overlap();
        return std::move(sentences_);
    }

private:
    template <class... Arguments>
    void say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        sentences_.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
    }

    [[nodiscard]] const Link& after(std::size_t index) const { return links_[(index + 1) % links_.size()]; }
    [[nodiscard]] bool is_interrupted(std::size_t index) const {
        return !is_cycle(claim_.kind) && index + 1 == links_.size();
    }

    /// "rdma_destroy_id(), under release_work(),"
    [[nodiscard]] std::string waiter(std::size_t index) const {
        const Link& link = links_[index];
        const std::string function =
            index == 0 && !is_cycle(claim_.kind) ? claim_.handler.taken.caller : link.taken.caller;
        const std::string callback = callback_of(link.stack);
        return called(function, index == 0 && !is_cycle(claim_.kind) ? "the handler" : "one path") +
               (callback.empty() || callback == function ? "" : fmt::format(", called from {}(),", callback));
    }

    [[nodiscard]] std::string holding(std::size_t index) const {
        const std::string holder = is_interrupted(index) ? claim_.interrupted.taken.caller : holder_of(claim_, index);
        if (!holder.empty() || is_interrupted(index)) {
            const bool again = !holder.empty() && holder == links_[index].taken.caller;
            return !again                                        ? called(holder, "the interrupted task") + " holds"
                   : links_.size() == 1 && is_cycle(claim_.kind) ? "it holds already"
                                                                 : "this or another call of it holds";
        }
        if (after(index).after_gap) {
            return "is held in the part of the report that is missing";
        }
        return links_.size() == 1
                   ? "it holds already"
                   : fmt::format("is held when {} takes {}", called(after(index).taken.caller, "another path"),
                                 after(index).lock.name);
    }

    void audit_identity(std::size_t index) {
        const Link& link = links_[index];
        const Lock& lock = model_.locks[index];
        const std::string& name = link.lock.name;
        if (is_callback(lock.type)) {
            audit_callback(index);
        } else if (claim_.identity == Identity::different) {
            say("The addresses differ, so these are two {} objects: it hangs only if another task takes them in the "
                "opposite order, which the report does not show. "
                "Check whether every caller of {} orders the two alike (parent before child, or by address); if so it "
                "is a false alarm, and {} on the second is the annotation.",
                name, called(link.taken.caller, "this code"), nested_call(lock, link.taken.mode));
        } else if (claim_.unnamed) {
            say("The diagram does not name the lock, here called {}: it hangs if its calls are all on the same object. "
                "If they are on two objects in a fixed order, {} is the annotation.",
                name, nested_call(lock, link.taken.mode));
        } else if (claim_.identity == Identity::same || is_single_object(link.lock) || !meaning_of(name).empty()) {
            return;
        } else if (claim_.kind == Kind::recursive_locking) {
            say("It hangs if these two {} are the same object; the report has no addresses to tell. Check whether the "
                "one that {} takes can be the one that {}. "
                "If they always differ it hangs only if another task takes them in the opposite order; if the order is "
                "fixed too, it is a false alarm, and {} on the second is the annotation.",
                name, waiter(index), holding(index), nested_call(lock, link.taken.mode));
        } else {
            say("It hangs only if these two {} are the same object: the one that {} takes, and the one that {}. {}"
                "{}",
                name, waiter(index), holding(index), lock.twin ? "Doubt this first. " : "",
                is_cut() ? "Only the whole report can tell whether one object reaches both places."
                         : "Check whether one object can reach both places at once. If not, it is a false alarm, and "
                           "lockdep_set_class() with a key for each role is the annotation.");
        }
    }

    void audit_callback(std::size_t index) {
        const Link& link = links_[index];
        const Type type = model_.locks[index].type;
        const std::string function = called(callback_of(after(index).stack), "its function");
        if (is_run_by_queue(claim_, model_, index)) {
            return;
        }
        if (type != Type::workqueue) {
            say("It hangs only if the {} that {} waits for is the very {} that is running {}. Check whether it can be "
                "another of that class, or is always idle by then; "
                "if it is another, setting it up with its own {} call gives it its own class.",
                link.lock.name, waiter(index), type == Type::timer ? "timer" : "work item", function,
                type == Type::timer ? "timer_setup()" : "INIT_WORK()");
        } else if (link.taken.type == Type::work && !contains(link.taken.function, "workqueue")) {
            say("{} waits for one work item, not for all of {}: it hangs only if that item cannot start until the "
                "blocked one has finished, as on an ordered workqueue. The module flushes the whole queue. Check the "
                "queue's max_active.",
                called(link.taken.function), link.lock.name);
        } else {
            say("It hangs only if the work item that blocks is already queued on {} when {} flushes it. Check what can "
                "be queued by then; a workqueue of its own for that item takes it out of the flush.",
                link.lock.name, waiter(index));
        }
    }

    void audit_modes(std::size_t index) {
        const Link& link = links_[index];
        const Lock& lock = model_.locks[index];
        const std::string& name = link.lock.name;
        if (lock.needs_writer) {
            const bool known = (is_interrupted(index) ? claim_.interrupted.taken.mode : link.held_mode) == Mode::read;
            say("{} it needs {} task waiting to write: a queued writer keeps new readers out. Check whether anything "
                "can take it for writing at that time. If nothing can, it does not hang{}.",
                known ? fmt::format("{} is both held and wanted for reading, so", name)
                      : fmt::format("{} is wanted for reading, and the report does not show how it is held. If for "
                                    "writing, that is enough; if for reading, as in the module,",
                                    name),
                links_.size() == 1 && claim_.identity != Identity::different ? "a second" : "a third",
                links_.size() == 1 ? ", though down_read_nested() would only hide the risk" : "");
        } else if ((lock.type == Type::rwsem || lock.type == Type::rwlock) && !lock.stand_in &&
                   link.taken.mode == Mode::unknown && is_cycle(claim_.kind)) {
            say("The report does not show whether {} takes {} for reading or writing. Check that: if it and the holder "
                "both read, it needs a third task waiting to write.",
                waiter(index), name);
        }
    }

    void audit_wait(std::size_t index) {
        const Link& link = links_[index];
        const std::string& name = link.lock.name;
        if (contains(link.taken.function, "might_fault")) {
            say("{} only may take {}: it hangs only if its access to user memory really faults. Check whether the "
                "pages are pinned; pagefault_disable() says that no fault is taken.",
                waiter(index), name);
        }
        if (link.taken.polls) {
            say("{} does not block on {} but keeps trying for it, and the module blocks in its place. It hangs only if "
                "that loop has no other way out. "
                "If so the task spins or sleeps in turns, which neither lockdep nor the hung-task detector reports.",
                waiter(index), name);
        }
        if (!model_.locks[index].stand_in || is_per_cpu(name)) {
            return;
        }
        const bool is_event = link.taken.function.starts_with("wait_event");
        if (is_event || link.taken.function.starts_with("wait_for_completion") ||
            contains_any(name, "(complete) (completion)")) {
            say("{} is a {}, which the module replaces with a lock of that name. It hangs only if nothing but the "
                "blocked path would {}. Check who else does, and whether the wait can be moved out from under {}.",
                name, is_event ? "wait queue" : "completion",
                is_event ? "make the condition true and call wake_up()" : "call complete() on it",
                links_[(index + links_.size() - 1) % links_.size()].lock.name);
            return;
        }
        const std::string_view meaning = meaning_of(name);
        say("{} is not an ordinary lock but stands for a wait, which the module makes real with a lock of that name. "
            "It hangs only if {}. Check {}.",
            name, meaning.empty() ? "that wait really blocks until the other path has finished" : meaning,
            contains_any(name, "fs_reclaim mmu_notifier")
                ? "whether reclaim can reach the other path while this allocation runs; GFP_NOWAIT, or "
                  "memalloc_noreclaim_save() or memalloc_nofs_save() around it, keeps it out"
            : contains_any(name, "kn-> s_active")
                ? "which files they are; for a file that removes itself, sysfs_break_active_protection() fits, and for "
                  "two different files, sysfs_attr_init() gives each its class"
                : "the code around that class's lock_acquire() annotation");
    }

    [[nodiscard]] bool is_cut() const { return std::ranges::any_of(links_, &Link::after_gap); }

    /// These change how all the rest is to be taken.
    void audit_chain() {
        for (std::size_t index = 0; index < links_.size(); ++index) {
            if (const std::string& name = links_[index].lock.name; is_per_cpu(name)) {
                say("On PREEMPT_RT, disabling bottom halves takes {}, of which each CPU has its own; the module has "
                    "the one of a single CPU, and mutexes for the spinlocks, which sleep there. It hangs only if {}. "
                    "No annotation fits: keep {}, which disables bottom halves, out from under {}, or take that with "
                    "its _bh call. Other kernels have no such lock.",
                    name, meaning_of(name), called(links_[index].taken.caller, "the call"),
                    links_[(index + links_.size() - 1) % links_.size()].lock.name);
            }
            if (std::string early_end = early_end_assumption(links_[index]); !early_end.empty()) {
                sentences_.push_back(std::move(early_end));
            }
            if (links_[index].after_gap) {
                say("The text does not show how {} leads to {}; the module takes one directly under the other. Get the "
                    "whole report before you change or annotate anything: "
                    "the bug, or the reason why it is a false alarm, may be in the part that is missing.",
                    links_[(index + links_.size() - 1) % links_.size()].lock.name, links_[index].lock.name);
            }
        }
    }

    void audit_source() {
        if (claim_.untitled) {
            say("{}", untitled_assumption);
        }
        if (claim_.source == Source::kernel_picture) {
            say("It rests on the kernel's CPU picture, which leaves out locks and does not always tell readers from "
                "writers. Check it against the whole report.");
        } else if (claim_.source == Source::diagram) {
            say("It rests on a diagram that someone drew, not on what a kernel saw. Check that the code can run in the "
                "order drawn.");
        }
        if (!is_cycle(claim_.kind) && claim_.interrupt == Interrupt::none) {
            say("The text does not say which kind of interrupt it is; the module uses a hard one. Check the handler: "
                "against a softirq, the _bh lock calls are enough.");
        }
    }

    void audit_overlap() {
        std::string hints;
        std::string early = start_up_frame(claim_.interrupted.stack);
        std::string function = claim_.interrupted.taken.caller;
        for (std::size_t index = 0; index < links_.size() && early.empty(); ++index) {
            if (is_cycle(claim_.kind) && meaning_of(links_[index].lock.name).empty()) {
                early = start_up_frame(links_[index].stack);
                function = links_[index].taken.caller;
            }
        }
        if (!early.empty()) {
            hints = fmt::format(" {} was seen under {}(), which may be over before the rest can start.",
                                called(function, "One path"), early);
        }
        const auto gate = std::find_if(claim_.bystanders.begin(), claim_.bystanders.end(), [&](const Mention& lock) {
            const Type type = type_of({lock}, claim_.ranks_raw_locks);
            return lock.wait_type != 0 && !is_callback(type) && type != Type::rcu;
        });
        if (gate != claim_.bystanders.end()) {
            hints += fmt::format(" The task also holds {}; if the other paths always do too, that keeps them apart.",
                                 gate->name);
        }
        if (claim_.source != Source::diagram &&
            (claim_.kind == Kind::circular_locking || claim_.kind == Kind::irq_inversion)) {
            say("It hangs only if these paths can run at the same time; lockdep saw each of them once, at any time "
                "since boot. Check for a state or an outer lock that rules it out.{}",
                hints);
        } else if (claim_.kind == Kind::irq_inconsistent && !early.empty()) {
            say("It hangs only if the interrupt can arrive at that time: {} was seen under {}(). Check whether the "
                "handler is set up only later; the _irqsave or _bh lock call is right either way.",
                called(function, "the holder"), early);
        }
    }

    void audit_violation() {
        const Path& path = model_.paths.front();
        if (claim_.culprit_guessed) {
            say("The report does not show which held lock forbids sleep; the module takes the innermost, {}, for a "
                "spinning lock. Check its type, and look for preempt_disable() in the callers.",
                links_[0].lock.name);
        }
        if (path.atomic && !claim_.interrupts_off) {
            say("The report shows no lock or handler that makes the context atomic; the module turns preemption off. "
                "Check the callers of {} for what does.",
                called(claim_.fault.taken.caller, "the function"));
        }
        if (claim_.kind == Kind::invalid_wait_context && model_.locks.back().ranks_as_sleeping) {
            say("{} is a spinlock_t, which sleeps only on PREEMPT_RT, and the module ranks it so. Check whether this "
                "code runs on such a kernel; elsewhere it does no harm. A raw_spinlock_t is allowed there on both.",
                links_.back().lock.name);
        }
        if (claim_.kind == Kind::sleep_in_atomic && claim_.fault.taken.function.starts_with("rt_")) {
            say("{} sleeps only on PREEMPT_RT. Check whether this code runs on such a kernel; a raw_spinlock_t is "
                "allowed there on both.",
                called(claim_.fault.taken.function));
        }
        if (path.act == Act::dereference || path.act == Act::dereference_protected) {
            if (contains_any(lowered(claim_.message), "dereference rcu-list")) {
                say("The report does not say which lock should protect the pointer, only that it is not held; it does "
                    "harm only if an updater can run at that time. Check that in {}; "
                    "if none can, as during set-up or teardown, rcu_dereference_protected() with a condition that says "
                    "so is the annotation.",
                    called(claim_.fault.taken.caller, "the caller"));
            } else {
                say("The module cannot repeat this misuse of RCU as it happened, and shows an unprotected "
                    "rcu_dereference() in its place. Check the line that the report names.");
            }
        }
    }

    const Claim& claim_;
    const Model& model_;
    const std::vector<Link>& links_;
    std::vector<std::string> sentences_;
};

}  // namespace

std::string early_end_assumption(const Link& link) {
    const std::string& function = link.taken.function;
    if (!function.starts_with("wait_")) {
        return "";
    }
    if (contains(function, "timeout")) {
        return fmt::format(
            "{} gives up on {} when its time is over, and the module waits for ever in its place. It hangs only if the "
            "wait is repeated or its limit is MAX_SCHEDULE_TIMEOUT; otherwise the tasks stall until it times out. "
            "Check what the caller does when it times out.",
            called(function), link.lock.name);
    }
    if (contains_any(function, "interruptible killable")) {
        return fmt::format(
            "{} gives up on {} at a {}signal, and the module's wait does not. It hangs only until one is sent. Check "
            "whether the task can get one; a work item cannot.",
            called(function), link.lock.name, contains(function, "killable") ? "fatal " : "");
    }
    return "";
}

std::vector<std::string> assumptions_of(const Claim& claim, const Model& model) {
    return Auditor(claim, model).run();
}

}  // namespace verbsim::sim::reader
