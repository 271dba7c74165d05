// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/doubts.hpp"

#include <fmt/core.h>

#include <array>

#include "sim/reader/characters.hpp"
#include "sim/reader/wording.hpp"

namespace verbsim::sim::reader {
namespace {

struct Role {
    std::string_view name;
    /// Parts of the names of functions, which are given an underscore at each end.
    std::string_view words;
    /// Parts that show the role only in the function that calls rdma_destroy_id().
    std::string_view destroyers = {};
};

struct RolePair {
    /// Parts of the names of the classes that have these roles. If empty it may be any, and then both functions have
    /// to be of one subsystem, since such words are common.
    std::string_view classes;
    Role outer;
    Role inner;
    /// Parts of the names of functions that deal with both.
    std::string_view both = {};
};

/// A word belongs here only if it says which object a function locks. "port" and "queue" alone do not: a port's event
/// reaches connections too. A storage target does disable a port by destroying the ID that listens on it, and the RDMA
/// CM's two handlers here never run for a listener.
constexpr auto role_pairs = std::to_array<RolePair>({
    {"handler_mutex sk_lock slock-",
     {"a listener", "_listen_ _listener_", "_disable_port_ _remove_port_"},
     {"a connection", "_connect_ _connection_ _conn_ _cma_ib_handler_ _cma_iw_handler_"},
     "_req_handler_ _conn_req _connect_req _accept_"},
    {"", {"a parent", "_parent_"}, {"a child", "_child_ _children_"}},
    {"_xmit addr_list_lock busylock", {"an upper device", "_master_ _upper_"}, {"a lower device", "_slave_ _lower_"}},
});

/// Functions further out than this from the lock call say too little about the object that it locks.
constexpr std::ptrdiff_t nearest_frames = 3;

bool has_word(const std::string& function, std::string_view words) {
    return contains_any("_" + function + "_", words);
}

/// The first word of a function's name.
std::string_view subsystem_of(std::string_view function) {
    return bare(function).substr(0, bare(function).find('_'));
}

/// The innermost function that shows the role.
std::string function_for(const Stack& stack, const Role& role) {
    for (auto frame = stack.begin(); frame != stack.end(); ++frame) {
        if (has_word(*frame, role.words) ||
            (frame != stack.begin() && frame[-1] == "rdma_destroy_id" && has_word(*frame, role.destroyers))) {
            return *frame;
        }
    }
    return "";
}

/// The function that takes the link, and its nearest callers.
Stack takers_of(const Link& link) {
    const auto first = std::ranges::find(link.stack, link.taken.caller);
    return first == link.stack.end() ? Stack{link.taken.caller}
                                     : Stack(first, first + std::min(nearest_frames, link.stack.end() - first));
}

/// A function, and the role of the object that it locks.
struct RoleUse {
    std::string function;
    std::string_view role;
};

/// The taker and the holder, if each side shows one role of a pair and nothing of the other. `taking` is all the frames
/// on the taker's side.
std::optional<std::pair<RoleUse, RoleUse>> two_roles(const Link& link, const Stack& taking, const Stack& holding) {
    for (const RolePair& pair : role_pairs) {
        const auto has_both = [&](const std::string& function) { return has_word(function, pair.both); };
        if ((!pair.classes.empty() && !contains_any(link.lock.name, pair.classes)) ||
            std::ranges::any_of(taking, has_both) || std::ranges::any_of(holding, has_both)) {
            continue;
        }
        for (const auto& [first, second] : {std::pair(pair.outer, pair.inner), std::pair(pair.inner, pair.outer)}) {
            const std::string taker = function_for(takers_of(link), first);
            const std::string holder = function_for(holding, second);
            if (!taker.empty() && !holder.empty() && taker == function_for(taking, first) &&
                function_for(taking, second).empty() && function_for(holding, first).empty() &&
                (!pair.classes.empty() || subsystem_of(taker) == subsystem_of(holder))) {
                return std::pair(RoleUse{taker, first.name}, RoleUse{holder, second.name});
            }
        }
    }
    return std::nullopt;
}

/// A time in the life of a module or a device.
struct Phase {
    /// Ends of the names of the kernel's functions that call the driver's for it.
    std::string_view runners;
    /// Ends of the names that leave no doubt in a diagram, which has no runners. A plain "_init" may set up anything.
    std::string_view entries;
    std::string_view when;
};

struct PhasePair {
    Phase first;
    Phase last;
    /// They can overlap for two devices, which share the global locks.
    bool is_per_device;
    std::string_view conclusion;
};

/// The driver core's own frames are no runners: under them comes the bus's function, which all its drivers share.
constexpr auto phase_pairs = std::to_array<PhasePair>({
    {{"do_one_initcall do_init_module sys_init_module", "module_init init_module _mod_init", "as a module loaded"},
     {"_delete_module", "module_exit exit_module cleanup_module module_cleanup _mod_exit", "as it unloaded"},
     false,
     "One module's init and exit cannot overlap, so it hangs only if other callers take these paths too."},
    {{"local_pci_probe pci_call_probe pci_device_probe platform_probe platform_drv_probe auxiliary_bus_probe "
      "virtio_dev_probe i2c_device_probe usb_probe_interface vmbus_probe",
      "_probe _probe_one _init_one", "as a device was probed"},
     {"pci_device_remove platform_remove platform_drv_remove auxiliary_bus_remove virtio_dev_remove i2c_device_remove "
      "usb_unbind_interface vmbus_remove",
      "_remove _remove_one", "as one was removed"},
     true,
     "One device's probe and remove cannot overlap, so it hangs only if two devices share these locks, or other "
     "callers take these paths too."},
});

/// What is left of the name without the one of `endings` that it has.
std::optional<std::string_view> stem_of(std::string_view name, std::string_view endings) {
    std::optional<std::string_view> stem;
    any_word(endings, [&](std::string_view ending) {
        if (name.ends_with(ending)) {
            stem = name.substr(0, name.size() - ending.size());
        }
        return stem.has_value();
    });
    return stem;
}

/// The function that the kernel calls for this phase, unless the stack is that of an interrupt which broke in on it.
std::string function_under(const Stack& stack, const Phase& phase) {
    const auto runner = std::ranges::find_if(
        stack, [&](const std::string& function) { return stem_of(function, phase.runners).has_value(); });
    return runner == stack.begin() || runner == stack.end() || interrupt_of(stack) != Interrupt::none ? "" : runner[-1];
}

std::string recursion_doubt(const Claim& claim, const Model& model) {
    const Link& link = claim.links.front();
    if (claim.kind != Kind::recursive_locking || claim.identity == Identity::same ||
        is_callback(model.locks.front().type)) {
        return "";
    }
    const std::string_view annotation = nested_call(model.locks.front(), link.taken.mode);
    if (claim.identity == Identity::different) {
        return fmt::format(
            "The addresses differ, so these are two objects of the class {}, and the task does not wait for itself. "
            "The report shows nobody who takes them in the other order. If they are always taken in this one, {} on "
            "the second is the annotation.",
            link.lock.name, annotation);
    }
    if (!is_single_object(link.lock) && !link.holder.empty() && std::ranges::count(link.stack, link.holder) > 1) {
        return fmt::format(
            "{} is in the trace twice, as when it goes from a parent to its child, so the two {} are likely to belong "
            "to different objects. If so, {} on the second is the annotation.",
            called(link.holder), link.lock.name, annotation);
    }
    // The holder and its callers are in the taker's trace too, and say nothing about the second lock.
    const Stack taking =
        link.stack.empty() ? takers_of(link) : Stack(link.stack.begin(), std::ranges::find(link.stack, link.holder));
    if (const auto roles = two_roles(link, taking, {link.holder}); roles && !is_single_object(link.lock)) {
        const auto& [taker, holder] = *roles;
        return fmt::format(
            "The class {} seems to have two roles: it is held by {}, for {}, and taken under {}, for {}. If those are "
            "different objects, always taken in this order, {} on the second is the annotation.",
            link.lock.name, called(holder.function), holder.role, called(taker.function), taker.role, annotation);
    }
    return "";
}

std::string subclass_doubt(const Claim& claim, const Model& model, std::size_t index) {
    const Link& link = claim.links[index];
    const bool has_subclass = std::ranges::any_of(claim.links, [&](const Link& other) {
        return other.lock.name != link.lock.name && base_name(other.lock.name) == link.lock.name;
    });
    if (!has_subclass) {
        return "";
    }
    std::string text =
        fmt::format("The chain has both {} and a subclass of it, so the code is known to use that class in two roles. ",
                    link.lock.name);
    if (base_name(claim.links[(index + 1) % claim.links.size()].lock.name) == link.lock.name) {
        text += "The one that is held is the outer of two, such as a parent or a listener";
        text += contains_any(link.taken.caller, "destroy release free remove close")
                    ? fmt::format(", while the one that {} takes seems to be going away. ", called(link.taken.caller))
                    : ". ";
    }
    text += "If they are never one object, lockdep_set_class() with a key for each role is the annotation.";
    if (std::ranges::count(model.locks, Type::workqueue, &Lock::type) != 0) {
        text += " `verbsim repro nvmet-handler-mutex` shows a false alarm of this shape.";
    }
    return text;
}

using Functions = std::optional<std::pair<std::string, std::string>>;

/// One driver's functions for the two phases, in two of a report's stacks.
Functions phases_in_stacks(const Claim& claim, const PhasePair& pair) {
    std::vector<const Stack*> stacks{&claim.interrupted.stack};
    for (const Link& link : claim.links) {
        stacks.push_back(&link.stack);
    }
    const auto module_of = [&](const std::string& function) {
        const auto found = claim.modules.find(function);
        return found == claim.modules.end() ? "" : found->second;
    };
    for (const Stack* one : stacks) {
        const std::string first = function_under(*one, pair.first);
        for (const Stack* other : stacks) {
            const std::string last = first.empty() || *one == *other ? "" : function_under(*other, pair.last);
            // An init function's symbol is freed after it has run, so the trace may have only what it called.
            const bool is_labelled = !module_of(first).empty() && !module_of(last).empty();
            if (!last.empty() &&
                (is_labelled ? module_of(first) == module_of(last) : subsystem_of(first) == subsystem_of(last))) {
                return std::pair(first, last);
            }
        }
    }
    return std::nullopt;
}

/// The same at the top of two of a diagram's columns.
Functions phases_in_columns(const Claim& claim, const PhasePair& pair) {
    for (const Link& one : claim.links) {
        for (const Link& other : claim.links) {
            const auto stem = stem_of(one.entry, pair.first.entries);
            if (stem && stem == stem_of(other.entry, pair.last.entries)) {
                return std::pair(one.entry, other.entry);
            }
        }
    }
    return std::nullopt;
}

std::string overlap_doubt(const Claim& claim) {
    const bool is_drawn = claim.source == Source::diagram;
    const bool all_global = std::ranges::all_of(claim.links, is_single_object, &Link::lock);
    for (const PhasePair& pair : phase_pairs) {
        const Functions found = is_drawn ? phases_in_columns(claim, pair) : phases_in_stacks(claim, pair);
        if (found && !(pair.is_per_device && all_global)) {
            return fmt::format(
                "One path {} under {}, {}, and another under {}, {}. {} No annotation says that; taking the locks in "
                "one order does.",
                is_drawn ? "is drawn" : "was seen", called(found->first), pair.first.when, called(found->second),
                pair.last.when, pair.conclusion);
        }
    }
    return "";
}

std::string gate_doubt(const Claim& claim) {
    for (const std::string& gate : claim.links.front().gates) {
        if (claim.kind == Kind::circular_locking &&
            std::ranges::all_of(claim.links, [&](const Link& link) { return link.gates.contains(gate); })) {
            return fmt::format(
                "In the source, every one of these paths holds {}, so they cannot overlap. It hangs only if one of "
                "them also runs without it; mutex_lock_nest_lock() or one order of locks would say so to lockdep.",
                gate);
        }
    }
    return "";
}

}  // namespace

std::string_view nested_call(const Lock& lock, Mode mode) {
    switch (lock.type) {
        case Type::mutex:
            return "mutex_lock_nested()";
        case Type::rwsem:
            return mode == Mode::read ? "down_read_nested()" : "down_write_nested()";
        case Type::spinlock:
            return "spin_lock_nested()";
        case Type::raw_spinlock:
            return "raw_spin_lock_nested()";
        default:
            return "lockdep_set_subclass()";
    }
}

std::string roles_of(const Claim& claim, std::size_t link) {
    const Link& taken = claim.links[link];
    const Stack& held = claim.links[(link + 1) % claim.links.size()].stack;
    if (claim.kind != Kind::circular_locking || claim.source != Source::report || is_single_object(taken.lock) ||
        !meaning_of(taken.lock.name).empty() || claim.links[(link + 1) % claim.links.size()].after_gap ||
        contains_any(taken.lock.name, "_completion)")) {
        return "";
    }
    const auto roles = two_roles(taken, taken.stack, held);
    if (!roles) {
        return "";
    }
    const auto& [taker, holder] = *roles;
    return fmt::format(
        "The class {} seems to have two roles: it is taken under {}, for {}, and held around {}, for {}. "
        "If those are never one object the circle cannot close, and lockdep_set_class() with a key for "
        "each role is the annotation.",
        taken.lock.name, called(taker.function), taker.role, called(holder.function), holder.role);
}

std::vector<std::string> doubts_of(const Claim& claim, const Model& model) {
    if (!predicts_hang(claim.kind)) {
        return {};
    }
    std::vector<std::string> doubts{overlap_doubt(claim)};
    if (claim.source != Source::diagram) {
        doubts.insert(doubts.begin(), {recursion_doubt(claim, model), gate_doubt(claim)});
        for (std::size_t index = 0; index < claim.links.size(); ++index) {
            const std::string subclass = subclass_doubt(claim, model, index);
            doubts.push_back(subclass.empty() ? roles_of(claim, index) : subclass);
        }
    }
    std::erase(doubts, "");
    return doubts;
}

}  // namespace verbsim::sim::reader
