// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// DMA pools, and managed coherent memory. Each block of a pool is an object and a mapping of its own, so that an
/// overrun or a late access shows.
#include "core/abi/dma_pool.h"

#include <algorithm>
#include <bit>
#include <new>

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/bus/devres.hpp"
#include "core/kernel/dma.hpp"
#include "core/kernel/slab.hpp"

struct dma_pool {
    device* owner;
    std::size_t block_bytes;
};

namespace verbsim::kernel {
namespace {

/// A block is aligned to its size, rounded up to a power of two, so it crosses no boundary that it fits within.
dma_pool* create_pool(device* dev, std::size_t size, std::size_t align, std::size_t boundary, Call call) {
    align = std::max<std::size_t>(align, 1);
    const std::size_t block_bytes = (size + align - 1) & ~(align - 1);
    if (dev == nullptr || size == 0 || size > INT32_MAX || !std::has_single_bit(align) ||
        (boundary != 0 && (boundary < block_bytes || !std::has_single_bit(boundary)))) {
        return nullptr;
    }
    void* memory = try_allocate(sizeof(dma_pool), GFP_KERNEL, call);
    return memory != nullptr ? new (memory) dma_pool{dev, block_bytes} : nullptr;
}

void destroy_managed_pool(device& /*dev*/, const Resource& self) {
    release(self.object, self.call);
}

void free_managed_coherent(device& dev, const Resource& self) {
    free_coherent(&dev, self.extra, self.object, self.number, self.call);
}

}  // namespace

extern "C" {

dma_pool* dma_pool_create(const char* /*name*/, device* dev, size_t size, size_t align, size_t boundary) {
    return create_pool(dev, size, align, boundary, caller());
}

dma_pool* dmam_pool_create(const char* /*name*/, device* dev, size_t size, size_t align, size_t boundary) {
    const Call call = caller();
    dma_pool* pool = create_pool(dev, size, align, boundary, call);
    if (pool != nullptr) {
        add_resource(*dev, {.release = destroy_managed_pool, .object = pool, .call = call});
    }
    return pool;
}

void dma_pool_destroy(dma_pool* pool) {
    const Call call = caller();
    if (pool != nullptr) {
        check::might_sleep(call);
        release(pool, call);
    }
}

void* dma_pool_alloc(dma_pool* pool, gfp_t flags, dma_addr_t* address) {
    const Call call = caller();
    check::use(pool, call);
    return allocate_coherent(pool->owner, pool->block_bytes, pool->block_bytes, address, flags, call);
}

void dma_pool_free(dma_pool* pool, void* buffer, dma_addr_t address) {
    const Call call = caller();
    check::use(pool, call);
    free_coherent(pool->owner, pool->block_bytes, buffer, address, call);
}

void* dmam_alloc_coherent(device* dev, size_t size, dma_addr_t* address, gfp_t flags) {
    const Call call = caller();
    void* buffer = allocate_coherent(dev, size, whole_pages(size), address, flags | __GFP_ZERO, call);
    if (buffer != nullptr) {
        add_resource(*dev, {free_managed_coherent, buffer, *address, size, call});
    }
    return buffer;
}

void dmam_free_coherent(device* dev, size_t size, void* buffer, dma_addr_t address) {
    release_resource(*dev, {free_managed_coherent, buffer, address, size, caller()});
}

}  // extern "C"

VERBSIM_EXPORT(dma_pool_create);
VERBSIM_EXPORT(dmam_pool_create);
VERBSIM_EXPORT(dma_pool_destroy);
VERBSIM_EXPORT(dma_pool_alloc);
VERBSIM_EXPORT(dma_pool_free);
VERBSIM_EXPORT(dmam_alloc_coherent);
VERBSIM_EXPORT(dmam_free_coherent);

}  // namespace verbsim::kernel
