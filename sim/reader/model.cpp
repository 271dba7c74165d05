// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/model.hpp"

#include <fmt/core.h>

#include "sim/reader/characters.hpp"
#include "sim/reader/doubts.hpp"
#include "sim/reader/wording.hpp"

namespace verbsim::sim::reader {
namespace {

/// A search soon lines up this many tasks by itself. More of them wait for each other by sleeping.
constexpr std::size_t most_unaided_paths = 3;

bool has_readers(const Link& link) {
    return link.taken.mode == Mode::read || link.held_mode == Mode::read ||
           (link.lock.usage.size() >= 4 && link.lock.usage[1] != '.');
}

class Modeller {
public:
    explicit Modeller(const Claim& claim) : claim_(claim), links_(claim.links) {}

    Model run() && {
        choose_types();
        share_classes();
        if (is_cycle(claim_.kind)) {
            model_cycle();
        } else if (predicts_hang(claim_.kind)) {
            model_interrupt();
        } else {
            model_violation();
        }
        return std::move(model_);
    }

private:
    [[nodiscard]] std::size_t after(std::size_t link) const { return (link + 1) % links_.size(); }
    [[nodiscard]] std::size_t before(std::size_t link) const { return (link + links_.size() - 1) % links_.size(); }

    void choose_types() {
        const bool cycle = is_cycle(claim_.kind);
        const bool interrupts = !cycle && predicts_hang(claim_.kind);
        for (const Link& link : links_) {
            Lock lock{link.lock.name, type_of(link, claim_.ranks_raw_locks), false, model_.locks.size()};
            const bool unusable = cycle        ? lock.type == Type::rcu
                                  : interrupts ? !spins(lock.type)
                                               : is_callback(lock.type);
            lock.stand_in =
                lock.type == Type::unknown ? link.lock.wait_type == 0 || !meaning_of(lock.name).empty() : unusable;
            lock.type = unusable ? Type::unknown : lock.type;
            if (cycle && is_per_cpu(lock.name)) {
                lock.type = Type::mutex;
                lock.stand_in = true;
            } else if (cycle && claim_.is_preempt_rt && (lock.type == Type::spinlock || lock.type == Type::rwlock)) {
                lock.type = lock.type == Type::spinlock ? Type::mutex : Type::rwsem;
            }
            model_.locks.push_back(std::move(lock));
        }
        auto& locks = model_.locks;
        for (std::size_t index = 0; index < links_.size() && cycle && links_.size() > 1; ++index) {
            if (links_[index].taken.starts_work && locks[index].type == Type::work && !links_[index].after_gap) {
                locks[before(index)].type = Type::workqueue;
                locks[before(index)].stand_in = false;
            }
        }
        // Whatever is taken under a spinning lock has to spin too.
        for (std::size_t round = 0; round < links_.size(); ++round) {
            for (std::size_t index = 0; index < links_.size(); ++index) {
                const Type outer = cycle || index != 0 ? locks[before(index)].type : Type::unknown;
                if (locks[index].type == Type::unknown &&
                    (interrupts || spins(outer) || outer == Type::timer || outer == Type::rcu ||
                     claim_.kind == Kind::sleep_in_atomic)) {
                    locks[index].type = has_readers(links_[index]) ? Type::rwlock : Type::spinlock;
                }
            }
        }
        for (std::size_t index = 0; index < links_.size(); ++index) {
            Type& type = locks[index].type;
            if (type == Type::unknown || (type == Type::mutex && links_[index].taken.mode == Mode::read)) {
                type = has_readers(links_[index]) ? Type::rwsem : Type::mutex;
            }
        }
    }

    void share_classes() {
        auto& locks = model_.locks;
        for (Lock& lock : locks) {
            const std::string base(base_name(lock.name));
            if (base != lock.name && (lock.type == Type::mutex || lock.type == Type::rwsem)) {
                lock.subclass = static_cast<unsigned>(lock.name.back() - '0');
                lock.name = base;
            }
        }
        for (Lock& lock : locks) {
            for (std::size_t other = 0; other < locks.size(); ++other) {
                if (locks[other].name == lock.name && locks[other].type == lock.type &&
                    locks[other].subclass < locks[lock.key].subclass) {
                    lock.key = other;
                }
            }
        }
    }

