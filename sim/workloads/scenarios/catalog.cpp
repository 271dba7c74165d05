// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/scenarios/catalog.hpp"

#include <algorithm>

#include "core/base/fixes.hpp"
#include "core/rdma/iwpm/iwpm.hpp"
#include "sim/workloads/scenarios/answers.hpp"
#include "sim/workloads/scenarios/iwpm_hello.hpp"
#include "sim/workloads/scenarios/iwpm_mapping.hpp"
#include "sim/workloads/scenarios/uverbs_unplug.hpp"

namespace verbsim::sim {

std::span<const Scenario> scenarios() {
    static const std::vector<Scenario> all{
        {"iwpm-hello",
         "An iwpm HELLO from port 0 makes the kernel answer its own netlink socket, while iw_cm is being unloaded.",
         {Kind::recursive_locking, Kind::deadlock, Kind::deadlock},
         run_iwpm_hello},
        {.name = "iwpm-mapping",
         .summary =
             "Listen, connect and close while iwpmd restarts: a quick answer finds a NULL buffer, and requests leak.",
         .expected = {Kind::crash, Kind::leak},
         .init = run_iwpm_mapping,
         .fix = "iwpm-early-reply, iwpm-request-leak and iwpm-replay-walk together",
         .devices = {"iwarp"},
         .repair = rdma::apply_iwpm_bookkeeping_fixes},
        {"mthca-cq-order",
         "Two QPs share two CQs in opposite roles, and each destroy locks the send CQ, then the receive CQ.",
         {Kind::deadlock},
         nullptr,
         "lock the two CQs in the order of their numbers"},
        {"ipoib-vlan-rwsem",
         "One path takes RTNL and then reads vlan_rwsem, another the reverse; it hangs once a writer queues.",
         {Kind::circular_locking, Kind::deadlock},
         nullptr,
         "take RTNL and vlan_rwsem in one order"},
        {"ipoib-flush-trylock",
         "A reader of vlan_rwsem flushes work that loops on rtnl_trylock(), while RTNL's holder waits to write.",
         {Kind::livelock},
         nullptr,
         "break the wait between the flush, the trylock loop and the writer"},
        {"cm-unlock-irq",
         "spin_unlock_irq() on an inner lock lets in an interrupt that wants the outer one.",
         {Kind::irq_inconsistent, Kind::deadlock},
         nullptr,
         "leave interrupts off when the inner lock is dropped"},
        {"srp-remove-work",
         "Removal work polls for a result that needs another item on the same bounded workqueue.",
         {Kind::livelock},
         nullptr,
         "run the removal on a workqueue of its own"},
        {"mlx5-mw-srcu",
         "A memory window is erased from an xarray and freed with no SRCU grace period.",
         {Kind::use_after_free},
         nullptr,
         "wait for SRCU readers before freeing the window"},
        {"mlx5-mr-live",
         "An MR is marked live before its counter is initialised.",
         {Kind::warning},
         nullptr,
         "initialise the counter before marking the MR live"},
        {"nvmet-handler-mutex",
         "A connect handler flushes work that locks an older id's handler_mutex: lockdep warns, but it cannot hang.",
         {Kind::circular_locking},
         nullptr,
         "do not flush the release work from the connect handler"},
        {.name = "drain-ud",
         .summary = "Does ib_drain_sq() drain a UD QP?",
         .expected = {Kind::warning},
         .devices = {"roce:roce", "rxe-like:rxe-like", "hns-like:hns-like", "mlx4-like:mlx4-like"},
         .answer = drain_ud_answer},
        {.name = "cur-state",
         .summary = "What is IB_QP_CUR_STATE for, and why can RTR to RTS be repeated on a QP that is in RTS?",
         .devices = {"roce:roce", "rxe-like:rxe-like", "hns-like:hns-like", "mlx4-like:mlx4-like"},
         .answer = cur_state_answer},
        {.name = "byte-len",
         .summary = "May a consumer read wc.byte_len in the completion of its own SEND?",
         .expected = {Kind::warning},
         .fix = "keep a SEND's length with the request, and do not read it from the completion",
         .devices = {"rxe-like:rxe-like", "strict:strict", "mlx4-like:mlx4-like", "hns-like:hns-like", "roce:roce"},
         .answer = byte_len_answer},
        {.name = "flush-caps",
         .summary = "On which devices may an MR ask for FLUSH access, and what do the others answer?",
         .devices = {"roce:roce", "rxe-like:rxe-like", "hns-like:hns-like", "mlx4-like:mlx4-like"},
         .answer = flush_caps_answer},
        {"connect-teardown",
         "Connect, disconnect, destroy and unplug race; a consumer's listener is destroyed by its handler and its "
         "work.",
         {Kind::use_after_free},
         nullptr,
         "let the handler destroy the listener only if it is the first to claim it",
         {"roce", "iwarp"}},
        {.name = "uverbs-unplug",
         .summary = "Two processes race uverbs and rdma_cm commands against close, kill and unplug. It is for trying a "
                    "driver, but on iWARP it can meet Linux's own races in iw_cm.",
         .init = run_uverbs_unplug,
         .devices = {"roce", "iwarp", "rxe-like"}},
    };
    return all;
}

const Scenario* find_scenario(std::string_view name) {
    const auto all = scenarios();
    const auto found = std::find_if(all.begin(), all.end(), [name](const Scenario& one) { return one.name == name; });
    return found == all.end() ? nullptr : &*found;
}

std::vector<std::string> scenario_names() {
    std::vector<std::string> names;
    for (const Scenario& scenario : scenarios()) {
        names.emplace_back(scenario.name);
    }
    return names;
}

std::vector<NamedFix> all_fixes() {
    std::vector<NamedFix> fixes;
    fixes.reserve(known_fixes.size() + scenarios().size());
    for (const FixDescription& fix : known_fixes) {
        fixes.push_back({fix.name, fix.summary});
    }
    for (const Scenario& scenario : scenarios()) {
        if (!scenario.fix.empty()) {
            fixes.push_back({scenario.name, scenario.fix});
        }
    }
    return fixes;
}

}  // namespace verbsim::sim
