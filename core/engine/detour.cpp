// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/detour.hpp"

#include <array>
#include <utility>

#include "core/base/arena.hpp"
#include "core/engine/traps.hpp"

namespace verbsim::engine {
namespace {

constexpr std::uintptr_t detour_page_bytes = 4096;

struct Detour {
    /// That of the latest hook. One hook may stand for several instructions.
    std::uintptr_t page = 0;
    Call call;
    /// While the instruction runs: the copy, and which of the general registers lead there.
    std::byte* copy = nullptr;
    std::array<bool, REG_RSP> is_moved{};
};

thread_local Detour detour;

/// A register may point outside the page, by as much as the instruction adds to it.
bool leads_to(greg_t value, std::uintptr_t page) {
    return static_cast<std::uintptr_t>(value) - (page - detour_page_bytes) < 3 * detour_page_bytes;
}

greg_t distance_to_copy() {
    return static_cast<greg_t>(reinterpret_cast<std::uintptr_t>(detour.copy) - detour.page);
}

bool begin_detour(greg_t* registers) {
    bool has_any = false;
    for (std::size_t index = 0; index < detour.is_moved.size(); ++index) {
        detour.is_moved[index] = leads_to(registers[index], detour.page);
        has_any = has_any || detour.is_moved[index];
    }
    if (!has_any) {
        return false;
    }
    detour.copy = arena::part<PageCopier>().open(reinterpret_cast<const void*>(detour.page), detour.call);
    for (std::size_t index = 0; index < detour.is_moved.size(); ++index) {
        registers[index] += detour.is_moved[index] ? distance_to_copy() : 0;
    }
    registers[REG_EFL] |= single_step_flag;
    return true;
}

void end_detour(greg_t* registers) {
    for (std::size_t index = 0; index < detour.is_moved.size(); ++index) {
        // A load may have overwritten it.
        if (detour.is_moved[index] && leads_to(registers[index], reinterpret_cast<std::uintptr_t>(detour.copy))) {
            registers[index] -= distance_to_copy();
        }
    }
    registers[REG_EFL] &= ~single_step_flag;
    arena::part<PageCopier>().close(std::exchange(detour.copy, nullptr));
}

}  // namespace

bool prepare_detour(const void* address, std::size_t bytes, Call call) {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) % detour_page_bytes;
    // With no page of a process ever held, it is a wild pointer like any other.
    if (arena::part<PageCopier>().open != nullptr) {
        detour = {reinterpret_cast<std::uintptr_t>(address) - offset, call};
    }
    return bytes <= detour_page_bytes - offset;
}

bool steer_detour(int signal, const siginfo_t& information, ucontext_t& context) {
    greg_t* registers = context.uc_mcontext.gregs;
    if (detour.copy != nullptr && signal != SIGVTALRM) {
        end_detour(registers);
        return signal == SIGTRAP;
    }
    return signal == SIGSEGV && information.si_code == SI_KERNEL && detour.page != 0 && begin_detour(registers);
}

}  // namespace verbsim::engine