    std::size_t add_object_like(std::size_t lock) {
        Lock copy = model_.locks[lock];
        model_.locks.push_back(std::move(copy));
        return model_.locks.size() - 1;
    }

    /// Settles the modes in which a lock is held and waited for, so that the one blocks the other.
    std::pair<Step, Step> contend(std::size_t index, Mode held, Mode wanted, Masking masking, bool in_handler) {
        Lock& lock = model_.locks[index];
        Step holding{index, Mode::write, spins(lock.type) ? masking : Masking::none};
        Step waiting = holding;
        if (lock.type == Type::srcu) {
            holding.mode = Mode::read;
        } else if (lock.type == Type::rwsem || lock.type == Type::rwlock) {
            waiting.mode = wanted == Mode::read ? Mode::read : Mode::write;
            // Such a reader passes a waiting writer, so only a writer can be in its way.
            const bool recursive = lock.type == Type::rwlock && (in_handler || masking == Masking::bottom_halves);
            const bool reads = waiting.mode == Mode::read ? held != Mode::write && !recursive : held == Mode::read;
            holding.mode = reads ? Mode::read : Mode::write;
            lock.needs_writer = reads && waiting.mode == Mode::read;
        }
        return {holding, waiting};
    }

    [[nodiscard]] Path edge_path(std::size_t from, const Step& holding, const Step& waiting) const {
        const Link& next = links_[after(from)];
        Path path{
            .story = edge_sentence(claim_, model_, from), .outer = holder_of(claim_, from), .inner = next.taken.caller};
        if (const Type type = model_.locks[from].type; is_callback(type)) {
            path.context = type == Type::timer ? Context::timer : Context::work;
            path.carrier = from;
            path.outer = callback_of(next.stack);
        } else {
            path.holds = {holding};
        }
        path.act = Act::take;
        path.target = waiting;
        path.target.cancels = next.taken.cancels;
        return path;
    }

    void add_writers(Masking masking, Pause pause) {
        for (std::size_t index = 0; index < model_.locks.size(); ++index) {
            if (const Lock& lock = model_.locks[index]; lock.needs_writer) {
                model_.paths.push_back(
                    {.story = fmt::format(
                         "{} writer of {}, who keeps new readers out while it waits.",
                         index < links_.size() && links_[index].has_waiting_writer ? "A" : "Not in the report: a",
                         lock.name),
                     .outer = "writer",
                     .holds = {{index, Mode::write, spins(lock.type) ? masking : Masking::none}},
                     .pause = spins(lock.type) ? Pause::none : pause});
            }
        }
    }

    [[nodiscard]] bool any_lock(Type type) const {
        return std::any_of(model_.locks.begin(), model_.locks.end(),
                           [type](const Lock& lock) { return lock.type == type; });
    }

    void model_cycle() {
        // A timer's function would otherwise find its lock held by the task that it has interrupted.
        const bool has_timer = any_lock(Type::timer);
        std::vector<std::pair<Step, Step>> steps;
        for (std::size_t index = 0; index < links_.size(); ++index) {
            const Link& link = links_[index];
            const bool reads = link.taken.mode == Mode::read || (link.taken.mode == Mode::unknown &&
                                                                 contains_any(link.taken.caller + link.taken.function,
                                                                              "read_lock might_fault sb_start_"));
            const Masking masking = has_timer                                   ? Masking::bottom_halves
                                    : link.taken.masking == Masking::interrupts ? Masking::interrupts
                                                                                : Masking::none;
            steps.push_back(contend(index, link.held_mode, reads ? Mode::read : Mode::write, masking, false));
        }
        for (std::size_t index = 0; index < links_.size(); ++index) {
            if (is_run_by_queue(claim_, model_, after(index))) {
                model_.locks[after(index)].queue = index;
            } else {
                model_.paths.push_back(edge_path(index, steps[index].first, steps[after(index)].second));
            }
        }
        if (claim_.identity == Identity::different && !is_callback(model_.locks[0].type)) {
            Path opposite = model_.paths[0];
            opposite.story = "Not in the report: another task, which takes the same two objects in the opposite order.";
            opposite.unless_distinct = true;
            opposite.outer = opposite.inner = "opposite_order";
            opposite.holds[0].lock = model_.paths[0].target.lock = add_object_like(0);
            model_.paths.push_back(std::move(opposite));
        } else {
            add_twin();
        }
        const auto writers =
            std::count_if(model_.locks.begin(), model_.locks.end(), [](const Lock& lock) { return lock.needs_writer; });
        // Lockdep notes the flush of a work item only if the item is running.
        const bool pauses =
            model_.paths.size() + static_cast<std::size_t>(writers) > most_unaided_paths || any_lock(Type::work);
        for (Path& path : model_.paths) {
            const bool may_sleep =
                path.context != Context::timer && (path.holds.empty() || !spins(model_.locks[path.holds[0].lock].type));
            path.pause = pauses && may_sleep ? Pause::between : Pause::none;
        }
        add_writers(has_timer ? Masking::bottom_halves : Masking::none, pauses ? Pause::before : Pause::none);
    }

