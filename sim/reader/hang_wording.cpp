// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/hang_wording.hpp"

#include "core/base/text.hpp"
#include "sim/reader/characters.hpp"
#include "sim/reader/wording.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim::reader {
namespace {

constexpr std::size_t most_names = 3;

std::string label_of(const DumpedTask& task) {
    if (task.id.pid == 0) {
        return task.workqueue.empty() ? "an unnamed task" : "a worker of " + task.workqueue;
    }
    return task.id.name.empty() ? fmt::format("task {}", task.id.pid) : fmt::format("{}:{}", task.id.name, task.id.pid);
}

std::string label_of(const TaskGroup& group) {
    const DumpedTask& first = group.tasks.front();
    if (group.tasks.size() > most_names || (group.tasks.size() > 1 && first.id.pid == 0)) {
        return fmt::format("{} and {} more", label_of(first), group.tasks.size() - 1);
    }
    std::vector<std::string> labels;
    for (const DumpedTask& task : group.tasks) {
        labels.push_back(label_of(task));
    }
    return in_words(labels);
}

void add_once(std::vector<std::string>& items, std::string item) {
    if (std::ranges::count(items, item) == 0) {
        items.push_back(std::move(item));
    }
}

std::string_view mode_of(const Resource& resource) {
    if (resource.wait.kind != WaitKind::rwsem || resource.wait.mode == Mode::unknown) {
        return "";
    }
    return resource.wait.mode == Mode::read ? " for reading" : " for writing";
}

/// The name that the waiter's or the holder's side has for it.
std::string name_on(const WaitEdge& edge, const Hang& hang) {
    const Resource& awaited = hang.groups[edge.waiter.group].positions[edge.waiter.position].awaited;
    return edge.proof != Proof::guess && (awaited.name.empty() || awaited.wait.kind == WaitKind::workqueue)
               ? edge.held.name
               : awaited.name;
}

/// How to see who is missing, by what the stack is doing and then by what it waits for.
std::string_view way_to_find(const TaskGroup& group, WaitKind kind) {
    const auto is_in = [&](std::string_view functions) {
        return std::ranges::any_of(group.tasks.front().frames, [&](const TraceFrame& frame) {
            return starts_with_any(bare(frame.function), functions);
        });
    };
    if (is_lock(kind) || kind == WaitKind::srcu) {
        return "`echo d > /proc/sysrq-trigger` lists who holds each lock, on a kernel with CONFIG_LOCKDEP; otherwise "
               "`echo t > /proc/sysrq-trigger` shows every task, and the holder may be asleep or running.";
    }
    if (kind == WaitKind::workqueue || kind == WaitKind::work) {
        return "`echo t > /proc/sysrq-trigger` ends with the busy workqueues, and the work that is in flight and "
               "pending on each.";
    }
    if (kind == WaitKind::io || kind == WaitKind::page) {
        return "`grep . /sys/kernel/debug/block/*/state /sys/kernel/debug/block/*/hctx*/{state,busy,dispatch}` shows "
               "the requests in flight, and whether their queue is stopped.";
    }
    if (kind == WaitKind::rcu || kind == WaitKind::timer) {
        return "`echo l > /proc/sysrq-trigger` shows what each CPU is running.";
    }
    if (is_in("ib_unregister_device ib_unregister_client ib_unregister_driver remove_client_context")) {
        return "A device's removal waits for its users: `rdma resource show ctx`, `rdma resource show cm_id` and "
               "`fuser -v /dev/infiniband/*` name them.";
    }
    return "`echo t > /proc/sysrq-trigger` shows the tasks that are not blocked too; if none is on its way there, the "
           "wake-up was lost.";
}

class Narrator {
public:
    Narrator(const Hang& hang, bool has_tree) : hang_(hang), has_tree_(has_tree) {
        for (const WaitEdge& edge : hang.circle) {
            in_circle_[edge.waiter.group] = &edge;
        }
    }

