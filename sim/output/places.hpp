// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

#include "sim/module/symbols.hpp"
#include "sim/session/run.hpp"

namespace verbsim::sim {

/// Turns a recording's addresses into what a kernel developer would want to read: the frames of modules and of the
/// simulated RDMA core and network, without those of headers, locks and the engine.
class Places {
public:
    Places(Symbols& symbols, const History& history) : symbols_(symbols), history_(history) {}

    /// Innermost first. Files are relative to the current folder where that is shorter. Empty if there is no site.
    [[nodiscard]] std::vector<Frame> stack(const Origin& origin) const;
    /// Whether a stack would show a frame for this return address.
    [[nodiscard]] bool is_shown(Site site) const;
    /// What the source calls there: `kref_put`, not the atomic operation inside it.
    [[nodiscard]] std::string operation(const Origin& origin) const;
    /// A lock's class or a variable's symbol; empty for anything else.
    [[nodiscard]] std::string object(const void* address) const;
    [[nodiscard]] bool is_lock(const void* address) const;
    [[nodiscard]] std::string task(const Origin& origin) const { return history_.task_name(origin); }
    /// The evidence's text with its object's name filled in.
    [[nodiscard]] std::string text(const Evidence& evidence) const;

private:
    Symbols& symbols_;
    const History& history_;
};

}  // namespace verbsim::sim
