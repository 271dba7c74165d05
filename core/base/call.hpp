// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <string_view>

namespace verbsim {

/// A return address in a module or in verbsim. Only the reports turn it into a function, file and line.
using Site = std::uintptr_t;

/// A call of a kernel function: which one, and from where.
struct Call {
    const char* function = "";
    Site site = 0;
};

/// What stands for the function when a module touches memory itself.
inline constexpr const char* plain_read_name = "read";
inline constexpr const char* plain_write_name = "write";
inline constexpr const char* marked_read_name = "READ_ONCE";
inline constexpr const char* marked_write_name = "WRITE_ONCE";

inline bool is_access(Call call) {
    const std::string_view name = call.function;
    return name == plain_read_name || name == plain_write_name || name == marked_read_name || name == marked_write_name;
}

namespace detail {
/// The code between a Linux tree's calls and verbsim's functions; without a tree, that of `call_as`.
inline Site glue_start = 0;
inline Site glue_bytes = 0;
/// The call that entered the glue. That of `call` is the return address of one of the caller's frames.
[[gnu::cold]] Call past_glue(Call call);
}  // namespace detail

inline bool is_glue(Site site) {
    return site - detail::glue_start < detail::glue_bytes;
}

/// The call that entered the enclosing function, or the glue that led to it. An exported function takes this once and
/// hands it down, so that findings point at its caller. It must not call another export of the same file, which might
/// be inlined.
[[gnu::always_inline]] inline Call caller(const char* function = __builtin_FUNCTION()) {
    const auto site = reinterpret_cast<Site>(__builtin_return_address(0));
    return is_glue(site) ? detail::past_glue({function, site}) : Call{function, site};
}

/// A call as evidence for a later report. `stack` indexes the History; it is mostly 0 in a run that keeps none.
struct Origin {
    Call call;
    std::uint32_t stack = 0;
    std::uint32_t task = 0;
    std::uint64_t step = 0;

    /// Added to `task` for a call made before the snapshot, whose `step` is 0. A schedule uses those numbers again.
    static constexpr std::uint32_t boot_task = 1U << 31U;
    [[nodiscard]] bool is_from_boot() const { return task >= boot_task; }
};

}  // namespace verbsim
