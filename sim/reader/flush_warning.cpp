// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/flush_warning.hpp"

#include <fmt/core.h>

#include "sim/reader/c_text.hpp"
#include "sim/reader/characters.hpp"
#include "sim/reader/emit.hpp"
#include "sim/reader/wording.hpp"

namespace verbsim::sim::reader {
namespace {

constexpr std::size_t most_warnings = 1000;
constexpr std::size_t longest_half = 200;
constexpr std::size_t longest_trace = 4000;

struct QueuedWork {
    std::string queue;
    /// Empty if the whole queue is meant.
    std::string function;
};

/// "nvme-wq:nvme_rdma_reconnect_ctrl_work"; the kernel prints a null function as "0x0" or "(null)".
std::optional<QueuedWork> queued_work(std::string_view text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos || trimmed(text.substr(0, colon)).empty() ||
        contains(trimmed(text.substr(0, colon)), "\n")) {
        return std::nullopt;
    }
    const std::size_t last = text.substr(0, skip(text, colon, [](char c) { return !is_space(c); })).rfind(':');
    const std::string_view function = text.substr(last + 1, skip(text, last + 1, is_word) - last - 1);
    return QueuedWork{std::string(trimmed(text.substr(0, last))),
                      std::string(is_digit(at(function, 0)) ? "" : function)};
}

std::string flush_module(const std::string& summary, const std::optional<QueuedWork>& flusher,
                         const QueuedWork& flushed) {
    Identifiers identifiers;
    const std::string target = identifiers.make(flushed.queue);
    const std::string awaited = identifiers.make(flushed.function.empty() ? "item" : flushed.function);
    const std::string waiter = identifiers.make(flusher && !flusher->function.empty() ? flusher->function : "flusher");
    ModuleParts parts{summary, {"delay", "workqueue"}};
    parts.definitions = fmt::format(
        "static struct workqueue_struct *{0};\n\nstatic void {1}(struct work_struct "
        "*work)\n{{\n\tmsleep(100);\n}}\n\nstatic DECLARE_WORK(awaited, {1});\n\n"
        "static void {2}(struct work_struct *work)\n{{\n\tqueue_work({0}, &awaited);\n\t{3};\n}}\n\n",
        target, awaited, waiter, flushed.function.empty() ? "flush_workqueue(" + target + ")" : "flush_work(&awaited)");
    parts.init = fmt::format("\t{0} = alloc_workqueue(\"%s\", 0, 0, {1});\n\tif (!{0})\n\t\treturn -ENOMEM;\n", target,
                             c_string(flushed.queue));
    if (flusher) {
        const std::string own = identifiers.make(flusher->queue);
        parts.definitions +=
            fmt::format("static struct workqueue_struct *{};\nstatic DECLARE_WORK(flushing, {});\n\n", own, waiter);
        parts.init += fmt::format(
            "\t{0} = alloc_workqueue(\"%s\", WQ_MEM_RECLAIM, 0, {1});\n\tif (!{0}) "
            "{{\n\t\tdestroy_workqueue({2});\n\t\treturn -ENOMEM;\n\t}}\n\tqueue_work({0}, &flushing);\n",
            own, c_string(flusher->queue), target);
        parts.exit = fmt::format("\tdestroy_workqueue({});\n", own);
    } else {
        parts.headers.insert("sched/mm");
        parts.definitions += fmt::format(
            "static void reclaim(void)\n{{\n\tunsigned int flags = "
            "memalloc_noreclaim_save();\n\n\t{}(NULL);\n\tmemalloc_noreclaim_restore(flags);\n}}\n\n",
            waiter);
        parts.init += "\treclaim();\n";
    }
    parts.exit += fmt::format("\tdestroy_workqueue({});\n", target);
    return module_text(std::move(parts));
}

Explanation explain_flush(const std::optional<QueuedWork>& flusher, const QueuedWork& flushed, bool cancels) {
    Explanation result{.kind = Kind::warning, .locks = {flushed.queue}};
    if (flusher) {
        result.locks.insert(result.locks.begin(), flusher->queue);
    }
    result.claim = fmt::format(
        "{} waits for {} {}, which lacks WQ_MEM_RECLAIM. When memory is short that workqueue may get no worker, and "
        "reclaim then waits for ever.",
        flusher ? fmt::format("{}, on the WQ_MEM_RECLAIM workqueue {},", called(flusher->function, "An item"),
                              flusher->queue)
                : "A task that is reclaiming memory",
        flushed.function.empty() ? "all of the workqueue" : called(flushed.function) + " on the workqueue",
        flushed.queue);
    result.assumptions.push_back(
        flusher
            ? fmt::format("The warning is about the flags, and shows no hang. It hangs only if reclaim really waits "
                          "for work on {0}. If so, give {1} WQ_MEM_RECLAIM too; if not, take the flag off {0}.",
                          flusher->queue, flushed.queue)
            : fmt::format("The warning is about the flags, and shows no hang. It hangs only if {} needs a new worker "
                          "when there is no memory for one; WQ_MEM_RECLAIM gives it a rescuer.",
                          flushed.queue));
    if (cancels) {
        result.assumptions.emplace_back(
            "The trace cancels the work, which waits only for an item that has a worker already, and newer kernels do "
            "not warn of that. The module flushes it.");
    }
    result.source = flush_module("warning: " + result.claim, flusher, flushed);
    return result;
}

}  // namespace

std::map<std::size_t, Explanation> read_flush_warnings(std::string_view text) {
    constexpr std::string_view flag = "WQ_MEM_RECLAIM";
    constexpr std::string_view lacking = "!WQ_MEM_RECLAIM";
    std::map<std::size_t, Explanation> warnings;
    std::set<std::vector<std::string>> seen;
    for (std::size_t offset = text.find(lacking); offset != std::string_view::npos && warnings.size() < most_warnings;
         offset = text.find(lacking, offset + 1)) {
        const std::string_view before =
            trimmed(text.substr(offset - std::min(offset, longest_half), std::min(offset, longest_half)));
        const std::optional<QueuedWork> flushed = queued_work(text.substr(offset + lacking.size(), longest_half));
        const std::size_t own = before.rfind(flag);
        const std::optional<QueuedWork> flusher =
            own == std::string_view::npos ? std::nullopt : queued_work(before.substr(own + flag.size()));
        const std::size_t task = before.rfind("PF_MEMALLOC");
        const bool is_task = task != std::string_view::npos && (own == std::string_view::npos || task > own);
        if (!before.ends_with("flushing") || !flushed || (!flusher && !is_task)) {
            continue;
        }
        Explanation warning =
            explain_flush(is_task ? std::nullopt : flusher, *flushed,
                          contains_any(text.substr(offset, longest_trace), "cancel_work cancel_delayed_work"));
        if (seen.insert(warning.locks).second) {
            warnings.emplace(offset, std::move(warning));
        }
    }
    return warnings;
}

}  // namespace verbsim::sim::reader
