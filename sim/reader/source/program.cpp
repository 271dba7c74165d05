// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/source/program.hpp"

#include <fmt/core.h>

#include <array>
#include <deque>

#include "sim/reader/characters.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim::reader {
namespace {

/// How many frames the compiler may have left out between two of a trace, by inlining and tail calls.
constexpr int most_hidden_frames = 5;
constexpr std::size_t most_sites = 64;

/// Whether the frame is part of how any task gets into the kernel or runs work, so that its source says nothing.
bool is_plumbing(std::string_view function) {
    return function == "kthread" ||
           starts_with_any(
               bare(function),
               "ret_from_ entry_ do_syscall x64_sys_call el0 do_el0 invoke_syscall system_call syscall_ exit_to_user "
               "asm_ worker_thread process_one_work process_scheduled_works kernel_thread child_rip");
}

bool is_same_lock(const SourceUse& left, const SourceUse& right) {
    return left.object.key.empty() || right.object.key.empty() ? left.object.name == right.object.name
                                                               : left.object.key == right.object.key;
}

bool has(const std::vector<SourceUse>& uses, const SourceUse& use) {
    return std::any_of(uses.begin(), uses.end(), [&](const SourceUse& other) { return is_same_lock(use, other); });
}

/// "mutex" for class_mutex_constructor, if that is the ending.
std::string guard_in(std::string_view callee, std::string_view ending) {
    constexpr std::string_view start = "class_";
    const bool is_guard = callee.starts_with(start) && callee.substr(start.size()).ends_with(ending);
    return is_guard ? std::string(callee.substr(start.size(), callee.size() - start.size() - ending.size())) : "";
}

/// The call that a guard() of the kernel's own locks stands for, and otherwise the callee.
std::string effective_callee(const SourceCall& call) {
    constexpr auto guards = std::to_array<std::pair<std::string_view, std::string_view>>({{"mutex", "mutex_lock"},
                                                                                          {"rwsem_read", "down_read"},
                                                                                          {"rwsem_write", "down_write"},
                                                                                          {"spinlock", "spin_lock"},
                                                                                          {"raw_spinlock", "spin_lock"},
                                                                                          {"read_lock", "read_lock"},
                                                                                          {"write_lock", "write_lock"},
                                                                                          {"srcu", "srcu_read_lock"}});
    const std::string guard = guard_in(call.callee, "_constructor");
    for (const auto& [name, function] : guards) {
        if (guard.starts_with(name) && !guard.ends_with("_init")) {
            return std::string(function);
        }
    }
    return call.callee;
}

struct LockCall {
    Wait lock;
    bool releases = false;
    bool may_fail = false;
};

std::optional<LockCall> lock_call(const std::string& callee) {
    const std::string_view name = bare(callee);
    LockCall call{{}, contains(name, "unlock") || starts_with_any(name, "up_ percpu_up_"), contains(name, "trylock")};
    const Operation operation = operation_named(name);
    if (starts_with_any(name, "rtnl_lock rtnl_unlock rtnl_trylock rtnl_net_lock rtnl_net_unlock rtnl_net_trylock") &&
        !callee.starts_with("__rtnl_net")) {
        call.lock = {WaitKind::mutex, Mode::write, "rtnl_mutex"};
    } else if (name.starts_with("lock_sock") || name == "release_sock") {
        call = {{WaitKind::socket, Mode::write, "sk_lock"}, name == "release_sock"};
    } else if (operation.type == Type::mutex || operation.type == Type::rwsem) {
        call.lock = {operation.type == Type::mutex ? WaitKind::mutex : WaitKind::rwsem, operation.mode};
    } else if (spins(operation.type) && !contains(name, "init")) {
        call.lock = {WaitKind::spinlock, operation.mode};
    } else if (starts_with_any(name, "srcu_read_lock srcu_read_unlock") && !contains(name, "held")) {
        call.lock = {WaitKind::srcu, Mode::read};
    } else {
        return std::nullopt;
    }
    return call;
}

SourceUse use_at(const SourceFunction& function, const SourceCall& call, const Wait& wait) {
    Object object = call.arguments.empty() ? Object{} : call.arguments.front();
    if (!wait.lock.empty()) {
        object = {std::string(wait.lock), std::string(wait.lock), wait.kind != WaitKind::socket};
    }
    return {object, wait, function.name, fmt::format("{}:{}", function.file, call.line)};
}

/// From a callee's terms into its caller's. A header's inline function is no place that a reader would look for.
void translate(SourceUse& use, const SourceFunction& caller, const SourceCall& call) {
    if (const auto parameter = use.object.parameter) {
        use.object = *parameter < call.arguments.size() ? call.arguments[*parameter] : Object{};
    }
    if (contains(use.place, ".h:")) {
        use.function = caller.name;
        use.place = fmt::format("{}:{}", caller.file, call.line);
    }
}

/// What the call waits for, if its first argument or its name says so.
std::optional<Wait> wait_at(const SourceCall& call) {
    const std::string callee = effective_callee(call);
    if (const std::optional<LockCall> lock = lock_call(callee)) {
        return lock->releases || lock->may_fail || lock->lock.kind == WaitKind::srcu ? std::nullopt
                                                                                     : std::optional(lock->lock);
    }
    const std::optional<Wait> wait = wait_named(callee);
    if (!wait || (is_lock(wait->kind) && wait->kind != WaitKind::semaphore) ||
        (wait->kind == WaitKind::unknown && !callee.starts_with("prepare_to_wait"))) {
        return std::nullopt;
    }
    return wait;
}

std::set<std::string> callers_in(const Unit& unit, const std::function<bool(const SourceCall&)>& test) {
    std::set<std::string> callers;
    for (const auto& [name, function] : unit.functions) {
        if (std::ranges::any_of(function.blocks,
                                [&](const auto& block) { return std::ranges::any_of(block.second.calls, test); })) {
            callers.insert(name);
        }
    }
    return callers;
}

}  // namespace