    /// For the class that is likeliest to be two objects: one that is taken twice, or has a subclass or two roles.
    void add_twin() {
        for (std::size_t index = 0; index < links_.size() && claim_.identity != Identity::same; ++index) {
            const Lock& lock = model_.locks[index];
            const auto relatives = std::count_if(links_.begin(), links_.end(), [&](const Link& link) {
                return base_name(link.lock.name) == links_[index].lock.name;
            });
            if (!is_callback(lock.type) && lock.type != Type::srcu && !lock.stand_in &&
                (relatives > 1 || !roles_of(claim_, index).empty() ||
                 (links_.size() == 1 && !is_single_object(links_[0].lock)))) {
                const std::size_t twin = add_object_like(index);
                model_.locks[twin].needs_writer = false;
                model_.locks[index].twin = twin;
                return;
            }
        }
    }

    void model_interrupt() {
        const std::size_t last = links_.size() - 1;
        std::vector<std::pair<Step, Step>> steps;
        for (std::size_t index = 0; index <= last; ++index) {
            steps.push_back(contend(index, index == last ? claim_.interrupted.taken.mode : links_[index].held_mode,
                                    index == 0 ? claim_.handler.taken.mode : links_[index].taken.mode,
                                    Masking::interrupts, index == 0));
        }
        const bool soft = claim_.interrupt == Interrupt::softirq;
        Step in_handler = steps[0].second;
        in_handler.masking = claim_.handler.taken.masking == Masking::interrupts ? Masking::interrupts : Masking::none;
        model_.paths.push_back({.story = handler_sentence(claim_),
                                .context = soft ? Context::softirq : Context::hardirq,
                                .outer = claim_.handler.taken.caller,
                                .holds = {in_handler}});
        Step exposed = steps[last].first;
        exposed.masking = !soft && claim_.interrupted.taken.masking == Masking::bottom_halves ? Masking::bottom_halves
                                                                                              : Masking::none;
        model_.paths.push_back({.story = interrupted_sentence(claim_),
                                .outer = claim_.interrupted.taken.caller,
                                .holds = {exposed},
                                .raises = 0});
        for (std::size_t index = 0; index < last; ++index) {
            steps[index + 1].second.masking = Masking::none;
            model_.paths.push_back(edge_path(index, steps[index].first, steps[index + 1].second));
        }
        add_writers(Masking::interrupts, Pause::none);
    }

    [[nodiscard]] Act rcu_act() const {
        const std::string message = lowered(claim_.message);
        if (contains(message, "context switch")) {
            return Act::sleep;
        }
        if (contains(message, "synchronize_")) {
            return Act::synchronize_rcu;
        }
        return contains(message, "protected") || any_lock(Type::rcu) ? Act::dereference_protected : Act::dereference;
    }

