// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// The record of each device's live objects.
#include <fmt/core.h>

#include <algorithm>
#include <cstddef>

#include "core/abi/slab.h"
#include "core/abi/task.h"
#include "core/base/arena_containers.hpp"
#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/heap.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/reclaim.hpp"
#include "core/rdma/leaf_locks.hpp"
#include "core/rdma/lookup.hpp"
#include "core/rdma/registry.hpp"
#include "core/rdma/verbs/user.hpp"

namespace verbsim::rdma {
namespace {

/// A look-up and a removal meet under the guard, so an entry that is found still has its first reference.
struct Resources {
    unsigned guard = 0;
    arena::Map<rdma_restrack_entry*, const ib_device*> devices;
};

template <class Object>
Object& object_around(rdma_restrack_entry& entry) {
    return *reinterpret_cast<Object*>(reinterpret_cast<std::byte*>(&entry) - offsetof(Object, res));
}

ib_device* device_of(rdma_restrack_entry& entry) {
    switch (entry.type) {
        case RDMA_RESTRACK_PD:
            return object_around<ib_pd>(entry).device;
        case RDMA_RESTRACK_CQ:
            return object_around<ib_cq>(entry).device;
        case RDMA_RESTRACK_QP:
            return object_around<ib_qp>(entry).device;
        case RDMA_RESTRACK_MR:
            return object_around<ib_mr>(entry).device;
        case RDMA_RESTRACK_SRQ:
            return object_around<ib_srq>(entry).device;
        case RDMA_RESTRACK_CTX:
            return object_around<ib_ucontext>(entry).device;
        default:
            return nullptr;
    }
}

void attach_task(rdma_restrack_entry& entry, task_struct* task) {
    if (task != nullptr) {
        get_task_struct(task);
        entry.user = true;
    }
    if (task_struct* before = std::exchange(entry.task, task); before != nullptr) {
        put_task_struct(before);
    }
}

void report_left(const ib_device& device, rdma_restrack_entry& entry) {
    constexpr std::array<const char*, RDMA_RESTRACK_MAX> names{
        "A PD", "A CQ", "A QP", "A connection identifier", "An MR", "A user context", "A counter", "An SRQ"};
    const auto block = check::find_block(entry.type == RDMA_RESTRACK_MR ? object_around<ib_mr>(entry).receipt : &entry);
    const Origin origin = block ? block->allocated_at : Origin{};
    check::report(
        {.kind = Kind::leak,
         .summary = fmt::format("{} is still on {} when that device goes away.", names.at(entry.type), device.name),
         .origin = origin,
         .evidence = {{"It was made", origin}},
         .advice = "Destroy every object on a device before the client's remove function returns, or before "
                   "the reference to the device is dropped."});
}

}  // namespace

void track_resource(ib_device& device, rdma_restrack_entry& entry) {
    constexpr unsigned port_shift = 24;
    if (entry.no_track == 0) {
        might_alloc(GFP_KERNEL);
        pass_through(LeafLock::resources);
    }
    auto& resources = arena::part<Resources>();
    const Guard guard(resources.guard);
    entry.valid = true;
    if (entry.no_track != 0 || device.res == nullptr) {
        return;
    }
    if (entry.type == RDMA_RESTRACK_QP) {
        const ib_qp& qp = object_around<ib_qp>(entry);
        entry.id = qp.qp_num | (qp.qp_type == IB_QPT_SMI || qp.qp_type == IB_QPT_GSI ? qp.port << port_shift : 0);
    } else {
        entry.id = device.res->next_ids[entry.type]++;
    }
    resources.devices.emplace(&entry, &device);
}

arena::Vector<rdma_restrack_entry*> hold_resources(const ib_device& device, rdma_restrack_type type, u32 first_id,
                                                   std::size_t most) {
    auto& resources = arena::part<Resources>();
    engine::switch_point(engine::Action::sweep, &resources, caller());
    arena::Vector<rdma_restrack_entry*> held;
    const Guard guard(resources.guard);
    for (const auto& [entry, owner] : resources.devices) {
        if (owner == &device && entry->type == type && entry->id >= first_id) {
            held.push_back(entry);
        }
    }
    const auto last = held.begin() + static_cast<std::ptrdiff_t>(std::min(most, held.size()));
    std::partial_sort(held.begin(), last, held.end(),
                      [](const auto* left, const auto* right) { return left->id < right->id; });
    held.erase(last, held.end());
    for (rdma_restrack_entry* entry : held) {
        std::atomic_ref(entry->kref.refcount.refs.counter).fetch_add(1);
    }
    return held;
}

void hide_resource(rdma_restrack_entry& entry, Call call) {
    // Linux keeps the entry's place with xa_cmpxchg(), which may allocate.
    if (entry.valid && entry.no_track == 0) {
        kernel::might_allocate(GFP_KERNEL, call);
    }
    rdma_restrack_del(&entry);
}

void wait_for_restrack_readers(rdma_restrack_entry& entry) {
    might_alloc(GFP_KERNEL);
    auto& resources = arena::part<Resources>();
    Guard guard(resources.guard);
    auto place = resources.devices.extract(&entry);
    if (place.empty()) {
        return;
    }
    guard.unlock();
    if (!refcount_dec_and_test(&entry.kref.refcount)) {
        // The last reader has let go of the owner too.
        wait_for_completion(&entry.comp);
        attach_task(entry, get_current());
    }
    kref_init(&entry.kref);
    guard.lock();
    resources.devices.insert(std::move(place));
}

bool report_resources_left(const ib_device& device) {
    auto* resources = arena::part_if_started<Resources>();
    if (resources == nullptr) {
        return false;
    }
    const Guard guard(resources->guard);
    return 0 != std::erase_if(resources->devices, [&](const auto& resource) {
               if (resource.second == &device) {
                   report_left(device, *resource.first);
               }
               return resource.second == &device;
           });
}

extern "C" {

void rdma_restrack_new(rdma_restrack_entry* entry, rdma_restrack_type type) {
    entry->kref = {{{1}}};
    entry->comp = {};
    entry->type = type;
}

void rdma_restrack_set_name(rdma_restrack_entry* entry, const char* module_name) {
    if (module_name != nullptr) {
        entry->kern_name = module_name;
    } else {
        attach_task(*entry, get_current());
    }
}

void rdma_restrack_parent_name(rdma_restrack_entry* entry, const rdma_restrack_entry* parent) {
    if (rdma_is_kernel_res(parent)) {
        entry->kern_name = parent->kern_name;
    } else {
        attach_task(*entry, parent->task);
    }
}

void rdma_restrack_add(rdma_restrack_entry* entry) {
    if (ib_device* device = device_of(*entry); device != nullptr) {
        track_resource(*device, *entry);
    }
}

void rdma_restrack_del(rdma_restrack_entry* entry) {
    if (entry->valid) {
        auto& resources = arena::part<Resources>();
        {
            const Guard guard(resources.guard);
            resources.devices.erase(entry);
            entry->valid = false;
        }
        pass_through(LeafLock::resources);
        check::might_sleep(caller());
        if (!refcount_dec_and_test(&entry->kref.refcount)) {
            wait_for_completion(&entry->comp);
        }
    }
    attach_task(*entry, nullptr);
}

int rdma_restrack_get(rdma_restrack_entry* entry) {
    return kref_get_unless_zero(&entry->kref);
}

int rdma_restrack_put(rdma_restrack_entry* entry) {
    if (!refcount_dec_and_test(&entry->kref.refcount)) {
        return 0;
    }
    attach_task(*entry, nullptr);
    complete(&entry->comp);
    return 1;
}

int rdma_restrack_count(ib_device* device, rdma_restrack_type type, bool show_details) {
    auto& resources = arena::part<Resources>();
    engine::switch_point(engine::Action::sweep, &resources, caller());
    const Guard guard(resources.guard);
    return static_cast<int>(
        std::count_if(resources.devices.begin(), resources.devices.end(), [&](const auto& resource) {
            const auto& [entry, owner] = resource;
            return owner == device && entry->type == type &&
                   (show_details || type != RDMA_RESTRACK_QP || object_around<ib_qp>(*entry).qp_type < IB_QPT_DRIVER);
        }));
}

rdma_restrack_entry* rdma_restrack_get_byid(ib_device* device, rdma_restrack_type type, u32 id) {
    auto& resources = arena::part<Resources>();
    engine::switch_point(engine::Action::sweep, &resources, caller());
    const Guard guard(resources.guard);
    for (const auto& [entry, owner] : resources.devices) {
        if (owner == device && entry->type == type && entry->id == id) {
            std::atomic_ref(entry->kref.refcount.refs.counter).fetch_add(1);
            return entry;
        }
    }
    return ERR_PTR<rdma_restrack_entry>(-ENOENT);
}

}  // extern "C"

VERBSIM_EXPORT(rdma_restrack_new);
VERBSIM_EXPORT(rdma_restrack_set_name);
VERBSIM_EXPORT(rdma_restrack_parent_name);
VERBSIM_EXPORT(rdma_restrack_add);
VERBSIM_EXPORT(rdma_restrack_del);
VERBSIM_EXPORT(rdma_restrack_get);
VERBSIM_EXPORT(rdma_restrack_put);
VERBSIM_EXPORT(rdma_restrack_count);
VERBSIM_EXPORT(rdma_restrack_get_byid);

}  // namespace verbsim::rdma
