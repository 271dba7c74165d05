// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/transport/memory.hpp"

#include <algorithm>

#include "core/kernel/memory/foreign.hpp"

namespace verbsim::drivers::transport {
namespace {

using check::Access;

std::byte* reach_kernel_memory(void* bus, std::uint64_t address, std::size_t bytes, Access access, Call call) {
    if (bus != nullptr) {
        return static_cast<kernel::iommu::Translator*>(bus)->reach(address, bytes, access, call);
    }
    auto* memory = reinterpret_cast<std::byte*>(address);
    kernel::iommu::check_pointer(memory, call);
    return memory;
}

/// Hardware does not notice that memory was freed, so that is a finding and no error.
bool copy_kernel_memory(void* bus, std::uint64_t address, std::span<std::byte> buffer, Access access, Call call) {
    std::byte* memory = reach_kernel_memory(bus, address, buffer.size(), access, call);
    return (memory != nullptr || bus == nullptr) && kernel::copy_physical(memory, buffer, access, call);
}

/// A peer may write only what the local side may.
bool rights_agree(unsigned remote, unsigned local) {
    return (remote & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)) == 0 || (local & IB_ACCESS_LOCAL_WRITE) != 0;
}

void make_invalid(Region& region) {
    region.valid = false;
    if (Region* parent = std::exchange(region.parent, nullptr); parent != nullptr) {
        --parent->windows;
    }
}

}  // namespace

AddressSpace kernel_memory(kernel::iommu::Translator* bus) {
    return {.copy = copy_kernel_memory, .context = bus, .reach = reach_kernel_memory};
}

bool copy(const Region& region, std::uint64_t iova, std::span<std::byte> buffer, Access access, Call call) {
    while (!buffer.empty()) {
        const Extent extent = locate(region, iova, buffer.size());
        if (extent.bytes == 0 ||
            !extent.space->copy(extent.space->context, extent.address, buffer.first(extent.bytes), access, call)) {
            return false;
        }
        iova += extent.bytes;
        buffer = buffer.subspan(extent.bytes);
    }
    return true;
}

Region& Keys::create(Region region) {
    Region& created = *arena::create<Region>(std::move(region));
    created.key = regions_.add(created) << key_byte_bits;
    return created;
}

bool Keys::destroy(Region& region) {
    if (region.windows != 0) {
        return false;
    }
    make_invalid(region);
    regions_.remove(region.key >> key_byte_bits);
    arena::destroy(&region);
    return true;
}

bool Keys::covers(Accessor accessor, std::span<const ib_sge> list, unsigned rights) const {
    return std::all_of(list.begin(), list.end(), [&](const ib_sge& element) {
        return element.length == 0 || open(accessor, element.lkey, element.addr, element.length, rights) != nullptr;
    });
}

bool Keys::copy_list(Accessor accessor, std::span<const ib_sge> list, std::uint64_t offset, std::span<std::byte> bytes,
                     Access access, Call call) const {
    const unsigned rights = access == Access::write ? unsigned{IB_ACCESS_LOCAL_WRITE} : 0;
    for (const ib_sge& element : list) {
        if (bytes.empty()) {
            break;
        }
        if (offset >= element.length) {
            offset -= element.length;
            continue;
        }
        const std::size_t count = std::min<std::uint64_t>(bytes.size(), element.length - offset);
        const Region* region = open(accessor, element.lkey, element.addr, element.length, rights);
        if (region == nullptr || !copy(*region, element.addr + offset, bytes.first(count), access, call)) {
            return false;
        }
        bytes = bytes.subspan(count);
        offset = 0;
    }
    return bytes.empty();
}

bool Keys::gather(Accessor accessor, std::span<const ib_sge> list, std::uint64_t offset, std::span<std::byte> bytes,
                  Call call) const {
    return copy_list(accessor, list, offset, bytes, Access::read, call);
}

bool Keys::scatter(Accessor accessor, std::span<const ib_sge> list, std::uint64_t offset,
                   std::span<const std::byte> bytes, Call call) const {
    return copy_list(accessor, list, offset, as_source(bytes), Access::write, call);
}

bool Keys::register_fast(Accessor accessor, std::uint32_t key, unsigned access, Layout&& layout, Call call) {
    Region* region = find(accessor, key);
    if (region == nullptr || region->kind != Region::Kind::fast || region->valid) {
        return false;
    }
    region->valid = true;
    region->key = key;
    region->access = access;
    region->layout = std::move(layout);
    region->call = call;
    return true;
}

bool Keys::invalidate(Accessor accessor, std::uint32_t key) {
    Region* region = find(accessor, key);
    if (region == nullptr ||
        (region->kind != Region::Kind::fast && region->kind != Region::Kind::window_type_2 && !region->revocable) ||
        (region->valid && region->key != key) || region->windows != 0) {
        return false;
    }
    make_invalid(*region);
    return true;
}

bool Keys::bind(Accessor accessor, const Binding& binding, Call call) {
    Region* window = find(accessor, binding.window_key);
    if (window == nullptr || !window->is_window() || window->key != binding.window_key) {
        return false;
    }
    const bool zero_based = (binding.access & IB_ZERO_BASED) != 0;
    if (window->kind == Region::Kind::window_type_1 ? zero_based : window->valid || binding.length == 0) {
        return false;
    }
    Region* parent = nullptr;
    if (binding.length != 0) {
        if (open(accessor, binding.region_key, binding.address, binding.length, IB_ACCESS_MW_BIND) == nullptr) {
            return false;
        }
        parent = find(accessor, binding.region_key);
        if ((parent->access & IB_ZERO_BASED) != 0 || !rights_agree(binding.access, parent->access)) {
            return false;
        }
        ++parent->windows;
    }
    make_invalid(*window);
    constexpr std::uint32_t key_byte = (1U << key_byte_bits) - 1;
    window->key = (window->key & ~key_byte) | (binding.new_key & key_byte);
    window->valid = parent != nullptr;
    window->parent = parent;
    window->access = binding.access;
    window->layout = {.iova = zero_based ? 0 : binding.address, .length = binding.length, .start = binding.address};
    window->qpn = accessor.qpn;
    window->call = call;
    return true;
}

}  // namespace verbsim::drivers::transport