    Explanation run() && {
        for (std::size_t group = 0; group < hang_.groups.size(); ++group) {
            if (hang_.groups[group].is_blocked) {
                list_tasks(group);
                (is_cause(group) ? causes_ : victims_).push_back(group);
            }
        }
        for (auto& [number, task] : listed_) {
            result_.tasks.push_back(std::move(task));
        }
        // The circle goes first, in its own order.
        std::erase_if(causes_, [&](std::size_t group) { return in_circle_.contains(group); });
        for (auto edge = hang_.circle.rbegin(); edge != hang_.circle.rend(); ++edge) {
            causes_.insert(causes_.begin(), edge->waiter.group);
        }
        for (const std::size_t group : causes_) {
            if (hang_.circle.empty() || in_circle_.contains(group)) {
                const Stack stack = hang_.groups[group].tasks.front().stack();
                result_.functions.insert(stack.begin(), stack.end());
                result_.key_functions.insert(hang_.groups[group].function);
            }
        }
        result_.key_functions.erase("");
        result_.claim = summary();
        for (const std::vector<std::size_t>* groups : {&causes_, &victims_}) {
            for (const std::size_t group : *groups) {
                result_.steps.push_back(account_of(group));
                audit(group);
            }
        }
        draw();
        if (!has_tree_ && hang_.circle.empty()) {
            result_.missing.emplace_back(
                "With `--linux TREE`, verbsim finds in the source what each of these functions waits for, and which "
                "locks its callers hold.");
        }
        result_.assumptions.insert(result_.assumptions.end(), hang_.misfits.begin(), hang_.misfits.end());
        return std::move(result_);
    }

private:
    /// The one that best explains why it waits; null if it waits for nobody in the dump.
    [[nodiscard]] const WaitEdge* main_edge(std::size_t group) const {
        if (in_circle_.contains(group)) {
            return in_circle_.at(group);
        }
        const std::vector<WaitEdge>& edges = hang_.edges[group];
        const auto blocked = std::ranges::find_if(
            edges, [&](const WaitEdge& edge) { return hang_.groups[edge.holder.group].is_blocked; });
        return blocked != edges.end() ? &*blocked : edges.empty() ? nullptr : &edges.front();
    }

    [[nodiscard]] const Position& position_of(std::size_t group) const {
        const WaitEdge* edge = main_edge(group);
        return hang_.groups[group].positions[edge != nullptr ? edge->waiter.position : 0];
    }

    /// Following the waits from it ends at it, or comes back to it.
    [[nodiscard]] bool is_cause(std::size_t group) const {
        std::size_t next = group;
        for (std::size_t count = 0; count < hang_.groups.size(); ++count) {
            const WaitEdge* edge = main_edge(next);
            if (edge == nullptr || !hang_.groups[edge->holder.group].is_blocked) {
                return next == group;
            }
            if ((next = edge->holder.group) == group) {
                return true;
            }
        }
        return false;
    }

    [[nodiscard]] std::string awaited_name(std::size_t group) const {
        std::vector<std::string> names;
        if (const WaitEdge* edge = main_edge(group)) {
            names.push_back(name_on(*edge, hang_));
        } else {
            for (const Position& position : hang_.groups[group].positions) {
                add_once(names, position.awaited.name);
            }
        }
        std::erase(names, "");
        return join(names, " or ");
    }

    /// "the workqueue iw_cm_wq", "nvmet_config_sem for reading", "a completion".
    [[nodiscard]] std::string awaited_in_words(std::size_t group) const {
        const Resource& awaited = position_of(group).awaited;
        const WaitKind kind = awaited.wait.kind;
        const std::string name = awaited_name(group);
        if (name.empty() || is_lock(kind)) {
            return fmt::format("{}{}", name.empty() ? description_of(kind) : name, mode_of(awaited));
        }
        return kind == WaitKind::workqueue ? "the workqueue " + name
                                           : fmt::format("{} ({})", description_of(kind), name);
    }

    [[nodiscard]] std::vector<const Resource*> locks_of(std::size_t group) const {
        std::vector<const Resource*> locks;
        for (const Resource& held : position_of(group).held) {
            if (held.wait.kind != WaitKind::workqueue && held.wait.kind != WaitKind::work) {
                locks.push_back(&held);
            }
        }
        return locks;
    }

    [[nodiscard]] std::vector<std::size_t> holders_of(std::size_t group) const {
        std::set<std::size_t> holders;
        for (const WaitEdge& edge : hang_.edges[group]) {
            if (edge.waiter == main_edge(group)->waiter) {
                holders.insert(edge.holder.group);
            }
        }
        return {holders.begin(), holders.end()};
    }

