// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <cstring>

#include "core/base/arena_containers.hpp"
#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/check/report.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

constexpr std::size_t largest_allocation = 32768;

/// One allocation, or one module's static variables: a copy for each CPU, `stride` bytes apart.
struct Region {
    std::size_t stride;
    char* copies;
};

/// By the address that the module knows. A freed region stays, so that a use of it reaches the memory checker.
struct Regions {
    unsigned guard = 0;
    arena::Map<const char*, Region> by_start;
};

char* find_copy(const char* pointer, std::size_t cpu, const char* statics, const char* statics_end) {
    const auto cpus = static_cast<std::size_t>(machine().cpu_count);
    auto& regions = arena::part<Regions>();
    const Guard guard(regions.guard);
    if (pointer >= statics && pointer < statics_end && !regions.by_start.contains(statics)) {
        const auto bytes = static_cast<std::size_t>(statics_end - statics);
        const std::size_t stride = (bytes + 15) / 16 * 16;
        auto* copies = static_cast<char*>(arena::allocate(stride * cpus));
        for (std::size_t each = 0; each < cpus; ++each) {
            std::memcpy(copies + each * stride, statics, bytes);
        }
        regions.by_start[statics] = {stride, copies};
    }
    const auto after = regions.by_start.upper_bound(pointer);
    if (after == regions.by_start.begin() || cpu >= cpus) {
        return nullptr;
    }
    const auto& [start, region] = *std::prev(after);
    const auto offset = static_cast<std::size_t>(pointer - start);
    return offset < region.stride ? region.copies + cpu * region.stride + offset : nullptr;
}

}  // namespace

extern "C" void* verbsim_per_cpu_ptr(const char* pointer, int cpu, const char* statics, const char* statics_end) {
    char* copy = find_copy(pointer, static_cast<std::size_t>(cpu), statics, statics_end);
    if (copy == nullptr) {
        check::report_fatal(Kind::crash, "The pointer is not to per-CPU memory, or there is no such CPU.",
                            caller("per_cpu_ptr"));
    }
    return copy;
}

extern "C" void* __alloc_percpu_gfp(size_t size, size_t align, gfp_t flags) {
    if (size == 0 || size > largest_allocation) {
        return nullptr;
    }
    align = std::max(align, sizeof(long));
    const std::size_t stride = (size + align - 1) / align * align;
    const Call call = caller("alloc_percpu");
    if (module_call_fails(flags, call)) {
        return nullptr;
    }
    const auto cpus = static_cast<std::size_t>(machine().cpu_count);
    auto* copies = static_cast<char*>(allocate(stride * cpus, flags | __GFP_ZERO, call));
    if (copies != nullptr) {
        auto& regions = arena::part<Regions>();
        const Guard guard(regions.guard);
        // The heap may have reused the memory of freed regions.
        regions.by_start.erase(regions.by_start.lower_bound(copies),
                               regions.by_start.lower_bound(copies + stride * cpus));
        regions.by_start[copies] = {stride, copies};
    }
    return copies;
}

extern "C" void free_percpu(void* pointer) {
    release(pointer, caller());
}

VERBSIM_EXPORT(verbsim_per_cpu_ptr);
VERBSIM_EXPORT(__alloc_percpu_gfp);
VERBSIM_EXPORT(free_percpu);

}  // namespace verbsim::kernel