bool Program::is_called_by_name(const std::string& function) const {
    return std::ranges::any_of(units_, [&](const Unit& unit) {
        return !callers_in(unit, [&](const SourceCall& call) { return call.callee == function; }).empty();
    });
}

void Program::Locks::then(const Locks& later) {
    for (const SourceUse& lock : later.released) {
        const auto latest =
            std::find_if(held.rbegin(), held.rend(), [&](const SourceUse& other) { return is_same_lock(lock, other); });
        if (latest != held.rend()) {
            held.erase(std::next(latest).base());
        } else if (!has(released, lock)) {
            released.push_back(lock);
        }
    }
    held.insert(held.end(), later.held.begin(), later.held.end());
}

bool Program::Locks::meet(const Locks& other) {
    bool changed = std::erase_if(held, [&](const SourceUse& lock) { return !has(other.held, lock); }) != 0;
    for (const SourceUse& lock : other.released) {
        if (!has(released, lock)) {
            released.push_back(lock);
            changed = true;
        }
    }
    return changed;
}

void Program::read(std::set<std::string> functions) {
    std::erase_if(functions, is_plumbing);
    for (Unit& unit : supplier_.definers(functions)) {
        units_.push_back(std::move(unit));
    }
}

std::vector<Program::Definition> Program::definitions_of(const std::string& name) const {
    std::vector<Definition> definitions;
    for (const Unit& unit : units_) {
        const auto found = unit.functions.find(name);
        if (found != unit.functions.end() &&
            std::none_of(definitions.begin(), definitions.end(),
                         [&](const Definition& other) { return other.function->file == found->second.file; })) {
            definitions.push_back({&unit, &found->second});
        }
    }
    return definitions;
}

