// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A process's context, and the memory that it maps.
#include "drivers/user/mapping.hpp"

#include "core/abi/rdma/user_mmap.h"
#include "core/abi/slab.h"
#include "core/abi/uaccess.h"
#include "core/kernel/memory/page.hpp"
#include "drivers/mock/objects.hpp"
#include "drivers/user/abi.hpp"

namespace verbsim::drivers::user {
namespace {

/// siw's provider takes the offset 0x90000 for a failure.
constexpr std::uint32_t first_page_offset = 0x100;
/// rxe's ABI has 32 bits for a size.
constexpr std::uint64_t largest_mapping_bytes = UINT32_MAX - kernel::page_size;

struct Context {
    ib_ucontext base;
    /// Where the search for free offsets starts, so that it need not pass all that are taken.
    std::uint32_t next_page_offset;
};

struct MappingEntry {
    rdma_user_mmap_entry base;
    void* memory;
};

int alloc_ucontext(ib_ucontext* context, ib_udata* udata) {
    mock::as<Context>(context).next_page_offset = first_page_offset;
    return abi_of(mock::driver_of(context->device).adapter.traits).answer_context(*context->device, *udata);
}

/// The queues have gone by then, and they were all that the context had.
void forget_ucontext(ib_ucontext* /*context*/) {}

int map_queue(ib_ucontext* context, vm_area_struct* area) {
    rdma_user_mmap_entry* entry = rdma_user_mmap_entry_get(context, area);
    if (entry == nullptr) {
        return -EINVAL;
    }
    const int error = remap_vmalloc_range(area, mock::as<MappingEntry>(entry).memory, 0);
    rdma_user_mmap_entry_put(entry);
    return error;
}

void free_entry(rdma_user_mmap_entry* entry) {
    vfree(mock::as<MappingEntry>(entry).memory);
    kfree(entry);
}

bool give_offset(Context& context, rdma_user_mmap_entry& entry, std::uint64_t bytes) {
    const std::atomic_ref next(context.next_page_offset);
    for (const std::uint32_t least : {next.load(), first_page_offset}) {
        if (rdma_user_mmap_entry_insert_range(&context.base, &entry, bytes, least, UINT32_MAX) == 0) {
            next = static_cast<std::uint32_t>(entry.start_pgoff + entry.npages);
            return true;
        }
    }
    return false;
}

}  // namespace

Mapping::Mapping(ib_udata& udata, std::uint64_t bytes) {
    static_assert(offsetof(uverbs_attr_bundle, driver_udata) == 0);
    auto& context = mock::as<Context>(reinterpret_cast<uverbs_attr_bundle&>(udata).context);
    auto* entry = static_cast<MappingEntry*>(kmalloc(sizeof(MappingEntry), GFP_KERNEL | __GFP_ZERO));
    if (entry == nullptr) {
        return;
    }
    entry->memory = bytes <= largest_mapping_bytes ? vmalloc_user(bytes) : nullptr;
    if (entry->memory == nullptr || !give_offset(context, entry->base, bytes)) {
        free_entry(&entry->base);
        return;
    }
    entry_ = &entry->base;
    memory_ = static_cast<std::byte*>(entry->memory);
}

Mapping::~Mapping() {
    rdma_user_mmap_entry_remove(entry_);
}

std::uint64_t Mapping::offset() const {
    return entry_->start_pgoff * kernel::page_size;
}

std::uint32_t Mapping::bytes() const {
    return static_cast<std::uint32_t>(entry_->npages * kernel::page_size);
}

int put_bytes(void* user_address, const void* bytes, std::size_t size) {
    return copy_to_user(user_address, bytes, size) == 0 ? 0 : -EFAULT;
}

int read_command(const ib_udata& udata, void* command, std::size_t size) {
    if (udata.inlen < size) {
        return -EINVAL;
    }
    return copy_from_user(command, udata.inbuf, size) == 0 ? 0 : -EFAULT;
}

void describe(ib_device& device, const Traits& traits, ib_device_ops& ops) {
    ops.size_ib_ucontext = sizeof(Context);
    ops.alloc_ucontext = alloc_ucontext;
    ops.dealloc_ucontext = forget_ucontext;
    ops.disassociate_ucontext = traits.capabilities.disassociation ? forget_ucontext : nullptr;
    ops.mmap = map_queue;
    ops.mmap_free = free_entry;
    abi_of(traits).describe(device, ops);
}

}  // namespace verbsim::drivers::user
