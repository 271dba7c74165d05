// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Behind a bounce buffer or a cache that is not coherent, the CPU and the device each have a copy of a streaming
// mapping, and only a sync carries bytes from one to the other. This reports a side that touches what the other has
// written since. Anything else would do no harm there, and passes.
#include <fmt/core.h>

#include "core/base/finding.hpp"
#include "core/check/checkers.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/dma_mappings.hpp"

namespace verbsim::kernel {
namespace {

using Unsynced = Mapping::Unsynced;

/// For each mapping. Older writes are forgotten.
constexpr std::size_t most_unsynced = 32;

const Unsynced* written_by(Side side, const Mapping& mapping, const std::byte* start, const std::byte* end) {
    const auto found = std::find_if(mapping.unsynced.begin(), mapping.unsynced.end(), [&](const Unsynced& write) {
        return write.side == side && write.start < end && start < write.end;
    });
    return found != mapping.unsynced.end() ? &*found : nullptr;
}

void note_unsynced(Mapping& mapping, const Unsynced& write) {
    for (Unsynced& old : mapping.unsynced) {
        if (old.side == write.side && old.origin.call.site == write.origin.call.site && old.start <= write.end &&
            write.start <= old.end) {
            old.start = std::min(old.start, write.start);
            old.end = std::max(old.end, write.end);
            return;
        }
    }
    if (mapping.unsynced.size() == most_unsynced) {
        mapping.unsynced.erase(mapping.unsynced.begin());
    }
    mapping.unsynced.push_back(write);
}

[[gnu::cold]] void report_unsynced_for_cpu(const Mapping& mapping, const Unsynced& write, check::Access access,
                                           Call call) {
    const Origin origin = engine::origin_of(call);
    check::report(
        {.kind = Kind::contract,
         .summary = fmt::format("{} {} a streaming DMA buffer that the device has written and still owns, so "
                                "it may not see what the device wrote.",
                                engine::current().name.data(), access == check::Access::write ? "writes to" : "reads"),
         .origin = origin,
         .evidence = {{"The access", origin},
                      {"The call that led the device there", write.origin},
                      {"The buffer was mapped", mapping.origin}},
         .advice = "Call dma_sync_single_for_cpu() or its kin first, or unmap the buffer."});
}

void check_cpu_access(const void* address, std::size_t bytes, check::Access access, Call call) {
    const auto* start = static_cast<const std::byte*>(address);
    const std::byte* end = start + bytes;
    auto& mappings = arena::part<Mappings>();
    for (auto entry = mappings.streaming.lower_bound(end); entry != mappings.streaming.begin();) {
        Mapping& mapping = *(--entry)->second;
        if (mapping.buffer + mappings.largest_bytes <= start) {
            break;
        }
        if (mapping.buffer + mapping.bytes <= start) {
            continue;
        }
        if (const Unsynced* write = written_by(Side::device, mapping, start, end)) {
            report_unsynced_for_cpu(mapping, *write, access, call);
            mapping.unsynced.clear();
        } else if (access == check::Access::write) {
            note_unsynced(mapping, {start, end, Side::cpu, engine::origin_of(call)});
        }
    }
}

}  // namespace

void Mappings::watch(Mapping& mapping) {
    if (engine::is_deterministic()) {
        mapping.is_watched = true;
        streaming.emplace(mapping.buffer, &mapping);
        check::Checkers::active().access_watcher = check_cpu_access;
        check::Checkers::active().update_exemption();
    }
}

void Mappings::unwatch(const Mapping& mapping) {
    for (auto [entry, end] = streaming.equal_range(mapping.buffer); entry != end; ++entry) {
        if (entry->second == &mapping) {
            streaming.erase(entry);
            check::Checkers::active().access_watcher = streaming.empty() ? nullptr : check_cpu_access;
            return;
        }
    }
}

void Mapping::sync(const std::byte* start, const std::byte* end, Side receiver) {
    for (const Unsynced& write : std::exchange(unsynced, {})) {
        if (write.side == receiver || write.end <= start || end <= write.start) {
            unsynced.push_back(write);
            continue;
        }
        if (write.start < start) {
            unsynced.push_back({write.start, start, write.side, write.origin});
        }
        if (end < write.end) {
            unsynced.push_back({end, write.end, write.side, write.origin});
        }
    }
}

void iommu::check_synced(Mapping& mapping, const std::byte* memory, const Access& access) {
    if (!mapping.is_watched) {
        return;
    }
    const bool writes = access.way == Access::Way::write;
    if (const Unsynced* write = written_by(Side::cpu, mapping, memory, memory + access.bytes)) {
        check::report({.kind = Kind::contract,
                       .summary = fmt::format("The device {} {} {}, which the CPU has written since the buffer was "
                                              "mapped or synced for the device. {}",
                                              access.owner.kobj.name, writes ? "writes" : "reads", access.what,
                                              writes ? "The CPU's bytes may yet overwrite the device's."
                                                     : "The device may see the old bytes."),
                       .origin = write->origin,
                       .evidence = {{"The CPU wrote it", write->origin},
                                    {"The buffer was mapped", mapping.origin},
                                    {"The call that led the device there", access.cause}},
                       .advice = "Fill the buffer before mapping it, or call dma_sync_single_for_device() or its kin "
                                 "afterwards."});
        mapping.unsynced.clear();
    }
    if (writes) {
        note_unsynced(mapping, {memory, memory + access.bytes, Side::device, access.cause});
    }
}

}  // namespace verbsim::kernel