Program::Definition Program::callee_of(const Definition& caller, const SourceCall& call) const {
    if (const auto own = caller.unit->functions.find(call.callee); own != caller.unit->functions.end()) {
        return {caller.unit, &own->second};
    }
    const std::vector<Definition> others = definitions_of(call.callee);
    return others.size() == 1 ? others.front() : Definition{};
}

void Program::apply(const Definition& caller, const SourceCall& call, bool has_succeeded, Locks& locks) {
    if (const std::string guard = guard_in(call.callee, "_destructor"); !guard.empty()) {
        const auto latest = std::find_if(locks.held.rbegin(), locks.held.rend(),
                                         [&](const SourceUse& lock) { return lock.guard.starts_with(guard); });
        if (latest != locks.held.rend()) {
            locks.held.erase(std::next(latest).base());
        }
        return;
    }
    Locks change;
    if (const std::optional<LockCall> lock = lock_call(effective_callee(call))) {
        if (lock->may_fail == has_succeeded) {
            (lock->releases ? change.released : change.held).push_back(use_at(*caller.function, call, lock->lock));
        }
    } else if (const Definition callee = callee_of(caller, call); callee.function != nullptr && !has_succeeded) {
        change = flow_of(callee).at_exit;
        for (std::vector<SourceUse>* uses : {&change.held, &change.released}) {
            for (SourceUse& use : *uses) {
                translate(use, *caller.function, call);
            }
        }
    }
    for (SourceUse& lock : change.held) {
        lock.guard = guard_in(call.callee, "_constructor");
    }
    locks.then(change);
}

const Program::Flow& Program::flow_of(const Definition& definition) {
    // A function that calls itself finds this entry, with no effect in it yet.
    const auto [known, is_new] = flows_.try_emplace(definition.function);
    if (!is_new) {
        return known->second;
    }
    const std::map<int, BasicBlock>& blocks = definition.function->blocks;
    std::map<int, Locks> entries{{entry_block, {}}};
    std::map<const SourceCall*, Locks> before;
    for (std::deque<int> pending{entry_block}; !pending.empty(); pending.pop_front()) {
        const auto block = blocks.find(pending.front());
        if (block == blocks.end()) {
            continue;
        }
        Locks locks = entries[block->first];
        for (const SourceCall& call : block->second.calls) {
            before[&call] = locks;
            apply(definition, call, false, locks);
        }
        for (const int next : block->second.successors) {
            Locks on_edge = locks;
            if (const auto& test = block->second.test; test && test->second == next) {
                apply(definition, block->second.calls[test->first], true, on_edge);
            }
            if (const auto [entry, is_first] = entries.try_emplace(next, on_edge);
                is_first || entry->second.meet(on_edge)) {
                pending.push_back(next);
            }
        }
    }
    Flow flow{{before.begin(), before.end()}, entries[exit_block]};
    std::stable_sort(flow.calls.begin(), flow.calls.end(),
                     [](const auto& left, const auto& right) { return left.first->line < right.first->line; });
    return known->second = std::move(flow);
}

std::vector<Program::Site> Program::sites_in(const Definition& definition, const Test& test, int depth,
                                             std::set<std::pair<const SourceFunction*, int>>& barren) {
    std::vector<Site> sites;
    if (barren.contains({definition.function, depth})) {
        return sites;
    }
    for (const auto& [call, locks] : flow_of(definition).calls) {
        if (test(*call)) {
            sites.push_back({locks, use_at(*definition.function, *call, wait_at(*call).value_or(Wait{})), call->line});
        } else if (const Definition callee = callee_of(definition, *call);
                   callee.function != nullptr && !wait_at(*call) && !call->callee.starts_with("trace_") &&
                   sites.size() < most_sites) {
            // What a header defines is as good as written out here.
            const int left =
                depth - (callee.function->file.ends_with(".h") && !definition.function->file.ends_with(".h") ? 0 : 1);
            for (Site& site : left < -2 || (left < 0 && !callee.function->file.ends_with(".h"))
                                  ? std::vector<Site>{}
                                  : sites_in(callee, test, left, barren)) {
                translate(site.use, *definition.function, *call);
                for (std::vector<SourceUse>* uses : {&site.locks.held, &site.locks.released}) {
                    for (SourceUse& use : *uses) {
                        translate(use, *definition.function, *call);
                    }
                }
                sites.push_back({locks, std::move(site.use), call->line});
                sites.back().locks.then(site.locks);
            }
        }
    }
    if (sites.empty()) {
        barren.emplace(definition.function, depth);
    }
    return sites;
}

