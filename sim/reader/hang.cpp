// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/hang.hpp"

#include <deque>

#include "core/base/text.hpp"
#include "sim/reader/characters.hpp"
#include "sim/reader/model.hpp"

namespace verbsim::sim::reader {
namespace {

constexpr std::size_t most_groups = 500;
constexpr std::size_t most_positions = 6;
constexpr std::string_view queue_prefix = "(wq_completion)";

bool is_callback_class(std::string_view name) {
    return starts_with_any(name, "(wq_completion) (work_completion) \"");
}

/// The entry of lockdep's list that the task has asked for and not yet got, if it waits for a lock.
const Mention* requested_lock(const DumpedTask& task, const Blockage& blockage) {
    if (task.locks.empty() || !is_lock(blockage.wait.kind) || blockage.wait.kind == WaitKind::semaphore) {
        return nullptr;
    }
    const auto& [number, lock] = *task.locks.rbegin();
    const bool is_taken_here = blockage.position < task.frames.size() &&
                               std::ranges::count(lock.site, task.frames[blockage.position].function) != 0;
    return (number + 1 == task.lock_count || is_taken_here) && !is_callback_class(lock.name) ? &lock : nullptr;
}

/// Of a task with no trace: its last lock, if that is a mutex which another task is known to have.
const Mention* contended_lock(const DumpedTask& task, const std::map<std::string, int>& owned) {
    if (!task.frames.empty() || task.locks.empty()) {
        return nullptr;
    }
    const Mention& lock = task.locks.rbegin()->second;
    const auto owner = owned.find(lock.address);
    return owner != owned.end() && owner->second != task.id.pid && type_of({lock}, false) == Type::mutex ? &lock
                                                                                                         : nullptr;
}

/// By address, a task that surely has the lock.
std::map<std::string, int> owners_in(const Dump& dump) {
    std::map<std::string, int> owned;
    for (const DumpedTask& task : dump.tasks) {
        const bool may_wait_for_last =
            task.frames.empty() || requested_lock(task, blockage_of(task.stack())) != nullptr;
        for (const auto& [number, lock] : task.locks) {
            if (!lock.address.empty() && !(may_wait_for_last && number == task.locks.rbegin()->first)) {
                owned.emplace(lock.address, task.id.pid);
            }
        }
    }
    return owned;
}

bool is_blocked(const DumpedTask& task, const std::map<std::string, int>& owned) {
    const Blockage blockage = blockage_of(task.stack());
    if (blockage.position == task.frames.size()) {
        return contended_lock(task, owned) != nullptr ||
               (task.is_hung && (task.owner.pid != 0 || !task.frames.empty()));
    }
    // One that is frozen for a suspend has the same state.
    if (bare(task.frames[blockage.position].function) == "refrigerator") {
        return false;
    }
    if (task.is_hung || task.state == 'D') {
        return true;
    }
    if (task.state != 0) {
        return task.state == 'S' && (blockage.wait.kind == WaitKind::mutex || blockage.wait.kind == WaitKind::rwsem);
    }
    // crash and /proc do not give the state, and a task that runs is not in the scheduler.
    return !is_idle_in(task.frames[blockage.position].function) && (blockage.position != 0 || task.id.name.empty());
}

Resource resource_of(const Mention& lock) {
    Resource resource{.name = lock.name,
                      .address = lock.address,
                      .function = operation_of(lock.site).caller,
                      .is_single = is_single_object(lock)};
    resource.wait.mode = operation_of(lock.site).mode;
    if (lock.name.starts_with(queue_prefix)) {
        resource = {.wait = {WaitKind::workqueue}, .name = lock.name.substr(queue_prefix.size()), .is_single = true};
        std::erase(resource.name, '"');
    } else if (lock.name.starts_with("(work_completion)") || operation_of(lock.site).starts_work) {
        resource = {.wait = {WaitKind::work}, .name = lock.name};
    }
    return resource;
}

Resource resource_of(const SourceUse& use) {
    // Several files have a static variable that is called "lock".
    const bool is_single = use.object.is_global && contains(use.object.name, "_");
    return {use.wait, use.object.name, use.object.key, "", use.function, use.place, is_single, use.is_uncertain};
}

bool is_named_alike(const Resource& left, const Resource& right) {
    return !left.name.empty() && member_in(left.name) == member_in(right.name) &&
           contains(left.name, "->") == contains(right.name, "->");
}

/// Lockdep's word stands, and the source adds to it.
void add_source(Resource& listed, const Resource& source) {
    listed.key = source.key;
    listed.place = source.place;
    listed.wait = source.wait;
    listed.function = source.function;
}

Position position_in_text(const DumpedTask& task, const std::string& function,
                          const std::map<std::string, int>& owned) {
    const Blockage blockage = blockage_of(task.stack());
    Position position{{.wait = blockage.wait,
                       .name = std::string(blockage.wait.lock),
                       .function = function,
                       .is_single = !blockage.wait.lock.empty()}};
    const Mention* requested = task.frames.empty() ? contended_lock(task, owned) : requested_lock(task, blockage);
    if (requested != nullptr) {
        position.awaited = resource_of(*requested);
        position.awaited.wait = task.frames.empty() ? Wait{WaitKind::mutex, Mode::write} : blockage.wait;
    }
    if (position.awaited.wait.kind == WaitKind::unknown) {
        position.awaited.wait.kind = task.owned_kind;
    }
    if (!task.workqueue.empty()) {
        position.held.push_back({.wait = {WaitKind::workqueue}, .name = task.workqueue, .is_single = true});
    }
    for (const auto& [number, lock] : task.locks) {
        Resource resource = resource_of(lock);
        // With no trace, it may be waiting for its last.
        resource.is_uncertain = task.frames.empty() && number == task.locks.rbegin()->first;
        if (&lock != requested && (resource.wait.kind != WaitKind::workqueue || task.workqueue.empty())) {
            position.held.push_back(std::move(resource));
        }
    }
    return position;
}

std::vector<TraceFrame> frames_from_function(const DumpedTask& task) {
    return {task.frames.begin() + static_cast<std::ptrdiff_t>(blockage_of(task.stack()).position), task.frames.end()};
}

void add_source(TaskGroup& group, Program& program, std::vector<std::string>& misfits) {
    const DumpedTask& task = group.tasks.front();
    const Position text = group.positions.front();
    SourceTrace trace = program.follow(frames_from_function(task), text.awaited.wait);
    for (std::string& misfit : trace.misfits) {
        if (std::ranges::count(misfits, misfit) == 0) {
            misfits.push_back(std::move(misfit));
        }
    }
    std::erase_if(trace.waits, [&](const SourceWait& wait) {
        return !text.awaited.name.empty() && !is_named_alike(text.awaited, resource_of(wait.awaited));
    });
    const auto with_held = [&](const std::vector<SourceUse>& held) {
        Position position = text;
        for (const SourceUse& use : held) {
            const Resource resource = resource_of(use);
            const auto listed = std::ranges::find_if(position.held, [&](const Resource& other) {
                return other.place.empty() && is_named_alike(other, resource);
            });
            if (listed != position.held.end()) {
                add_source(*listed, resource);
            } else if (task.locks.empty() && !resource.name.empty()) {
                position.held.push_back(resource);
            }
        }
        return position;
    };
    group.positions.clear();
    trace.waits.resize(std::min(trace.waits.size(), most_positions));
    for (const SourceWait& wait : trace.waits) {
        Position& position = group.positions.emplace_back(with_held(wait.held));
        if (text.awaited.name.empty()) {
            position.awaited = resource_of(wait.awaited);
        } else {
            add_source(position.awaited, resource_of(wait.awaited));
        }
        position.awaited.is_uncertain = trace.waits.size() > 1 && text.awaited.name.empty();
        if (!is_lock(wait.awaited.wait.kind)) {
            position.counterparts = program.counterparts_of(wait.awaited);
        }
        if (wait.awaited.wait.kind == WaitKind::workqueue && position.counterparts.size() == 1 &&
            !contains(*position.counterparts.begin(), "%")) {
            position.awaited.name = *position.counterparts.begin();
        }
    }
    if (group.positions.empty()) {
        group.positions.push_back(with_held(trace.held));
    }
}

std::string signature_of(const DumpedTask& task, bool blocked) {
    std::string signature =
        fmt::format("{} {} {} {}", blocked, task.workqueue, task.owner.pid, blocked ? 0 : task.id.pid);
    for (const TraceFrame& frame : task.frames) {
        signature += fmt::format(" {}+{}", frame.function, wait_named(frame.function) ? 0 : frame.offset);
    }
    for (const auto& [number, lock] : task.locks) {
        signature += " " + lock.name + (is_callback_class(lock.name) ? "" : lock.address);
    }
    return signature;
}

std::vector<TaskGroup> groups_of(const Dump& dump) {
    const std::map<std::string, int> owned = owners_in(dump);
    std::set<int> named_owners;
    for (const DumpedTask& task : dump.tasks) {
        named_owners.insert(task.owner.pid);
    }
    named_owners.erase(0);
    std::vector<TaskGroup> groups;
    std::map<std::string, std::size_t> known;
    for (const DumpedTask& task : dump.tasks) {
        const bool blocked = is_blocked(task, owned);
        if (!blocked && task.locks.empty() && task.workqueue.empty() && !named_owners.contains(task.id.pid)) {
            continue;
        }
        const std::string signature =
            signature_of(task, blocked) + (named_owners.contains(task.id.pid) ? std::to_string(task.id.pid) : "");
        const auto [entry, is_new] = known.try_emplace(signature, groups.size());
        if (is_new) {
            if (groups.size() == most_groups) {
                throw InputError(
                    "its tasks are blocked or hold locks in more than {} different ways; cut out those that matter",
                    most_groups);
            }
            const std::vector<TraceFrame> frames = frames_from_function(task);
            const std::string function = !frames.empty() ? frames.front().function
                                         : task.locks.empty() || !blocked
                                             ? ""
                                             : resource_of(task.locks.rbegin()->second).function;
            groups.push_back({{}, blocked, function, {position_in_text(task, function, owned)}});
        }
        groups[entry->second].tasks.push_back(task);
    }
    return groups;
}

/// A name may have been made from a format, and the kernel prints only its start.
bool is_queue_named(std::string_view printed, std::string_view made) {
    constexpr std::size_t shortest_cut_name = 23;
    const std::size_t format = made.find('%');
    return format != std::string_view::npos
               ? format != 0 && printed.starts_with(made.substr(0, format))
               : printed == made || (printed.size() >= shortest_cut_name && made.starts_with(printed));
}

std::optional<Proof> proof_that_lock_is(const Resource& awaited, const Resource& held) {
    if (!awaited.address.empty() && !held.address.empty()) {
        return awaited.address == held.address ? std::optional(Proof::certain) : std::nullopt;
    }
    if (awaited.key.empty() || held.key.empty() ? !is_named_alike(awaited, held) : awaited.key != held.key) {
        return std::nullopt;
    }
    return awaited.is_single && held.is_single ? Proof::certain : Proof::same_class;
}

class Grapher {
public:
    explicit Grapher(Hang& hang) : hang_(hang), groups_(hang.groups) {}

