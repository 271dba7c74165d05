// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "core/base/arena.hpp"
#include "core/check/lockdep.hpp"

namespace verbsim::check {

enum class Irq : std::uint8_t { hard, soft };

/// One way in which a class has been used with respect to one kind of interrupt.
struct Usage {
    Irq irq;
    /// Held while that interrupt could come in; otherwise, taken inside its handler.
    bool enabled;
    bool read;

    [[nodiscard]] constexpr unsigned index() const {
        return static_cast<unsigned>(irq) * 4 + (enabled ? 2U : 0U) + (read ? 1U : 0U);
    }
    [[nodiscard]] constexpr unsigned bit() const { return 1U << index(); }
    static constexpr Usage at(unsigned index) {
        return {static_cast<Irq>(index / 4), (index & 2U) != 0, (index & 1U) != 0};
    }
};

inline constexpr unsigned usage_count = 8;
inline constexpr unsigned write_usages = 0b0101'0101;
inline constexpr unsigned in_handler_usages = 0b0011'0011;

/// The usages, read or write, that are at odds with any of these.
constexpr unsigned opposite_usages(unsigned usages) {
    const unsigned either_mode = (usages | usages >> 1U) & write_usages;
    const unsigned flipped = (either_mode & in_handler_usages) << 2U | (either_mode & ~in_handler_usages) >> 2U;
    return flipped | flipped << 1U;
}

struct Dependency;

/// All the locks that were initialised with one key, taken as one subclass.
struct LockClass {
    std::string_view name;
    /// The address of the key, plus the subclass.
    std::uintptr_t key = 0;
    /// Classes of the same name are told apart by "#2", "#3"...
    unsigned name_version = 1;
    unsigned subclass = 0;
    std::uint8_t inner_wait = LD_WAIT_INV;
    std::uint8_t outer_wait = LD_WAIT_INV;
    std::uint8_t lock_type = LD_LOCK_NORMAL;
    bool forgotten = false;
    LockClass* earlier_of_name = nullptr;
    Comparison comparison = nullptr;

    /// Bits of Usage, and where each was first seen.
    unsigned usages = 0;
    std::array<Origin*, usage_count> usage_origins{};
    /// The last chain that ended in this class and was found good.
    std::uint64_t recent_chain = 0;
    /// Hashes of the ways of taking it that break no rule and teach nothing new; see chain_cache.hpp.
    std::array<std::uint64_t, 4> cached_keys{};
    /// On real threads: how often it has been taken with a stack recorded.
    unsigned stacks_recorded = 0;
    /// The class that was last taken, as a subclass, right on top of this one.
    LockClass* nested = nullptr;

    /// Owned by LockGraph.
    arena::Vector<Dependency*> after = {};
    arena::Vector<Dependency*> before = {};
    std::uint64_t visited_in_search = 0;
};

/// As the kernel prints it.
std::string name_of(const LockClass& lock_class);

/// A lock of a class, as some task took it.
struct Taken {
    LockClass* lock_class;
    Mode mode;
    Origin origin = {};
};

}  // namespace verbsim::check