std::vector<Program::Site> Program::nearest_sites(const TraceFrame& frame, const Test& test, int deepest) {
    const std::vector<Definition> definitions = definitions_of(frame.function);
    const int line = frame.line != 0 ? frame.line : supplier_.line_of(frame);
    std::set<std::pair<const SourceFunction*, int>> barren;
    std::vector<Site> nearest;
    for (int depth = 0; depth <= deepest && (nearest.empty() || line != 0); ++depth) {
        std::vector<Site> sites;
        for (const Definition& definition : definitions) {
            const std::vector<Site> more = sites_in(definition, test, depth, barren);
            sites.insert(sites.end(), more.begin(), more.end());
        }
        nearest = nearest.empty() ? sites : nearest;
        // A line that has no such call is that of another version.
        if (std::erase_if(sites, [line](const Site& site) { return site.line != line; }); !sites.empty()) {
            return sites;
        }
    }
    return nearest;
}

std::vector<Program::Site> Program::calls_between(const TraceFrame& outer, const TraceFrame& inner,
                                                  std::vector<std::string>& misfits) {
    const std::vector<Definition> definitions = definitions_of(outer.function);
    if (definitions.empty()) {
        return {};
    }
    std::vector<Site> sites = nearest_sites(
        outer, [&](const SourceCall& call) { return call.callee == inner.function; }, most_hidden_frames);
    if (!sites.empty()) {
        return sites;
    }
    sites = nearest_sites(
        outer, [](const SourceCall& call) { return call.callee.empty(); }, 1);
    // What others call by name is seldom called through a pointer, unless a tail call has hidden a frame.
    if (!sites.empty() && !is_called_by_name(inner.function)) {
        return sites;
    }
    for (Site& site : sites) {
        for (SourceUse& lock : site.locks.held) {
            lock.is_uncertain = true;
        }
    }
    std::set<std::string> taken;
    for (const auto& [call, locks] : flow_of(definitions.front()).calls) {
        for (const SourceUse& lock : locks.held) {
            taken.insert(lock.object.name);
        }
    }
    if (!taken.empty()) {
        misfits.push_back(
            fmt::format("In this tree {}() does not call {}(), so the source cannot show whether it holds {} there.",
                        outer.function, inner.function, join({taken.begin(), taken.end()}, " or ")));
    }
    return sites;
}