    void run() {
        for (std::size_t group = 0; group < groups_.size(); ++group) {
            hang_.edges.push_back(groups_[group].is_blocked ? edges_from(group) : std::vector<WaitEdge>{});
        }
        for (const Proof weakest : {Proof::certain, Proof::same_class}) {
            for (std::size_t group = 0; group < groups_.size() && hang_.circle.empty(); ++group) {
                for (std::size_t position = 0; position < groups_[group].positions.size() && hang_.circle.empty();
                     ++position) {
                    hang_.circle = circle_through({group, position}, weakest);
                }
            }
        }
    }

private:
    [[nodiscard]] const Position& at(Stance stance) const { return groups_[stance.group].positions[stance.position]; }

    [[nodiscard]] std::optional<WaitEdge> edge_between(Stance waiter, Stance holder) const {
        const Position& waiting = at(waiter);
        const WaitKind kind = waiting.awaited.wait.kind;
        const DumpedTask& task = groups_[holder.group].tasks.front();
        const auto edge = [&](Proof proof, const Resource& held) { return WaitEdge{waiter, holder, proof, held}; };
        for (const Resource& held : at(holder).held) {
            if (held.wait.kind == WaitKind::workqueue && kind == WaitKind::workqueue) {
                if (std::ranges::any_of(waiting.counterparts,
                                        [&](const std::string& name) { return is_queue_named(held.name, name); })) {
                    return edge(waiting.awaited.key.starts_with("struct ") ? Proof::same_class : Proof::certain, held);
                }
                const std::vector<TraceFrame> frames = frames_from_function(groups_[waiter.group].tasks.front());
                if (waiting.counterparts.empty() && waiter.group != holder.group && !frames.empty() &&
                    !task.work.module.empty() && task.work.module == frames.front().module) {
                    return edge(Proof::guess, held);
                }
            } else if (held.wait.kind != WaitKind::workqueue &&
                       (is_lock(kind) || kind == WaitKind::srcu || kind == WaitKind::work)) {
                if (const std::optional<Proof> proof = proof_that_lock_is(waiting.awaited, held)) {
                    return edge(*proof, held);
                }
            }
        }
        // A task that waits for one completion may well be in the function that signals others of its class.
        if (kind != WaitKind::workqueue && (waiter.group != holder.group || kind == WaitKind::work)) {
            for (const std::string& function : waiting.counterparts) {
                if (std::ranges::count(task.frames, function, &TraceFrame::function) != 0 ||
                    task.work.function == function) {
                    return edge(
                        kind == WaitKind::work && waiting.awaited.is_single ? Proof::certain : Proof::same_class,
                        {.name = waiting.awaited.name, .function = function});
                }
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::vector<WaitEdge> edges_from(std::size_t group) const {
        const DumpedTask& task = groups_[group].tasks.front();
        std::vector<WaitEdge> edges;
        std::vector<WaitEdge> by_the_kernels_word;
        for (std::size_t other = 0; other < groups_.size(); ++other) {
            const bool is_owner = task.owner.pid != 0 && groups_[other].tasks.front().id.pid == task.owner.pid;
            for (Stance waiter{group};
                 waiter.position < groups_[group].positions.size() && (is_owner || task.owner.pid == 0);
                 ++waiter.position) {
                for (Stance holder{other}; holder.position < groups_[other].positions.size(); ++holder.position) {
                    if (other == group && holder != waiter) {
                        continue;
                    }
                    if (std::optional<WaitEdge> edge = edge_between(waiter, holder)) {
                        edge->proof = is_owner ? Proof::certain : edge->proof;
                        edge->held.is_uncertain = edge->held.is_uncertain && !is_owner;
                        edges.push_back(std::move(*edge));
                    } else if (is_owner) {
                        by_the_kernels_word.push_back(
                            {waiter, holder, Proof::certain, {.wait = {.mode = task.owner_mode}}});
                    }
                }
            }
        }
        if (edges.empty()) {
            return by_the_kernels_word;
        }
        const auto strength = [](const WaitEdge& edge) { return std::pair(edge.proof, edge.held.is_uncertain); };
        const auto best = strength(*std::ranges::min_element(edges, {}, strength));
        std::erase_if(edges, [&](const WaitEdge& edge) { return strength(edge) != best; });
        return edges;
    }

    /// The shortest, in which no task stands in two places.
    [[nodiscard]] std::vector<WaitEdge> circle_through(Stance start, Proof weakest) const {
        std::map<std::size_t, const WaitEdge*> reached_by;
        for (std::deque<Stance> pending{start}; !pending.empty(); pending.pop_front()) {
            for (const WaitEdge& edge : hang_.edges[pending.front().group]) {
                if (edge.waiter != pending.front() || edge.proof > weakest) {
                    continue;
                }
                if (edge.holder == start) {
                    std::deque<WaitEdge> circle{edge};
                    while (circle.front().waiter != start) {
                        circle.push_front(*reached_by.at(circle.front().waiter.group));
                    }
                    return {circle.begin(), circle.end()};
                }
                if (edge.holder.group > start.group && reached_by.try_emplace(edge.holder.group, &edge).second) {
                    pending.push_back(edge.holder);
                }
            }
        }
        return {};
    }

    Hang& hang_;
    const std::vector<TaskGroup>& groups_;
};

}  // namespace

std::string_view member_in(std::string_view name) {
    name = name.substr(0, name.find_first_of("#/"));
    name = name.substr(0, name.ends_with(']') ? name.rfind('[') : name.size());
    name = name.substr(0, std::min(name.rfind(")->rlock"), name.rfind(")->work)")));
    name = name.substr(0, name.find_last_not_of(')') + 1);
    return name.substr(name.find_last_of(">.&()") + 1);
}

bool shows_hang(const Dump& dump) {
    const std::map<std::string, int> owned = owners_in(dump);
    return std::ranges::any_of(dump.tasks, [&](const DumpedTask& task) { return is_blocked(task, owned); });
}

Hang hang_of(const Dump& dump, Program* program) {
    Hang hang{groups_of(dump)};
    std::ranges::copy_if(dump.tasks, std::back_inserter(hang.unlisted),
                         [](const DumpedTask& task) { return task.lock_count != 0 && task.locks.empty(); });
    if (program != nullptr) {
        std::set<std::string> functions;
        for (const TaskGroup& group : hang.groups) {
            for (const TraceFrame& frame : frames_from_function(group.tasks.front())) {
                functions.insert(frame.function);
            }
        }
        program->read(functions);
        for (TaskGroup& group : hang.groups) {
            add_source(group, *program, hang.misfits);
        }
    }
    Grapher(hang).run();
    return hang;
}

}  // namespace verbsim::sim::reader
