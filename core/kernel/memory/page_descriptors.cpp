// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/export.hpp"
#include "core/base/machine.hpp"

namespace verbsim::kernel {
namespace {

/// For a Linux tree's glue, at boot: the array of `struct page`, whose first is for the page at `*heap_start`.
void* verbsim_page_descriptors(void** heap_start, std::size_t* heap_capacity) {
    machine().has_pages = true;
    machine().cover_heap();
    *heap_start = machine().heap.base();
    *heap_capacity = machine().heap.capacity();
    return machine().pages.base();
}

}  // namespace

VERBSIM_EXPORT(verbsim_page_descriptors);

}  // namespace verbsim::kernel
