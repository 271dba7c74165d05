// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/claim.hpp"

#include <fmt/core.h>

#include "sim/reader/characters.hpp"

namespace verbsim::sim::reader {
namespace {

constexpr int spin_wait = 2;
/// Since this version the picture has rlock() for a reader, so that lock() means a writer.
constexpr int picture_has_modes = 604;

/// The usage characters alternate between writers and readers.
Mode only_mode(const Mention& lock) {
    bool written = false;
    bool read = false;
    for (std::size_t index = 0; index < lock.usage.size(); ++index) {
        (index % 2 == 1 ? read : written) |= lock.usage[index] != '.';
    }
    return written == read ? Mode::unknown : read ? Mode::read : Mode::write;
}

std::string function_at(const Mention& lock) {
    return operation_of(lock.site).caller;
}

Link link_of(const Mention& lock, const Stack& stack) {
    Link link{.lock = lock, .stack = stack, .taken = operation_of(stack.empty() ? lock.site : stack)};
    if (link.taken.caller.empty()) {
        link.taken.caller = function_at(lock);
    }
    return link;
}

Side side_of(const Stack& stack, Mode mode) {
    Side side{stack, operation_of(stack)};
    side.taken.mode = mode != Mode::unknown ? mode : side.taken.mode;
    return side;
}

class Interpreter {
public:
    explicit Interpreter(const Splat& splat) : splat_(splat) {
        claim_.task = splat.task;
        claim_.version = splat.version;
        claim_.message = splat.message;
        claim_.modules = splat.modules;
        claim_.is_preempt_rt = std::ranges::any_of(splat.modules, [](const auto& entry) {
            return starts_with_any(entry.first, "rt_spin_lock rt_read_lock rt_write_lock");
        });
        claim_.interrupts_off = splat.interrupts_off;
        claim_.ranks_raw_locks = ranks_raw_locks();
    }

    Reading run() && {
        const std::optional<Kind> kind = splat_.kind ? splat_.kind : guess_kind();
        if (!kind) {
            return {{}, "a piece of a lockdep report, without its title, its two locks or its numbered chain"};
        }
        claim_.kind = *kind;
        if (const std::string_view missing = interpret(); !missing.empty()) {
            return {{}, fmt::format("part of a report of the kind {}, without {}", name_of(*kind), missing)};
        }
        for (Link& link : claim_.links) {
            const Mode only = only_mode(link.lock);
            link.taken.mode = link.taken.mode == Mode::unknown ? only : link.taken.mode;
            link.held_mode = link.held_mode == Mode::unknown ? only : link.held_mode;
            claim_.locks.push_back(link.lock.name);
        }
        if (*kind == Kind::recursive_locking) {
            claim_.locks.push_back(claim_.locks.front());
        } else if (*kind == Kind::irq_inversion && splat_.subject_is_safe == false) {
            std::reverse(claim_.locks.begin(), claim_.locks.end());
        }
        for (const auto& [number, lock] : splat_.holding) {
            if (!has_link(lock.name)) {
                claim_.bystanders.push_back(lock);
            }
        }
        return {std::move(claim_)};
    }

private:
    [[nodiscard]] bool ranks_raw_locks() const {
        const auto shows_it = [](const Mention& lock) {
            return lock.wait_type == 4 ||
                   (lock.wait_type == 3 &&
                    (lock.name.starts_with("rcu_read_lock") || lock.usage.find_first_of("-?") != std::string::npos));
        };
        const auto any = [&](const std::map<int, Mention>& list) {
            return std::any_of(list.begin(), list.end(), [&](const auto& entry) { return shows_it(entry.second); });
        };
        return splat_.context == 5 || shows_it(splat_.subject) || any(splat_.holding) || any(splat_.chain) ||
               (splat_.subject.wait_type == 3 && spins(operation_of(splat_.backtrace).type));
    }

    [[nodiscard]] std::optional<Kind> guess_kind() const {
        if (!splat_.subject.name.empty() && !splat_.held.name.empty()) {
            return splat_.subject.name == splat_.held.name ? Kind::recursive_locking : Kind::circular_locking;
        }
        if (splat_.picture.size() == 4) {
            return splat_.picture_has_interrupt ? Kind::irq_inversion : Kind::circular_locking;
        }
        if (splat_.picture.size() == 2 && splat_.picture[0].name == splat_.picture[1].name) {
            return splat_.picture_has_interrupt ? Kind::irq_inconsistent : Kind::recursive_locking;
        }
        return splat_.registered.empty() ? std::nullopt : std::optional(Kind::irq_inconsistent);
    }

