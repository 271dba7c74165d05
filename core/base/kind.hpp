// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace verbsim {

enum class Kind : std::uint8_t {
    recursive_locking,
    circular_locking,
    irq_inconsistent,
    irq_inversion,
    invalid_wait_context,
    sleep_in_atomic,
    rcu_usage,
    bad_unlock,
    held_lock_freed,
    lock_held_at_exit,
    assert_held,
    deadlock,
    livelock,
    use_after_free,
    double_free,
    out_of_bounds,
    leak,
    refcount,
    data_race,
    contract,
    warning,
    crash,
};

/// In the order of Kind.
std::span<const std::string_view> kind_names();
std::string_view name_of(Kind kind);
std::optional<Kind> kind_named(std::string_view name);

/// A lock-order warning: it says that a hang could happen, and a search goes on to look for that hang.
constexpr bool predicts_hang(Kind kind) {
    return kind == Kind::recursive_locking || kind == Kind::circular_locking || kind == Kind::irq_inconsistent ||
           kind == Kind::irq_inversion;
}

/// What the lock validator warns of. Nothing has gone wrong yet.
constexpr bool is_lock_warning(Kind kind) {
    return predicts_hang(kind) || kind == Kind::invalid_wait_context || kind == Kind::sleep_in_atomic ||
           kind == Kind::rcu_usage || kind == Kind::bad_unlock || kind == Kind::held_lock_freed ||
           kind == Kind::lock_held_at_exit || kind == Kind::assert_held;
}

constexpr bool is_hang(Kind kind) {
    return kind == Kind::deadlock || kind == Kind::livelock;
}

}  // namespace verbsim
