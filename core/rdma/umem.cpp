// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/abi/rdma/umem.h"

#include <algorithm>
#include <bit>
#include <climits>

#include "core/base/arena.hpp"
#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/memory/scatterlist.hpp"
#include "core/kernel/memory/user_memory.hpp"
#include "core/kernel/reasons.hpp"
#include "core/kernel/slab.hpp"
#include "core/rdma/dma.hpp"

namespace verbsim::rdma {
namespace {

using kernel::page_size;

/// A batch at a time, so that an absurd length costs no more than the memory that is really there.
int pin_all(const ib_umem& umem, arena::Vector<page*>& pages, Call call) {
    constexpr std::size_t batch_pages = 512;
    const std::size_t total = ib_umem_num_pages(&umem);
    const std::uintptr_t start = umem.address & ~(page_size - 1);
    while (pages.size() < total) {
        const std::size_t done = pages.size();
        pages.resize(std::min(total, done + batch_pages));
        const int count =
            kernel::pin_pages(start + done * page_size, std::span(pages).subspan(done), umem.writable != 0, call);
        pages.resize(done + static_cast<std::size_t>(std::max(count, 0)));
        if (count < 0) {
            return kernel::refuse(count, "the range from {:#x} to {:#x} is not mapped{} at {:#x}", umem.address,
                                  umem.address + umem.length, umem.writable != 0 ? " for writing" : "",
                                  start + done * page_size);
        }
    }
    return 0;
}

int map_all(ib_umem& umem, std::span<page* const> pages, Call call) {
    sg_table& table = umem.sgt_append.sgt;
    const int error = kernel::make_table(table, pages, 0, pages.size() * page_size, ib_dma_max_seg_size(umem.ibdev),
                                         GFP_KERNEL, call);
    if (error != 0) {
        return error;
    }
    umem.sgt_append.total_nents = table.orig_nents;
    const int count = map_list_for_dma(dma_target(umem.ibdev), table.sgl, static_cast<int>(table.orig_nents),
                                       DMA_BIDIRECTIONAL, call);
    return count != 0 ? 0 : -EIO;
}

void free_umem(ib_umem* umem, Call call) {
    kernel::release_any(umem->sgt_append.sgt.sgl, call);
    kernel::release(umem, call);
}

}  // namespace

extern "C" {

ib_umem* ib_umem_get(ib_device* device, unsigned long address, size_t size, int access) {
    const Call call = caller();
    const unsigned long end = address + size;
    if (end < address || end + (page_size - 1) < end) {
        return ERR_PTR<ib_umem>(kernel::refuse(-EINVAL, "the length {} runs past the last address", size));
    }
    if ((access & IB_ACCESS_ON_DEMAND) != 0) {
        return ERR_PTR<ib_umem>(-EOPNOTSUPP);
    }
    if (kernel::allocation_fails(GFP_KERNEL, call)) {
        return ERR_PTR<ib_umem>(-ENOMEM);
    }
    auto* umem = new (kernel::allocate(sizeof(ib_umem), GFP_KERNEL, call))
        ib_umem{device, address, size, address, ib_access_writable(access) ? 1U : 0U, 0, 0, {}};
    const std::size_t count = ib_umem_num_pages(umem);
    arena::Vector<page*> pages;
    int error = count == 0 || count > UINT_MAX ? kernel::refuse(-EINVAL, "the length {} covers {} pages", size, count)
                                               : pin_all(*umem, pages, call);
    error = error != 0 ? error : map_all(*umem, pages, call);
    if (error == 0) {
        return umem;
    }
    for (page* frame : pages) {
        kernel::unpin_page(frame, call);
    }
    free_umem(umem, call);
    return ERR_PTR<ib_umem>(error);
}

void ib_umem_release(ib_umem* umem) {
    const Call call = caller();
    if (umem == nullptr || !check::use(umem, call)) {
        return;
    }
    const sg_table& table = umem->sgt_append.sgt;
    unmap_list_for_dma(dma_target(umem->ibdev), table.sgl, static_cast<int>(table.orig_nents), DMA_BIDIRECTIONAL, call);
    for (const scatterlist& entry : std::span(table.sgl, table.orig_nents)) {
        for (std::size_t offset = 0; offset < entry.length; offset += page_size) {
            kernel::unpin_page(kernel::page_of(kernel::bytes_in(entry) + offset), call);
        }
    }
    free_umem(umem, call);
}

int ib_umem_copy_from(void* to, ib_umem* umem, size_t offset, size_t length) {
    if (!check::use(umem, caller()) || offset > umem->length || length > umem->length - offset) {
        return -EINVAL;
    }
    const sg_table& table = umem->sgt_append.sgt;
    const long skip = static_cast<long>(offset) + ib_umem_offset(umem);
    return sg_copy_buffer(table.sgl, table.orig_nents, to, length, skip, true) == length ? 0 : -EINVAL;
}

/// A block size fits if, in each contiguous piece, the user's address and the device's agree below that size, and if
/// each piece but the first starts a block. Of the sizes that hold the whole region, only the smallest is of use.
unsigned long ib_umem_find_best_pgsz(ib_umem* umem, unsigned long sizes, u64 iova) {
    umem->iova = iova;
    const u64 last = iova + umem->length - 1;
    if (last < iova) {
        return 0;
    }
    const auto span_bits = std::max<unsigned>(std::bit_width(iova ^ last), 1);
    u64 misaligned = span_bits < 64 ? sizes >> span_bits << span_bits : 0;

    const sg_table& table = umem->sgt_append.sgt;
    u64 position = iova - static_cast<u64>(ib_umem_offset(umem));
    dma_addr_t previous_end = 0;
    for (const scatterlist& entry : std::span(table.sgl, table.nents)) {
        const bool first = &entry == table.sgl;
        if (first || entry.dma_address != previous_end) {
            misaligned |= (entry.dma_address - position) | (first ? 0 : position);
        }
        position += entry.dma_length;
        previous_end = entry.dma_address + entry.dma_length;
    }
    const u64 up_to_lowest_bit = misaligned ^ (misaligned - 1);
    return std::bit_floor(sizes & up_to_lowest_bit);
}

void __rdma_block_iter_start(ib_block_iter* iterator, scatterlist* list, unsigned count, unsigned long block_size) {
    *iterator = {list, 0, 0, count, 0, static_cast<unsigned>(std::bit_width(block_size)) - 1};
}

bool __rdma_block_iter_next(ib_block_iter* iterator) {
    const Call call = caller();
    if (iterator->__sg == nullptr || iterator->__sg_nents == 0) {
        return false;
    }
    const dma_addr_t entry_end = iterator->__sg->dma_address + iterator->__sg->dma_length;
    iterator->__dma_addr = iterator->__sg->dma_address + iterator->__sg_advance;
    const dma_addr_t block_end = rdma_block_iter_dma_address(iterator) + (dma_addr_t{1} << iterator->__pg_bit);
    if (block_end < entry_end) {
        iterator->__sg_advance = static_cast<unsigned>(block_end - iterator->__sg->dma_address);
        return true;
    }
    // The block may run on through the entries that follow without a gap.
    iterator->__sg_advance = 0;
    dma_addr_t end = entry_end;
    for (;;) {
        iterator->__sg = kernel::next_entry(iterator->__sg, call);
        if (--iterator->__sg_nents == 0 || iterator->__sg == nullptr || iterator->__sg->dma_address != end) {
            return true;
        }
        if (end + iterator->__sg->dma_length > block_end) {
            iterator->__sg_advance = static_cast<unsigned>(block_end - end);
            return true;
        }
        end += iterator->__sg->dma_length;
    }
}

}  // extern "C"

VERBSIM_EXPORT(ib_umem_get);
VERBSIM_EXPORT(ib_umem_release);
VERBSIM_EXPORT(ib_umem_copy_from);
VERBSIM_EXPORT(ib_umem_find_best_pgsz);
VERBSIM_EXPORT(__rdma_block_iter_start);
VERBSIM_EXPORT(__rdma_block_iter_next);

}  // namespace verbsim::rdma