    /// Each of these returns what is missing, if the report cannot do without it.
    std::string_view interpret() {
        switch (claim_.kind) {
            case Kind::recursive_locking:
                return interpret_recursion();
            case Kind::circular_locking:
                return interpret_cycle();
            case Kind::irq_inconsistent:
                return interpret_inconsistency();
            case Kind::irq_inversion:
                return interpret_inversion();
            default:
                return interpret_violation();
        }
    }

    [[nodiscard]] bool has_link(const std::string& name) const {
        return std::any_of(claim_.links.begin(), claim_.links.end(),
                           [&](const Link& link) { return link.lock.name == name; });
    }

    /// The report's own line or, if it has none, a row of a picture that has all its rows.
    Mention or_picture(const Mention& lock, std::size_t row, std::size_t rows) {
        if (!lock.name.empty() || splat_.picture.size() != rows) {
            return lock;
        }
        claim_.source = Source::kernel_picture;
        for (const auto& [number, held] : splat_.holding) {
            if (row == 0 && held.name == splat_.picture[row].name) {
                return held;
            }
        }
        return {splat_.picture[row].name};
    }

    void note_holder(Link& link, const Mention& held) const {
        link.holder = function_at(held);
        link.held_mode = operation_of(held.site).mode;
        if (splat_.picture.size() == 4 && splat_.picture[0].name == link.lock.name &&
            (splat_.picture[0].mode == Mode::read || splat_.version >= picture_has_modes)) {
            link.held_mode = splat_.picture[0].mode == Mode::read ? Mode::read : Mode::write;
        }
    }

    std::string_view interpret_recursion() {
        const Mention held = or_picture(splat_.held, 0, 2);
        const Mention wanted = splat_.subject.name.empty() ? Mention{held.name, held.usage} : splat_.subject;
        if (held.name.empty()) {
            return wanted.name.empty() ? "the lock's name" : "the lock that \"is already held\"";
        }
        Link& link = claim_.links.emplace_back(link_of(wanted, splat_.backtrace));
        note_holder(link, held);
        if (!wanted.address.empty() && wanted.address.size() == held.address.size()) {
            claim_.identity = wanted.address == held.address ? Identity::same : Identity::different;
        }
        return "";
    }

    std::string_view interpret_cycle() {
        const std::map<int, Mention>& chain = splat_.chain;
        const bool whole = chain.size() >= 2 && chain.contains(0) && splat_.chain_from_top;
        const Mention first = chain.contains(0) ? chain.at(0) : or_picture(splat_.subject, 3, 4);
        const Mention held = whole ? splat_.held : or_picture(splat_.held, 0, 4);
        if (first.name.empty()) {
            return "the lock that the task \"is trying to acquire\" (#0 of the chain)";
        }
        claim_.links.push_back(link_of(first, first.stack.empty() ? splat_.backtrace : first.stack));
        if (first.name == splat_.subject.name) {
            claim_.links[0].lock.address = splat_.subject.address;
        }
        if (splat_.picture.size() == 4 && splat_.picture[3].name == first.name) {
            Operation& taken = claim_.links[0].taken;
            taken.mode = splat_.picture[3].mode == Mode::read ? Mode::read : taken.mode;
            taken.type = splat_.picture[3].sync ? Type::srcu : taken.type;
        }
        int previous = 0;
        for (const auto& [number, lock] : chain) {
            if (number != 0) {
                claim_.links.push_back(link_of(lock, lock.stack));
                claim_.links.back().after_gap = number != previous + 1;
                previous = number;
            }
        }
        if (!held.name.empty() && !has_link(held.name)) {
            // The picture's second row is the lock that leads directly to the held one.
            const bool drawn = splat_.picture.size() == 4 && splat_.picture[0].name == held.name;
            if (drawn && !has_link(splat_.picture[1].name) && splat_.picture[1].name != held.name) {
                claim_.links.push_back({.lock = {splat_.picture[1].name}, .after_gap = true});
            }
            const bool direct = drawn && splat_.picture[1].name == claim_.links.back().lock.name;
            claim_.links.push_back({.lock = held, .after_gap = !direct});
        }
        if (claim_.links.size() < 2) {
            return "the lock that \"is already held\" or the rest of the numbered chain";
        }
        if (chain.size() >= 2) {
            claim_.source = Source::report;
        }
        Link& last = claim_.links.back();
        note_holder(last, last.lock.name == held.name ? held : Mention{});
        last.lock.address = last.lock.name == held.name ? held.address : "";
        claim_.links[0].after_gap = held.name.empty() && !splat_.chain_from_top;
        return "";
    }

    /// The first state that the report prints for that side.
    [[nodiscard]] State state(bool inside) const {
        const auto found = std::find_if(splat_.states.begin(), splat_.states.end(),
                                        [inside](const State& entry) { return entry.inside == inside; });
        return found != splat_.states.end() ? *found : State{};
    }

    void note_interrupt() {
        claim_.interrupt = splat_.states.empty() ? interrupt_of(splat_.backtrace) : splat_.states.front().interrupt;
    }