    void model_violation() {
        Path path{.story = claim_sentence(claim_), .inner = claim_.fault.taken.caller};
        for (std::size_t index = 0; index < links_.size(); ++index) {
            const Type type = model_.locks[index].type;
            const bool reads = type == Type::srcu || ((type == Type::rwsem || type == Type::rwlock) &&
                                                      links_[index].taken.mode == Mode::read);
            path.holds.push_back({index, reads ? Mode::read : Mode::write});
            path.outer = links_[index].holder.empty() ? path.outer : links_[index].holder;
        }
        const auto aim_at_last = [&](Act act) {
            path.act = act;
            path.target = path.holds.back();
            path.holds.pop_back();
        };
        const bool needs_context = claim_.kind == Kind::sleep_in_atomic
                                       ? links_.empty()
                                       : claim_.kind == Kind::invalid_wait_context && links_.size() == 1;
        if (needs_context && claim_.interrupt != Interrupt::none) {
            path.context = claim_.interrupt == Interrupt::softirq ? Context::softirq : Context::hardirq;
        }
        switch (claim_.kind) {
            case Kind::sleep_in_atomic:
                path.atomic = needs_context && path.context == Context::thread;
                path.interrupts_off = claim_.interrupts_off;
                path.act = claim_.fault.taken.allocates && path.context == Context::thread ? Act::allocate : Act::sleep;
                break;
            case Kind::rcu_usage:
                path.act = rcu_act();
                if (path.act < Act::dereference && !any_lock(Type::rcu)) {
                    path.holds.push_back({model_.locks.size()});
                    model_.locks.push_back({"rcu_read_lock", Type::rcu});
                }
                break;
            case Kind::invalid_wait_context:
                aim_at_last(Act::take);
                model_.locks.back().ranks_as_sleeping = spins(model_.locks.back().type);
                break;
            case Kind::bad_unlock:
                aim_at_last(Act::release);
                break;
            case Kind::assert_held:
                aim_at_last(Act::assert_held);
                model_.locks.back().type = Type::mutex;
                break;
            case Kind::held_lock_freed:
                path.act = Act::free;
                path.outer = links_[0].taken.caller;
                model_.locks[0].on_heap = true;
                model_.locks[0].type = spins(model_.locks[0].type) || model_.locks[0].type == Type::rwsem
                                           ? model_.locks[0].type
                                           : Type::mutex;
                break;
            default:
                path.act = Act::keep_locks;
                path.inner.clear();
        }
        model_.paths.push_back(std::move(path));
    }

    const Claim& claim_;
    const std::vector<Link>& links_;
    Model model_;
};

}  // namespace

Claim with_reclaim_as_lock(Claim claim) {
    if (claim.interrupt != Interrupt::reclaim || !predicts_hang(claim.kind)) {
        return claim;
    }
    claim.kind = Kind::circular_locking;
    claim.links.front().taken = claim.handler.taken;
    claim.links.back().held_mode = claim.interrupted.taken.mode;
    claim.links.push_back({.lock = {.name = "fs_reclaim", .wait_type = 0},
                           .stack = claim.interrupted.stack,
                           .taken = {.caller = claim.interrupted.taken.caller}});
    return claim;
}

bool Model::has_distinct() const {
    return std::ranges::any_of(locks, [](const Lock& lock) { return lock.twin.has_value(); }) ||
           std::ranges::any_of(paths, &Path::unless_distinct);
}

Model model_of(const Claim& claim) {
    return Modeller(claim).run();
}

std::string holder_of(const Claim& claim, std::size_t link) {
    const Link& held = claim.links[link];
    const Stack& next = claim.links[(link + 1) % claim.links.size()].stack;
    if (!held.holder.empty() || claim.links.size() == 1) {
        return held.holder;
    }
    // A function that is known to take the lock, and is on the way to the next one.
    return std::find(next.begin(), next.end(), held.taken.caller) != next.end() ? held.taken.caller : "";
}

bool is_run_by_queue(const Claim& claim, const Model& model, std::size_t link) {
    const std::size_t before = (link + claim.links.size() - 1) % claim.links.size();
    return model.locks[link].type == Type::work && model.locks[before].type == Type::workqueue &&
           claim.links[link].taken.function.empty();
}

std::string_view base_name(std::string_view name) {
    const bool has_subclass =
        name.size() > 2 && name[name.size() - 2] == '/' && name.back() >= '1' && name.back() <= '7';
    return name.substr(0, name.size() - (has_subclass ? 2 : 0));
}

bool is_per_cpu(std::string_view name) {
    return contains_any(name, "softirq_ctrl local_bh");
}

bool is_single_object(const Mention& lock) {
    const std::string_view name = std::string_view(lock.name).substr(0, lock.name.find('#'));
    const bool is_variable = skip(name, 0, [](char c) { return is_word(c) || c == '.' || c == '&'; }) == name.size();
    return is_variable && !contains_any(name, "key class") && !starts_with_any(name, "sb_ jbd _xmit rcu_node s_active");
}

}  // namespace verbsim::sim::reader
