// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The memory checker sees none of these reads: the caller goes on to write the same nodes.
#include <fmt/core.h>

#include "core/abi/list.h"
#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::kernel {
namespace {

/// LIST_POISON1 and LIST_POISON2.
bool is_poison(const list_head* link) {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(link) - 0xdead'0000'0000'0000U;
    return offset == 0x100 || offset == 0x122;
}

/// Always false. A freed node is the likelier cause, so that is reported instead.
[[gnu::cold]] bool corrupt(const char* deed, const list_head* entry, const list_head* neighbour, Call call) {
    if (check::use(entry, call) && check::use(neighbour, call)) {
        const Origin origin = engine::origin_of(call);
        check::report({.kind = Kind::warning,
                       .summary = fmt::format("List corruption: {} {}.", engine::current().name.data(), deed),
                       .origin = origin,
                       .evidence = {{"It happens here", origin}},
                       .object = entry});
    }
    return false;
}

}  // namespace

// A module publishes a node with stores that ThreadSanitizer cannot see, so it would take these reads for races.
extern "C" [[gnu::no_sanitize_thread]] bool __list_add_valid_or_report(list_head* entry, list_head* prev,
                                                                       list_head* next) {
    const Call call = caller("list_add");
    if (prev == nullptr || next == nullptr) {
        return corrupt("adds an entry to a list whose head was never initialised", entry, nullptr, call);
    }
    if (is_poison(prev) || is_poison(next)) {
        return corrupt("adds an entry beside one that has been deleted", entry, nullptr, call);
    }
    if (entry == prev || entry == next) {
        return corrupt("adds an entry that is on the list already", entry, nullptr, call);
    }
    if (next->prev != prev || prev->next != next) {
        return corrupt("adds an entry between two that do not point at each other", entry,
                       next->prev != prev ? next : prev, call);
    }
    return true;
}

extern "C" [[gnu::no_sanitize_thread]] bool __list_del_entry_valid_or_report(list_head* entry) {
    const Call call = caller("list_del");
    const list_head* prev = entry->prev;
    const list_head* next = entry->next;
    if (prev == nullptr || next == nullptr) {
        return corrupt("deletes an entry that was never initialised or added", entry, nullptr, call);
    }
    if (is_poison(prev) || is_poison(next)) {
        return corrupt("deletes an entry that has been deleted already", entry, nullptr, call);
    }
    if (prev->next != entry || next->prev != entry) {
        return corrupt("deletes an entry whose neighbours do not point back at it", entry,
                       prev->next != entry ? prev : next, call);
    }
    return true;
}

VERBSIM_EXPORT(__list_add_valid_or_report);
VERBSIM_EXPORT(__list_del_entry_valid_or_report);

}  // namespace verbsim::kernel