    std::string_view interpret_inconsistency() {
        const Mention lock = or_picture(splat_.subject, 0, 2);
        if (lock.name.empty()) {
            return "the lock that the task \"takes\"";
        }
        note_interrupt();
        const bool now_inside =
            splat_.states.empty() ? interrupt_of(splat_.backtrace) != Interrupt::none : !splat_.states.front().inside;
        const Stack& now = splat_.backtrace.empty() ? lock.site : splat_.backtrace;
        claim_.handler = side_of(now_inside ? now : splat_.registered, state(true).mode);
        claim_.interrupted = side_of(now_inside ? splat_.registered : now, state(false).mode);
        claim_.links.push_back(link_of(lock, claim_.handler.stack));
        return "";
    }

    /// A list of dependencies, turned to run from one lock to another; empty if there is none that does. Each entry's
    /// stack is then where it was taken under the one before.
    [[nodiscard]] std::vector<Mention> listed_path(const std::string& from, const std::string& to) const {
        for (std::vector<Mention> list : splat_.dependencies) {
            if (list.size() >= 2 && list.front().name == from && list.back().name == to) {
                for (std::size_t index = list.size() - 1; index > 0; --index) {
                    list[index].stack = list[index - 1].stack;
                }
                return list;
            }
            if (list.size() >= 2 && list.front().name == to && list.back().name == from) {
                return {list.rbegin(), list.rend()};
            }
        }
        return {};
    }

    void extend_to(const Mention& lock) {
        for (const Mention& step : listed_path(claim_.links.back().lock.name, lock.name)) {
            if (!has_link(step.name)) {
                claim_.links.push_back(link_of({step.name, step.usage, step.wait_type}, step.stack));
            }
        }
        if (!lock.name.empty() && !has_link(lock.name)) {
            const bool direct = splat_.picture.size() == 4 && splat_.picture[1].name == claim_.links.back().lock.name &&
                                splat_.picture[2].name == lock.name && splat_.picture[0].name == lock.name;
            claim_.links.push_back({.lock = lock, .after_gap = !direct});
        }
    }

    [[nodiscard]] Stack stack_for(const Mention& lock, bool inside) const {
        for (const auto& list : splat_.dependencies) {
            for (const Mention& entry : list) {
                const auto& stacks = inside ? entry.inside : entry.enabled;
                if (lock.stack.empty() && entry.name == lock.name && stacks.contains(claim_.interrupt)) {
                    return stacks.at(claim_.interrupt);
                }
            }
        }
        if (splat_.subject_is_safe == inside) {
            return splat_.backtrace.empty() ? lock.site : splat_.backtrace;
        }
        return lock.stack;
    }

    std::string_view interpret_inversion() {
        Mention safe = or_picture(splat_.subject_is_safe == true ? splat_.subject : splat_.safe, 1, 4);
        Mention unsafe = or_picture(splat_.subject_is_safe == false ? splat_.subject : splat_.unsafe, 0, 4);
        if (safe.name.empty() || unsafe.name.empty()) {
            return "both the interrupt-safe and the interrupt-unsafe lock";
        }
        note_interrupt();
        claim_.handler = side_of(stack_for(safe, true), state(true).mode);
        claim_.interrupted = side_of(stack_for(unsafe, false), state(false).mode);
        claim_.links.push_back(link_of(safe, claim_.handler.stack));
        if (!splat_.subject_is_safe && !splat_.held.name.empty() && !splat_.subject.name.empty()) {
            extend_to(splat_.held);
            claim_.links.back().holder = function_at(splat_.held);
            if (!has_link(splat_.subject.name)) {
                claim_.links.push_back(link_of(splat_.subject, splat_.backtrace));
            }
        } else if (splat_.picture.size() == 4 && listed_path(safe.name, unsafe.name).empty()) {
            extend_to({splat_.picture[2].name});
        }
        extend_to(unsafe);
        if (Link& last = claim_.links.back();
            claim_.links.size() == 2 && last.stack.empty() && !last.after_gap && !splat_.subject_is_safe) {
            last = link_of(last.lock, splat_.backtrace);
        }
        return "";
    }

    void add_held(const Mention& lock) {
        if (!lock.name.empty() && !has_link(lock.name)) {
            Link& link = claim_.links.emplace_back(link_of(lock, {}));
            link.holder = link.taken.caller;
        }
    }

    [[nodiscard]] bool forbids_sleep(const Mention& lock) const {
        const Type type = type_of(link_of(lock, {}), claim_.ranks_raw_locks);
        // A timer's class is listed among the locks while its function runs.
        return (spins(type) && function_at(lock) != "call_timer_fn") || type == Type::rcu;
    }

