// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/base/call.hpp"

/// Fault points: the calls that `--faults` can make fail. Nothing here is a switch point.
namespace verbsim::kernel::faults {

enum class Type : std::uint8_t {
    allocation,
    dma_mapping,
    interrupt_request,
    /// Enabling a device, taking its regions, mapping them, registering with a subsystem.
    setup,
    command,
    removal,
    lost_interrupt,
    spurious_interrupt,
    /// Only generated workloads list these, since their programs are ready for any error.
    user_copy,
};

/// In that order, as schedule files and reports have them.
inline constexpr std::array<std::string_view, 9> type_names{"allocation",     "dma-mapping",        "interrupt-request",
                                                            "setup",          "firmware-command",   "removal",
                                                            "lost-interrupt", "spurious-interrupt", "user-copy"};

/// One visit to one fault point.
struct Fault {
    Type type = Type::allocation;
    /// Of the type, the name and the modules' frames. It is the same in any process that has the same code.
    std::uint64_t point = 0;
    /// From 1.
    std::uint32_t visit = 1;
};

/// What one run is to do, and what it met. It belongs to whoever drives the machine, on the deterministic engine.
struct Plan {
    std::optional<Fault> fault;
    /// Of this image's frames only the innermost tells points apart. -1 for none.
    int shallow_image = -1;
    bool is_for_workload = false;

    /// Without a fault: the last visit to each point, in the order of the first.
    std::vector<Fault> points = {};
    std::unordered_map<std::uint64_t, std::size_t> positions = {};
    /// For a workload: the modules' return addresses at each point, innermost first.
    std::vector<std::vector<Site>> stacks = {};

    /// With one: its point's visits so far and, once it has struck, where, and a sentence that tells of it.
    std::uint32_t visits = 0;
    std::optional<Origin> strike = {};
    std::string story = {};
};

/// Null unless faults are being swept.
inline Plan* plan = nullptr;

/// Stands for the modules' frames on the present stack. 0 if there is none, or no plan.
std::uint64_t present_stack();
/// Whether the fault strikes at what `origin`, on `stack`, has led to. `name` is that of a function, command or device.
bool strikes(Type type, std::string_view name, std::uint64_t stack, const Origin& origin);

namespace detail {
bool strikes_here(Type type, std::string_view name, Call call);
}

/// Whether `call` is to fail now. It never is unless a module is on the stack.
inline bool strikes(Type type, Call call) {
    return plan != nullptr && detail::strikes_here(type, call.function, call);
}

/// Whether something has failed in this run. A spurious interrupt is no failure.
inline bool struck() {
    return plan != nullptr && plan->strike && plan->fault->type != Type::spurious_interrupt;
}

}  // namespace verbsim::kernel::faults