    void list_tasks(std::size_t index) {
        const TaskGroup& group = hang_.groups[index];
        const std::string name = awaited_name(index);
        BlockedTask task{
            .function = group.function,
            .waits_for = name.empty() ? std::string(description_of(position_of(index).awaited.wait.kind)) : name,
            .is_cause = is_cause(index)};
        for (const Resource* lock : locks_of(index)) {
            task.holds.push_back(lock->name);
        }
        for (const std::size_t holder : holders_of(index)) {
            task.blocked_by.push_back(label_of(hang_.groups[holder].tasks.front()));
        }
        for (const DumpedTask& each : group.tasks) {
            task.name = each.id.name;
            task.pid = each.id.pid;
            listed_.emplace(each.number, task);
        }
    }

    [[nodiscard]] bool waits_for_known_task(std::size_t group) const {
        const WaitEdge* edge = main_edge(group);
        return edge != nullptr && edge->proof != Proof::guess && !hang_.groups[edge->holder.group].is_blocked;
    }

    [[nodiscard]] std::string summary() const {
        const std::size_t count = result_.tasks.size();
        const std::string start =
            fmt::format("{} blocked.", count == 1 ? "One task is" : counted(count, "task") + " are");
        std::vector<std::string> names;
        for (const std::size_t group : causes_) {
            if (hang_.circle.empty() || in_circle_.contains(group)) {
                const bool leads_on = hang_.circle.empty() && waits_for_known_task(group);
                add_once(names, label_of(hang_.groups[leads_on ? main_edge(group)->holder.group : group]));
            }
        }
        if (!hang_.circle.empty()) {
            return fmt::format("{} The cause is that {} {}.", start, in_words(names),
                               names.size() == 1 ? "waits for itself" : "wait for each other");
        }
        if (victims_.empty() &&
            std::ranges::none_of(causes_, [&](std::size_t group) { return waits_for_known_task(group); })) {
            return fmt::format("{} The dump does not show who {} for.", start, count == 1 ? "it waits" : "they wait");
        }
        return fmt::format("{} The waits lead to {}, and the dump does not show enough to close a circle.", start,
                           names.size() > most_names ? counted(names.size(), "place") : in_words(names));
    }

    [[nodiscard]] std::string holders_in_words(std::size_t group) const {
        std::vector<std::string> labels;
        for (const std::size_t holder : holders_of(group)) {
            labels.push_back(holder == group ? "this same task" : label_of(hang_.groups[holder]));
        }
        if (labels.size() > most_names) {
            labels = {labels.front(), "others"};
        }
        return in_words(labels);
    }

    [[nodiscard]] std::string account_of(std::size_t index) const {
        const TaskGroup& group = hang_.groups[index];
        const DumpedTask& task = group.tasks.front();
        const Resource& awaited = position_of(index).awaited;
        const bool is_one = group.tasks.size() == 1;
        std::string text = fmt::format("{}: {} wait{} for {}",
                                       !is_cause(index)             ? "Victim"
                                       : in_circle_.contains(index) ? "Cause"
                                                                    : "First in line",
                                       label_of(group), is_one ? "s" : "", awaited_in_words(index));
        text += group.function.empty() ? "" : " in " + called(group.function);
        text += awaited.place.empty() || (awaited.is_uncertain && main_edge(index) == nullptr) ? ""
                                                                                               : " at " + awaited.place;
        if (const WaitEdge* edge = main_edge(index)) {
            text += fmt::format(", {}{} {}", edge->proof == Proof::guess || edge->held.is_uncertain ? "perhaps " : "",
                                is_lock(awaited.wait.kind) ? "held by" : "held up by", holders_in_words(index));
        }
        text += '.';
        if (!task.workqueue.empty()) {
            text += fmt::format(" {} {} on the workqueue {}.", is_one ? "It runs" : "Each runs",
                                called(task.work.function, "an item"), task.workqueue);
        }
        std::vector<std::string> locks;
        for (const Resource* lock : locks_of(index)) {
            const std::string taker = lock->function.empty()
                                          ? ""
                                          : fmt::format(" (from {}{}{})", called(lock->function),
                                                        lock->place.empty() ? "" : " at ", lock->place);
            locks.push_back(
                fmt::format("{}{}{}{}", lock->is_uncertain ? "perhaps " : "", lock->name, mode_of(*lock), taker));
        }
        return text + (locks.empty() ? "" : fmt::format(" {} holds {}.", is_one ? "It" : "Each", in_words(locks)));
    }

