// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/lost_wake_up.hpp"

#include <fmt/core.h>

#include "sim/reader/assumptions.hpp"
#include "sim/reader/c_text.hpp"
#include "sim/reader/emit.hpp"
#include "sim/reader/wording.hpp"

namespace verbsim::sim::reader {

Explanation explain_lost_wake_up(const Claim& claim) {
    const Link& link = claim.links.front();
    const std::string& name = link.lock.name;
    Explanation result{.kind = Kind::deadlock, .locks = claim.locks};
    result.claim = fmt::format(
        "A task waits for the completion {}, and nothing in the diagram signals it. There is no circle of locks.",
        name);
    if (!link.holder.empty()) {
        result.steps.push_back(
            fmt::format("{} sets {} up, and ends without signalling it.", called(link.holder), name));
    }
    result.steps.push_back(fmt::format("{} waits for {} for ever.", called(link.taken.caller, "A task"), name));
    result.assumptions.push_back(
        fmt::format("It rests on a diagram that someone drew, and hangs only if nothing outside it signals {}. Check "
                    "that every path{}, those that fail too, ends in complete().",
                    name, link.holder.empty() ? " that should" : " from " + called(link.holder)));
    if (std::string early_end = early_end_assumption(link); !early_end.empty()) {
        result.assumptions.push_back(std::move(early_end));
    }
    if (claim.untitled) {
        result.assumptions.emplace_back(untitled_assumption);
    }

    Identifiers identifiers;
    const std::string completion = identifiers.make(name);
    const std::string setter = identifiers.make(link.holder.empty() ? "set_up" : link.holder);
    const std::string waiter = identifiers.make(link.taken.caller.empty() ? "waiter" : link.taken.caller);
    result.source =
        module_text({"deadlock: " + result.claim,
                     {"completion"},
                     fmt::format("static struct completion {0};\n\nstatic void "
                                 "{1}(void)\n{{\n\tinit_completion(&{0});\n\t/* No complete() follows. */\n}}\n\n"
                                 "static void {2}(void)\n{{\n\twait_for_completion(&{0});\n}}\n\n",
                                 completion, setter, waiter),
                     fmt::format("\t{}();\n\t{}();\n", setter, waiter),
                     ""});
    return result;
}

}  // namespace verbsim::sim::reader
