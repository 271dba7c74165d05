// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/call.hpp"
#include "core/base/image.hpp"

namespace verbsim::sim {

struct Frame {
    /// Without namespaces or parameters. A lambda goes by the name of the function around it.
    std::string function;
    /// verbsim's own files are relative to its source tree ("core/rdma/netlink.cpp"), and a Linux tree's to the top of
    /// that; others are absolute. `source_path` finds each.
    std::string file;
    int line = 0;
    Owner owner = Owner::verbsim;
    /// It is inline code of the kernel's or a library's headers, whoever's object it was compiled into.
    bool in_header = false;

    /// Whether a stack in a report has it.
    [[nodiscard]] bool is_shown() const { return owner != Owner::verbsim && !in_header; }
};

/// Names code and data in this process, from the debug information of verbsim and of the modules mapped so far.
/// It reads nothing until first asked, and remembers its answers.
class Symbols {
public:
    Symbols();
    Symbols(const Symbols&) = delete;
    Symbols& operator=(const Symbols&) = delete;
    ~Symbols();

    /// The calls in progress at a return address, inlined ones included, innermost first. Never empty.
    const std::vector<Frame>& frames(Site site);
    /// The variable or function at an address, as "name" or "name+0x10"; empty if there is none.
    std::string name_at(const void* address);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace verbsim::sim