    void add_atomic_locks() {
        const std::string disabler = operation_of(splat_.preemption_site).caller;
        const Mention* candidate = nullptr;
        for (const auto& [number, lock] : splat_.holding) {
            if (forbids_sleep(lock)) {
                add_held(lock);
            } else if (lock.wait_type == -1 && type_of(link_of(lock, {}), false) == Type::unknown &&
                       (disabler.empty() || disabler == function_at(lock))) {
                candidate = &lock;
            }
        }
        if (claim_.links.empty() && candidate != nullptr && claim_.interrupt == Interrupt::none) {
            add_held(*candidate);
            claim_.culprit_guessed = disabler.empty();
        }
    }

    /// The held lock that is strictest about waiting, if it is stricter than the subject.
    void add_strictest_lock() {
        const Mention* strictest = &splat_.subject;
        for (const auto& [number, lock] : splat_.holding) {
            if (lock.wait_type > 0 && lock.wait_type < strictest->wait_type) {
                strictest = &lock;
            }
        }
        if (strictest != &splat_.subject) {
            add_held(*strictest);
        } else if (splat_.context > 0 && splat_.context < splat_.subject.wait_type) {
            claim_.interrupt = splat_.context == spin_wait && claim_.interrupt != Interrupt::softirq
                                   ? Interrupt::hardirq
                                   : Interrupt::softirq;
        }
    }

    std::string_view interpret_violation() {
        claim_.fault = side_of(splat_.backtrace.empty() ? splat_.subject.site : splat_.backtrace, Mode::unknown);
        claim_.interrupt = interrupt_of(splat_.backtrace);
        if (claim_.kind == Kind::sleep_in_atomic) {
            add_atomic_locks();
            return splat_.backtrace.empty() && claim_.links.empty() ? "the held locks or the call trace" : "";
        }
        if (claim_.kind == Kind::rcu_usage || claim_.kind == Kind::lock_held_at_exit) {
            for (const auto& [number, lock] : splat_.holding) {
                add_held(lock);
            }
            if (claim_.kind == Kind::rcu_usage) {
                return splat_.message.empty() && splat_.backtrace.empty() ? "RCU's complaint or the call trace" : "";
            }
            return claim_.links.empty() ? "the list of held locks" : "";
        }
        if (splat_.subject.name.empty()) {
            return "the lock's name";
        }
        if (claim_.kind == Kind::invalid_wait_context) {
            add_strictest_lock();
            if (claim_.links.empty() && claim_.interrupt == Interrupt::none) {
                return "the held lock or the context that forbids the wait";
            }
        }
        claim_.links.push_back(
            link_of(splat_.subject, claim_.kind == Kind::held_lock_freed ? Stack{} : splat_.backtrace));
        return "";
    }

    const Splat& splat_;
    Claim claim_;
};

}  // namespace

Reading claim_of(const Splat& splat) {
    return Interpreter(splat).run();
}

Type type_of(const Link& link, bool ranks_raw_locks) {
    const Mention& lock = link.lock;
    const std::string& name = lock.name;
    if (name.starts_with("(wq_completion)")) {
        return Type::workqueue;
    }
    if (name.starts_with("(work_completion)") || link.taken.starts_work) {
        return Type::work;
    }
    if (name.starts_with("rcu_read_lock") && !name.starts_with("rcu_read_lock_trace")) {
        return Type::rcu;
    }
    const bool raw = ranks_raw_locks && lock.wait_type == spin_wait;
    if (link.taken.type != Type::unknown && link.taken.type != Type::rcu) {
        return link.taken.type == Type::spinlock && raw ? Type::raw_spinlock : link.taken.type;
    }
    if (contains(name, "srcu") && !contains_any(name, "lock mutex") && lock.wait_type <= 0) {
        return Type::srcu;
    }
    if (lock.wait_type == 0) {
        return Type::unknown;
    }
    const bool has_readers = (lock.usage.size() >= 4 && (lock.usage[1] != '.' || lock.usage[3] != '.')) ||
                             link.taken.mode == Mode::read || link.held_mode == Mode::read;
    const bool in_interrupts = lock.usage.substr(0, 4).find_first_of("-?") != std::string::npos;
    const bool sleeps_by_name = contains_any(name, "mutex sem");
    if (lock.wait_type > 0 ? lock.wait_type <= spin_wait + (ranks_raw_locks ? 1 : 0)
                           : contains_any(name, "rlock spin sem).lock") || (in_interrupts && !sleeps_by_name)) {
        return has_readers ? Type::rwlock : raw ? Type::raw_spinlock : Type::spinlock;
    }
    if (lock.wait_type > 0 || sleeps_by_name) {
        return has_readers || (contains(name, "sem") && lock.usage.empty()) ? Type::rwsem : Type::mutex;
    }
    return Type::unknown;
}

}  // namespace verbsim::sim::reader
