// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/rdma/dma.hpp"

#include <climits>

#include "core/abi/rdma/dma.h"
#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/memory/page.hpp"

namespace verbsim::rdma {
namespace {

using kernel::Mapped;

kernel::DmaTarget target(const ib_device* device, Call call) {
    check::use(&device->dma_device, sizeof(void*), check::Access::read, call);
    return dma_target(device);
}

}  // namespace

extern "C" {

u64 ib_dma_map_single(ib_device* device, void* buffer, size_t size, dma_data_direction direction) {
    const Call call = caller();
    return map_for_dma(target(device, call), buffer, size, direction, Mapped::single, call);
}

void ib_dma_unmap_single(ib_device* device, u64 address, size_t size, dma_data_direction direction) {
    const Call call = caller();
    unmap_for_dma(target(device, call), address, size, direction, Mapped::single, call);
}

u64 ib_dma_map_page(ib_device* device, page* frame, unsigned long offset, size_t size, dma_data_direction direction) {
    const Call call = caller();
    return map_for_dma(target(device, call), kernel::bytes_of(frame) + offset, size, direction, Mapped::single, call);
}

void ib_dma_unmap_page(ib_device* device, u64 address, size_t size, dma_data_direction direction) {
    const Call call = caller();
    unmap_for_dma(target(device, call), address, size, direction, Mapped::single, call);
}

int ib_dma_mapping_error(ib_device* device, u64 address) {
    return check_dma_mapping(dma_target(device), address);
}

int ib_dma_map_sg(ib_device* device, scatterlist* list, int count, dma_data_direction direction) {
    const Call call = caller();
    return map_list_for_dma(target(device, call), list, count, direction, call);
}

void ib_dma_unmap_sg(ib_device* device, scatterlist* list, int count, dma_data_direction direction) {
    const Call call = caller();
    unmap_list_for_dma(target(device, call), list, count, direction, call);
}

int ib_dma_map_sgtable_attrs(ib_device* device, sg_table* table, dma_data_direction direction,
                             unsigned long /*attrs*/) {
    const Call call = caller();
    const int count =
        map_list_for_dma(target(device, call), table->sgl, static_cast<int>(table->orig_nents), direction, call);
    if (count == 0) {
        return -EIO;
    }
    table->nents = static_cast<unsigned>(count);
    return 0;
}

void ib_dma_unmap_sgtable_attrs(ib_device* device, sg_table* table, dma_data_direction direction,
                                unsigned long /*attrs*/) {
    const Call call = caller();
    unmap_list_for_dma(target(device, call), table->sgl, static_cast<int>(table->orig_nents), direction, call);
}

void ib_dma_sync_single_for_cpu(ib_device* device, u64 address, size_t size, dma_data_direction direction) {
    const Call call = caller();
    sync_for_dma(target(device, call), address, size, direction, kernel::Side::cpu, call);
}

void ib_dma_sync_single_for_device(ib_device* device, u64 address, size_t size, dma_data_direction direction) {
    const Call call = caller();
    sync_for_dma(target(device, call), address, size, direction, kernel::Side::device, call);
}

unsigned ib_dma_max_seg_size(ib_device* device) {
    constexpr unsigned usual_bytes = 65536;
    if (device->dma_device == nullptr) {
        return UINT_MAX;
    }
    const device_dma_parameters* limits = device->dma_device->dma_parms;
    return limits != nullptr && limits->max_segment_size != 0 ? limits->max_segment_size : usual_bytes;
}

}  // extern "C"

VERBSIM_EXPORT(ib_dma_map_single);
VERBSIM_EXPORT(ib_dma_unmap_single);
VERBSIM_EXPORT(ib_dma_map_page);
VERBSIM_EXPORT(ib_dma_unmap_page);
VERBSIM_EXPORT(ib_dma_mapping_error);
VERBSIM_EXPORT(ib_dma_map_sg);
VERBSIM_EXPORT(ib_dma_unmap_sg);
VERBSIM_EXPORT(ib_dma_map_sgtable_attrs);
VERBSIM_EXPORT(ib_dma_unmap_sgtable_attrs);
VERBSIM_EXPORT(ib_dma_sync_single_for_cpu);
VERBSIM_EXPORT(ib_dma_sync_single_for_device);
VERBSIM_EXPORT(ib_dma_max_seg_size);

}  // namespace verbsim::rdma
