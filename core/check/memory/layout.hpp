// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>

/// What the compiler plugin tells the memory checker about a module's variables.
namespace verbsim::check {

/// Follows each static variable, and lies on both sides of each one on a stack.
inline constexpr std::uint32_t variable_red_zone_bytes = 32;

/// The addressable variables of a function share one block of its frame. The block starts with room for the checker.
inline constexpr std::uint32_t frame_header_bytes = 32;

struct [[gnu::packed]] StackVariable {
    /// From the start of the block.
    std::uint32_t offset;
    std::uint32_t bytes;
    /// From the start of the FrameLayout.
    std::uint32_t name_offset;
};

/// Followed by its variables, in order of address, and then by their names.
struct [[gnu::packed]] FrameLayout {
    std::uint32_t block_bytes;
    /// The least that the frame would take of a kernel's stack.
    std::uint32_t kernel_bytes;
    std::uint32_t variables;
    /// Something addressable lies outside the block: an argument, a variable with a wide alignment, or an alloca().
    std::uint32_t irregular;
};

enum class StaticUse : std::uint64_t { always, until_init_returns, read_only_after_init };

/// An entry of `statics_section`.
struct [[gnu::packed]] StaticVariable {
    std::uint64_t address;
    std::uint64_t bytes;
    StaticUse use;
};

/// Added to the memory order of a relaxed load whose dependencies the plugin has marked, or of an update whose result
/// is not used.
inline constexpr int order_without_dependencies = 8;

inline constexpr const char* statics_section = ".verbsim.statics";

}  // namespace verbsim::check
