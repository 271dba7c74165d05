// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Memory regions and windows.
#include "core/kernel/errno.hpp"
#include "core/kernel/memory/page.hpp"
#include "core/kernel/memory/scatterlist.hpp"
#include "core/kernel/reasons.hpp"
#include "core/kernel/slab.hpp"
#include "drivers/mock/objects.hpp"
#include "drivers/user/abi.hpp"

namespace verbsim::drivers::mock {
namespace {

using transport::Region;

Region describe(const ib_pd* pd, Region::Kind kind, int access, Call grant = {}) {
    return {.kind = kind,
            .valid = kind == Region::Kind::fixed,
            .domain = pd,
            .access = static_cast<unsigned>(access),
            .call = grant};
}

/// For a region whose addresses are the consumer's to map.
Region with_dma_addresses(Region region, ib_device& device) {
    region.space = transport::kernel_memory(device.dma_device != nullptr ? &driver_of(&device).bus : nullptr);
    return region;
}

ib_mr* create_mr(ib_pd* pd, Region&& region, Call call) {
    Driver& driver = driver_of(pd->device);
    void* memory = kernel::try_allocate(sizeof(Mr), GFP_KERNEL | __GFP_ZERO, call);
    if (memory == nullptr) {
        return ERR_PTR<ib_mr>(-ENOMEM);
    }
    {
        const AdapterLock lock(driver.adapter, call);
        if (admit(driver.census.mr, driver.adapter.traits.limits.max_mr)) {
            Mr& mr = *new (memory) Mr{};
            mr.region = &driver.adapter.keys.create(std::move(region));
            mr.base.device = pd->device;
            mr.base.pd = pd;
            mr.base.lkey = mr.base.rkey = mr.region->key;
            return &mr.base;
        }
    }
    kernel::release(memory, call);
    return ERR_PTR<ib_mr>(-ENOMEM);
}

ib_mr* get_dma_mr(ib_pd* pd, int access) {
    const Call call = module_call("ib_alloc_pd");
    Region region = describe(pd, Region::Kind::fixed, access, {"DMA allowed by ib_alloc_pd", call.site});
    region.layout.length = UINT64_MAX;
    return create_mr(pd, with_dma_addresses(std::move(region), *pd->device), call);
}

int check_user_access(const Traits& traits, int access) {
    if ((access & IB_ACCESS_ON_DEMAND) != 0 ||
        ((access & (IB_ZERO_BASED | IB_ACCESS_HUGETLB)) != 0 && !traits.capabilities.zero_based_mr)) {
        return kernel::refuse(-EOPNOTSUPP,
                              "this device lacks on-demand, zero-based or huge-page regions: access is {:#x}", access);
    }
    return (access & IB_ACCESS_FLUSH_PERSISTENT) != 0 && traits.quirks.no_persistent_memory
               ? kernel::refuse(-EINVAL, "IBV_ACCESS_FLUSH_PERSISTENT needs persistent memory")
               : 0;
}

ib_mr* register_memory(ib_pd* pd, u64 start, u64 length, u64 iova, int access) {
    const Call call = module_call("ib_reg_user_mr");
    const Traits& traits = driver_of(pd->device).adapter.traits;
    if (const int error = check_user_access(traits, access); error != 0) {
        return ERR_PTR<ib_mr>(error);
    }
    if (length == 0 && traits.transport == Transport::iwarp) {
        return ERR_PTR<ib_mr>(kernel::refuse(-EINVAL, "the length is 0"));
    }
    ib_umem* umem = ib_umem_get(pd->device, start, length, access);
    if (IS_ERR(umem)) {
        return ERR_CAST<ib_mr>(umem);
    }
    Region region = describe(pd, Region::Kind::fixed, access, {"DMA allowed by ib_reg_user_mr", call.site});
    region.layout = {.iova = (access & IB_ZERO_BASED) != 0 ? 0 : iova,
                     .length = length,
                     .start = static_cast<std::uint64_t>(ib_umem_offset(umem)),
                     .page_bytes = kernel::page_size};
    region.revocable = traits.transport == Transport::iwarp;
    // The core has mapped these pages, and keeps them so, which leaves nothing to check in translating them.
    for (const scatterlist& entry : std::span(umem->sgt_append.sgt.sgl, umem->sgt_append.sgt.orig_nents)) {
        for (std::size_t offset = 0; offset < entry.length; offset += kernel::page_size) {
            region.layout.pages.push_back(reinterpret_cast<std::uintptr_t>(kernel::bytes_in(entry) + offset));
        }
    }
    ib_mr* mr = create_mr(pd, std::move(region), call);
    if (IS_ERR(mr)) {
        ib_umem_release(umem);
        return mr;
    }
    as<Mr>(mr).umem = umem;
    mr->page_size = kernel::page_size;
    return mr;
}

ib_mr* alloc_mr(ib_pd* pd, ib_mr_type type, std::uint32_t max_pages) {
    const Call call = module_call("ib_alloc_mr");
    const Traits& traits = driver_of(pd->device).adapter.traits;
    const bool like_siw = traits.transport == Transport::iwarp;
    if (type != IB_MR_TYPE_MEM_REG) {
        return ERR_PTR<ib_mr>(like_siw ? -EOPNOTSUPP : -EINVAL);
    }
    if (max_pages > traits.limits.max_fast_reg_page_list_len) {
        return ERR_PTR<ib_mr>(like_siw ? -ENOMEM : -EINVAL);
    }
    if (max_pages == 0 && like_siw) {
        return ERR_PTR<ib_mr>(-EINVAL);
    }
    ib_mr* mr = create_mr(pd, with_dma_addresses(describe(pd, Region::Kind::fast, 0), *pd->device), call);
    if (!IS_ERR(mr)) {
        as<Mr>(mr).max_pages = max_pages;
    }
    return mr;
}

int set_page(ib_mr* base, u64 address) {
    Mr& mr = as<Mr>(base);
    if (mr.pages.size() == mr.max_pages) {
        return -ENOMEM;
    }
    mr.pages.push_back(address);
    return 0;
}

int map_mr_sg(ib_mr* mr, scatterlist* list, int count, unsigned* offset) {
    if (driver_of(mr->device).adapter.traits.transport == Transport::iwarp &&
        static_cast<std::uint32_t>(count) > as<Mr>(mr).max_pages) {
        return -ENOMEM;
    }
    as<Mr>(mr).pages.clear();
    return ib_sg_to_pages(mr, list, count, offset, set_page);
}

int dereg_mr(ib_mr* base, ib_udata* /*udata*/) {
    Driver& driver = driver_of(base->device);
    Mr& mr = as<Mr>(base);
    const Call call = module_call("ib_dereg_mr");
    {
        const AdapterLock lock(driver.adapter, call);
        if (mr.region == nullptr) {
            return -EINVAL;
        }
        if (!driver.adapter.keys.destroy(*mr.region)) {
            return kernel::refuse(-EBUSY, "a memory window is bound to it");
        }
        mr.region = nullptr;
        arena::Vector<std::uint64_t>().swap(mr.pages);
        --driver.census.mr;
    }
    ib_umem_release(mr.umem);
    kernel::release(&mr, call);
    return 0;
}

ib_mr* reg_user_mr(ib_pd* pd, u64 start, u64 length, u64 iova, int access, ib_udata* udata) {
    ib_mr* mr = register_memory(pd, start, length, iova, access);
    if (IS_ERR(mr) || udata == nullptr) {
        return mr;
    }
    transport::Adapter& adapter = driver_of(pd->device).adapter;
    if (const int error = user::abi_of(adapter.traits).answer_mr(*mr, *udata); error != 0) {
        dereg_mr(mr, udata);
        return ERR_PTR<ib_mr>(error);
    }
    const AdapterLock lock(adapter, module_call("ibv_reg_mr"));
    as<Mr>(mr).region->key = mr->lkey;
    return mr;
}

/// As on rxe, the domain and the rights can change, and the memory cannot.
ib_mr* rereg_user_mr(ib_mr* base, int flags, u64 /*start*/, u64 /*length*/, u64 /*iova*/, int access, ib_pd* pd,
                     ib_udata* /*udata*/) {
    transport::Adapter& adapter = driver_of(base->device).adapter;
    const Mr& mr = as<Mr>(base);
    const bool changes_access = (flags & IB_MR_REREG_ACCESS) != 0;
    if ((flags & ~(IB_MR_REREG_PD | IB_MR_REREG_ACCESS)) != 0) {
        return ERR_PTR<ib_mr>(kernel::refuse(-EOPNOTSUPP, "this device can change only a region's PD and access"));
    }
    if (changes_access && ib_access_writable(access) && mr.umem->writable == 0) {
        return ERR_PTR<ib_mr>(-EACCES);
    }
    if (const int error = changes_access ? check_user_access(adapter.traits, access) : 0; error != 0) {
        return ERR_PTR<ib_mr>(error);
    }
    const AdapterLock lock(adapter, module_call("ibv_rereg_mr"));
    Region& region = *mr.region;
    if (changes_access && ((static_cast<unsigned>(access) ^ region.access) & IB_ZERO_BASED) != 0) {
        return ERR_PTR<ib_mr>(-EOPNOTSUPP);
    }
    if (region.windows != 0) {
        return ERR_PTR<ib_mr>(-EBUSY);
    }
    region.access = changes_access ? static_cast<unsigned>(access) : region.access;
    region.domain = (flags & IB_MR_REREG_PD) != 0 ? pd : region.domain;
    return nullptr;
}

int alloc_mw(ib_mw* mw, ib_udata* /*udata*/) {
    Driver& driver = driver_of(mw->device);
    const Call call = module_call("ibv_alloc_mw");
    if (mw->type != IB_MW_TYPE_1 && mw->type != IB_MW_TYPE_2) {
        return -EINVAL;
    }
    const AdapterLock lock(driver.adapter, call);
    if (!admit(driver.census.mw, driver.adapter.traits.limits.max_mw)) {
        return -ENOMEM;
    }
    const auto kind = mw->type == IB_MW_TYPE_1 ? Region::Kind::window_type_1 : Region::Kind::window_type_2;
    as<Mw>(mw).region = &driver.adapter.keys.create(describe(mw->pd, kind, 0));
    mw->rkey = as<Mw>(mw).region->key;
    return 0;
}

int dealloc_mw(ib_mw* mw) {
    Driver& driver = driver_of(mw->device);
    const AdapterLock lock(driver.adapter, module_call("ibv_dealloc_mw"));
    Region* region = std::exchange(as<Mw>(mw).region, nullptr);
    if (region == nullptr) {
        return -EINVAL;
    }
    driver.adapter.keys.destroy(*region);
    --driver.census.mw;
    return 0;
}

}  // namespace

void add_mr_ops(ib_device_ops& ops, const Traits& traits) {
    ops.get_dma_mr = get_dma_mr;
    ops.reg_user_mr = reg_user_mr;
    ops.rereg_user_mr = traits.transport == Transport::roce ? rereg_user_mr : nullptr;
    ops.dereg_mr = dereg_mr;
    if (traits.capabilities.fast_registration) {
        ops.alloc_mr = alloc_mr;
        ops.map_mr_sg = map_mr_sg;
    }
    if (traits.capabilities.memory_windows) {
        ops.size_ib_mw = sizeof(Mw);
        ops.alloc_mw = alloc_mw;
        ops.dealloc_mw = dealloc_mw;
    }
}

}  // namespace verbsim::drivers::mock
