// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/kind.hpp"

#include <algorithm>
#include <array>

namespace verbsim {
namespace {

constexpr std::array<std::string_view, static_cast<std::size_t>(Kind::crash) + 1> names{"recursive-locking",
                                                                                        "circular-locking",
                                                                                        "irq-inconsistent",
                                                                                        "irq-inversion",
                                                                                        "invalid-wait-context",
                                                                                        "sleep-in-atomic",
                                                                                        "rcu-usage",
                                                                                        "bad-unlock",
                                                                                        "held-lock-freed",
                                                                                        "lock-held-at-exit",
                                                                                        "assert-held",
                                                                                        "deadlock",
                                                                                        "livelock",
                                                                                        "use-after-free",
                                                                                        "double-free",
                                                                                        "out-of-bounds",
                                                                                        "leak",
                                                                                        "refcount",
                                                                                        "data-race",
                                                                                        "contract",
                                                                                        "warning",
                                                                                        "crash"};

}  // namespace

std::span<const std::string_view> kind_names() {
    return names;
}

std::string_view name_of(Kind kind) {
    return names[static_cast<std::size_t>(kind)];
}

std::optional<Kind> kind_named(std::string_view name) {
    const auto* found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) {
        return std::nullopt;
    }
    return static_cast<Kind>(found - names.begin());
}

}  // namespace verbsim