SourceTrace Program::follow(const std::vector<TraceFrame>& frames, const Wait& wait) {
    SourceTrace trace;
    if (frames.empty()) {
        return trace;
    }
    Locks outer;
    std::vector<std::string> absent;
    for (std::size_t index = frames.size(); index-- > 0;) {
        if (!is_plumbing(frames[index].function) && definitions_of(frames[index].function).empty() &&
            !contains(lowered(frames[index].function), "sys_")) {
            absent.push_back(frames[index].function + "()");
        }
        const std::vector<Site> sites = index == 0 || is_plumbing(frames[index].function)
                                            ? std::vector<Site>{}
                                            : calls_between(frames[index], frames[index - 1], trace.misfits);
        Locks change;
        for (const Site& site : sites) {
            for (SourceUse lock : site.locks.held) {
                lock.is_uncertain =
                    lock.is_uncertain || std::any_of(sites.begin(), sites.end(),
                                                     [&](const Site& other) { return !has(other.locks.held, lock); });
                if (!has(change.held, lock)) {
                    change.held.push_back(std::move(lock));
                }
            }
            change.released.insert(change.released.end(), site.locks.released.begin(), site.locks.released.end());
        }
        outer.then(change);
    }
    if (!absent.empty()) {
        trace.misfits.push_back(fmt::format(
            "The source of {} is not in this tree, or does not compile for x86-64, so locks taken there are missed.",
            in_words(absent)));
    }
    const auto fits = [&](const SourceCall& call) {
        const std::optional<Wait> found = wait_at(call);
        if (found && wait.kind == WaitKind::unknown) {
            return found->kind != WaitKind::spinlock && found->kind != WaitKind::sleep;
        }
        return found && found->kind == wait.kind &&
               (wait.mode == Mode::unknown || found->mode == Mode::unknown || found->mode == wait.mode) &&
               (wait.lock.empty() || found->lock == wait.lock);
    };
    for (const Site& site : nearest_sites(frames.front(), fits, 2)) {
        Locks locks = outer;
        locks.then(site.locks);
        const auto is_alike = [&](const SourceWait& other) {
            return is_same_lock(other.awaited, site.use) && std::ranges::equal(other.held, locks.held, is_same_lock);
        };
        if (std::none_of(trace.waits.begin(), trace.waits.end(), is_alike)) {
            trace.waits.push_back({site.use, locks.held});
        }
    }
    if (trace.waits.empty() && wait.kind != WaitKind::unknown && !definitions_of(frames.front().function).empty()) {
        trace.misfits.push_back(
            fmt::format("In this tree {}() does not wait for {}.", frames.front().function, description_of(wait.kind)));
    }
    trace.held = trace.waits.empty() ? outer.held : trace.waits.front().held;
    for (const SourceWait& each : trace.waits) {
        std::erase_if(trace.held, [&](const SourceUse& lock) { return !has(each.held, lock); });
    }
    return trace;
}

std::vector<std::string> Program::devices_to_run(const std::set<std::string>& functions,
                                                 const std::set<std::string>& others) {
    if (units_.empty()) {
        read(others);
    }
    const auto files_of = [&](const std::string& function) {
        std::set<std::string> files;
        for (const Definition& definition : definitions_of(function)) {
            files.insert(definition.unit->file);
        }
        return files;
    };
    std::set<std::string> all;
    for (const std::string& function : functions) {
        std::set<std::string> files = files_of(function);
        if (!is_plumbing(function) && supplier_.devices_for(files).empty()) {
            return {};
        }
    }
    for (const std::string& function : others) {
        all.merge(files_of(function));
    }
    std::vector<std::string> devices = supplier_.devices_for(all);
    std::erase(devices, "any");
    return devices;
}

std::set<std::string> Program::counterparts_of(const SourceUse& awaited) {
    const Object& object = awaited.object;
    std::set<std::string> found;
    const auto search = [&](const Unit& unit) {
        if (awaited.wait.kind == WaitKind::workqueue || awaited.wait.kind == WaitKind::work) {
            const auto [first, last] =
                (awaited.wait.kind == WaitKind::work ? unit.work_functions : unit.queue_names).equal_range(object.key);
            std::for_each(first, last, [&](const auto& entry) { found.insert(entry.second); });
            return;
        }
        found.merge(callers_in(unit, [&](const SourceCall& call) {
            return starts_with_any(bare(call.callee), "complete wake_up") && !call.arguments.empty() &&
                   call.arguments[0].key == object.key;
        }));
    };
    if (object.key.empty()) {
        return found;
    }
    std::for_each(units_.begin(), units_.end(), search);
    if (found.empty() && !contains(object.key, "::")) {
        for (Unit& unit : supplier_.users(object.name.substr(object.name.find_last_of(">.&") + 1),
                                          object.is_global ? "" : awaited.place.substr(0, awaited.place.find(':')))) {
            search(units_.emplace_back(std::move(unit)));
        }
    }
    return found;
}

}  // namespace verbsim::sim::reader