    void name_missing_party(std::size_t index) {
        const Position& position = position_of(index);
        const WaitKind kind = position.awaited.wait.kind;
        std::vector<std::string> functions;
        for (const std::string& function : position.counterparts) {
            functions.push_back(called(function));
        }
        const std::string signallers = functions.empty() || kind == WaitKind::workqueue
                                           ? ""
                                           : fmt::format(", which in the source is {}", join(functions, " or "));
        const std::string_view party =
            is_lock(kind) || kind == WaitKind::srcu                 ? "Whoever holds"
            : kind == WaitKind::workqueue || kind == WaitKind::work ? "The work that holds up"
            : kind == WaitKind::io || kind == WaitKind::page        ? "The driver or device that owes"
                                                                    : "Whoever should end";
        const std::string thing =
            kind == WaitKind::io ? "the I/O"
            : awaited_name(index).empty()
                ? fmt::format("the {}", is_lock(kind)                                           ? "lock"
                                        : kind == WaitKind::workqueue || kind == WaitKind::work ? "flush"
                                                                                                : "wait")
                : (party.ends_with("end") ? "the wait for " : "") + awaited_name(index);
        add_once(result_.missing,
                 fmt::format("{} {} in {}{}. {}", party, thing, called(hang_.groups[index].function, "that task"),
                             signallers, way_to_find(hang_.groups[index], kind)));
    }

    void name_running_holders() {
        add_once(result_.missing,
                 fmt::format("The locks of {}: lockdep does not list those of a task that is running. `echo l > "
                             "/proc/sysrq-trigger` shows what each CPU is doing.",
                             label_of(TaskGroup{hang_.unlisted})));
    }

    void audit(std::size_t index) {
        const TaskGroup& group = hang_.groups[index];
        const WaitEdge* edge = main_edge(index);
        if (is_cause(index) && std::ranges::any_of(group.tasks, &DumpedTask::has_moved)) {
            result_.doubts.push_back(fmt::format(
                "The text shows {} in two different places, so it may be slow and not stuck.", label_of(group)));
        }
        if (group.tasks.front().has_stale_frames) {
            add_once(result_.assumptions,
                     "A trace in which every frame has a question mark is read as if none had. Some of its frames are "
                     "left over from earlier calls, so check that each function can call the one above it.");
        }
        if (edge == nullptr) {
            name_missing_party(index);
            if (is_lock(position_of(index).awaited.wait.kind) && !hang_.unlisted.empty()) {
                name_running_holders();
            }
            return;
        }
        const TaskGroup& holder = hang_.groups[edge->holder.group];
        const Resource& awaited = position_of(index).awaited;
        if (!holder.is_blocked) {
            const int pid = holder.tasks.front().id.pid;
            add_once(result_.missing,
                     fmt::format("Why {} does not let go: the dump does not show it blocked{}. `cat /proc/{}/stack`, "
                                 "run a few times, shows what it is doing.",
                                 label_of(holder), holder.function.empty() ? "" : ", but in " + called(holder.function),
                                 pid == 0 ? "PID" : std::to_string(pid)));
        }
        if (edge->proof == Proof::guess) {
            add_once(
                result_.missing,
                fmt::format(
                    "Which workqueue {} flushes. It may be {}, whose work is of the same module; the source would say.",
                    called(group.function), edge->held.name));
        } else if (edge->proof == Proof::same_class) {
            add_once(
                result_.assumptions,
                fmt::format("The {} that {} waits for is taken to be the very one that {} {}; only their class is "
                            "known to be the same. Check that one object can reach both.",
                            awaited_name(index), called(group.function), called(edge->held.function, label_of(holder)),
                            is_lock(awaited.wait.kind) ? "holds" : "has yet to finish with"));
        }
        if (edge->held.is_uncertain && !edge->held.place.empty()) {
            add_once(
                result_.assumptions,
                fmt::format(
                    "{} holds {} at only some of the calls that fit the trace; `--vmlinux` would tell which it is in.",
                    called(edge->held.function), edge->held.name));
        }
        if (awaited.is_uncertain) {
            add_once(result_.assumptions,
                     fmt::format("{} can wait in several places, and is taken to be at {}; `--vmlinux` would tell.",
                                 called(group.function), awaited.place));
        }
    }

