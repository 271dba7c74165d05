// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/leads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "core/base/machine.hpp"

namespace verbsim::sim {
namespace {

using DriverCall = History::DriverCall;

constexpr std::size_t most_leads = 5;
/// How many different calls, from the last, are looked at.
constexpr std::size_t recent_calls = 16;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

std::vector<Origin> register_writes(const History& history) {
    std::vector<Origin> writes;
    for (const History::Event& event : history.events()) {
        if (is_one_of(event.origin.call.function,
                      {"writeb", "writew", "writel", "writeq", "iowrite8", "iowrite16", "iowrite32", "iowrite64"})) {
            writes.push_back(event.origin);
        }
    }
    return writes;
}

const Origin* last_write_in(const DriverCall& call, const std::vector<Origin>& writes) {
    const auto found = std::find_if(writes.rbegin(), writes.rend(), [&](const Origin& write) {
        return write.task == call.entry.task && write.step > call.entry.step && write.step <= call.last_step;
    });
    return found != writes.rend() ? &*found : nullptr;
}

/// Whether the call, if the driver has hardware, should have had something to tell it.
bool has_news(const DriverCall& call) {
    constexpr int irq_handled = 1;
    if (is_one_of(call.role, {"interrupt handler"})) {
        return call.result == irq_handled;
    }
    return call.result.value_or(0) == 0 &&
           is_one_of(call.role, {"post_send", "post_recv", "post_srq_recv", "req_notify_cq", "modify_qp", "destroy_qp",
                                 "destroy_cq", "destroy_srq", "dereg_mr"});
}

bool names_driver(const Finding& finding, const History& history) {
    std::set<int> drivers;
    for (const DriverCall& call : history.driver_calls()) {
        drivers.insert(machine().image_of(call.entry.call.site));
    }
    const auto is_in_driver = [&](Site site) { return drivers.contains(machine().image_of(site)); };
    // A driver that is being removed waits for its consumers, however they hang.
    const auto stack = is_hang(finding.kind) ? std::span<const Site>{} : history.stack(finding.origin.stack);
    return is_in_driver(finding.origin.call.site) || std::any_of(stack.begin(), stack.end(), is_in_driver);
}

}  // namespace

std::vector<Evidence> evidence_with_leads(const Finding& finding, const History& history) {
    std::vector<Evidence> evidence = finding.evidence;
    const bool hangs = is_hang(finding.kind);
    if ((finding.kind != Kind::warning && !hangs) || history.driver_calls().empty() || names_driver(finding, history)) {
        return evidence;
    }
    const std::vector<Origin> writes = register_writes(history);
    std::vector<Evidence> odd;
    std::vector<Evidence> plain;
    std::set<std::tuple<Site, std::optional<int>, bool>> seen;
    // The history may have dropped the steps of older calls.
    const std::uint64_t first_known_step = history.events().empty() ? 0 : history.events().front().origin.step;
    for (auto call = history.driver_calls().rbegin();
         call != history.driver_calls().rend() && seen.size() < recent_calls; ++call) {
        if (!hangs && call->last_step > finding.origin.step) {
            continue;
        }
        const Origin* write = last_write_in(*call, writes);
        if (!seen.emplace(call->entry.call.site, call->result, write != nullptr).second) {
            continue;
        }
        const std::string text = fmt::format("the driver's {} returned{}", call->role,
                                             call->result ? fmt::format(" {}", *call->result) : "");
        if (!writes.empty() && write == nullptr && call->entry.step >= first_known_step && has_news(*call)) {
            odd.push_back({"A lead: " + text + " without writing any register", call->entry, false});
        } else if (write != nullptr && call->result == 0 && is_one_of(call->role, {"poll_cq"})) {
            odd.push_back({"A lead: " + text + ", and yet wrote a register, as it would for a completion", *write});
        } else {
            plain.push_back({(plain.empty() ? "Last, " : "Before that, ") + text, call->entry, false});
        }
    }
    odd.insert(odd.end(), plain.begin(), plain.end());
    odd.resize(std::min(odd.size(), most_leads));
    evidence.insert(evidence.end(), odd.begin(), odd.end());
    return evidence;
}

}  // namespace verbsim::sim