    void draw_from(std::size_t group, std::set<std::size_t>& drawn) {
        std::vector<std::string>& lines = result_.drawing;
        if (!lines.empty()) {
            lines.emplace_back();
        }
        for (;;) {
            const TaskGroup& tasks = hang_.groups[group];
            if (!drawn.insert(group).second) {
                lines.push_back(label_of(tasks) + " (above)");
                return;
            }
            lines.push_back(label_of(tasks) + (tasks.function.empty() ? "" : " in " + called(tasks.function)) +
                            (tasks.is_blocked ? "" : ", not shown blocked"));
            if (!tasks.is_blocked) {
                return;
            }
            const WaitEdge* edge = main_edge(group);
            lines.push_back(
                fmt::format("  | waits for {}{}", awaited_in_words(group),
                            edge != nullptr && edge->proof == Proof::guess ? ", perhaps " + edge->held.name : ""));
            lines.emplace_back("  v");
            if (edge == nullptr) {
                lines.emplace_back("(not in the dump)");
                return;
            }
            group = edge->holder.group;
        }
    }

    /// The circle, and then a chain from each task for which nobody waits.
    void draw() {
        std::set<std::size_t> drawn;
        std::set<std::size_t> awaited;
        for (std::size_t group = 0; group < hang_.groups.size(); ++group) {
            if (const WaitEdge* edge = main_edge(group)) {
                awaited.insert(edge->holder.group);
            }
        }
        if (!hang_.circle.empty()) {
            draw_from(causes_.front(), drawn);
        }
        for (const bool from_the_end : {true, false}) {
            for (std::size_t group = 0; group < hang_.groups.size(); ++group) {
                if (hang_.groups[group].is_blocked && !drawn.contains(group) &&
                    !(from_the_end && awaited.contains(group))) {
                    draw_from(group, drawn);
                }
            }
        }
    }

    const Hang& hang_;
    bool has_tree_;
    std::map<std::size_t, const WaitEdge*> in_circle_;
    std::vector<std::size_t> causes_;
    std::vector<std::size_t> victims_;
    /// By their place in the dump.
    std::map<std::size_t, BlockedTask> listed_;
    Explanation result_{.is_dump = true};
};

Type type_for(WaitKind kind) {
    switch (kind) {
        case WaitKind::mutex:
            return Type::mutex;
        case WaitKind::rwsem:
            return Type::rwsem;
        case WaitKind::work:
            return Type::work;
        case WaitKind::workqueue:
            return Type::workqueue;
        case WaitKind::srcu:
            return Type::srcu;
        default:
            return Type::unknown;
    }
}

}  // namespace

Explanation explain(const Hang& hang, bool has_tree) {
    return Narrator(hang, has_tree).run();
}

Claim claim_of(const Hang& hang) {
    Claim claim{.kind = hang.circle.size() == 1 ? Kind::recursive_locking : Kind::circular_locking,
                .source = Source::dump,
                .identity = Identity::same};
    for (const WaitEdge& edge : hang.circle) {
        const TaskGroup& waiter = hang.groups[edge.waiter.group];
        const Resource& awaited = waiter.positions[edge.waiter.position].awaited;
        const Type type = type_for(awaited.wait.kind);
        const std::string name = name_on(edge, hang);
        // A reader is kept out by a writer, who either has the lock or waits for it too.
        const bool has_waiting_writer = std::ranges::any_of(hang.edges, [&](const std::vector<WaitEdge>& edges) {
            return std::ranges::any_of(edges, [&](const WaitEdge& other) {
                const Resource& wanted = hang.groups[other.waiter.group].positions[other.waiter.position].awaited;
                return other.holder == edge.holder && other.held.name == edge.held.name &&
                       wanted.wait.kind == WaitKind::rwsem && wanted.wait.mode == Mode::write;
            });
        });
        const Mode held = edge.held.wait.mode != Mode::unknown ? edge.held.wait.mode : Mode::write;
        claim.links.push_back({.lock = {.name = name.empty() ? "lock_in_" + waiter.function : name,
                                        .wait_type = type == Type::unknown ? 0 : -1},
                               .stack = waiter.tasks.front().stack(),
                               .taken = {.type = type,
                                         .mode = awaited.wait.mode,
                                         .function = type == Type::work || type == Type::workqueue
                                                         ? (type == Type::work ? "flush_work" : "flush_workqueue")
                                                         : "",
                                         .caller = waiter.function},
                               .held_mode = held,
                               .holder = edge.held.function,
                               .has_waiting_writer = has_waiting_writer});
        claim.locks.push_back(claim.links.back().lock.name);
    }
    return claim;
}

}  // namespace verbsim::sim::reader
