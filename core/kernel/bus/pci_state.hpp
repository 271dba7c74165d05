// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/guard.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/bus/pci.hpp"

/// What the files about PCI share.
namespace verbsim::kernel::pci {

inline constexpr std::uint16_t command_memory = 0x2;
inline constexpr std::uint16_t command_master = 0x4;

/// A range of bus addresses that a driver has reserved.
struct Region {
    resource range;
    Origin origin;
};

/// What one `ioremap` gave. It is remembered after `iounmap`, and its addresses are not used again.
struct Window {
    std::uintptr_t start;
    std::uint64_t bytes;
    Function* function;
    unsigned bar;
    std::uint32_t offset;
    Origin mapped_at;
    bool mapped = true;
    Origin unmapped_at = {};
};

struct Functions {
    /// It is taken inside a device's own Guard, and outside that of the interrupts and of the DMA mappings.
    unsigned guard = 0;
    arena::Vector<Function*> all;
    std::uint64_t next_bar_address = 0xc000'0000;
    arena::Vector<Region*> regions;
    /// By address.
    arena::Vector<Window> windows;
};

inline Functions& functions() {
    return arena::part<Functions>();
}

inline Function& function_of(const pci_dev* dev) {
    return *static_cast<Function*>(const_cast<pci_dev*>(dev));
}

inline std::uint64_t bytes_in(const resource& range) {
    return range.end != 0 ? range.end - range.start + 1 : 0;
}

/// A switch point on a function, and then the Guard.
class FunctionStep : public Guard {
public:
    FunctionStep(const Function& function, Call call, engine::Action action = engine::Action::write)
        : Guard((engine::switch_point(action, function.step_object, call), function.endpoint.flush_posted_writes(),
                 functions().guard)) {}
};

// Under the Guard.

void fill_config(Function& function);
std::uint16_t command_of(const Function& function);
void set_command(Function& function, std::uint16_t command);

// With no Guard held.

/// After the switch point of an access: lets `--faults` pull the function out.
void pull_if_wanted(Function& function, Call call);

/// These give null or false on failure.
resource* reserve_range(std::uint64_t start, std::uint64_t bytes, const char* name, Call call);
void release_range(std::uint64_t start, std::uint64_t bytes, Call call);
void* map_range(std::uint64_t start, std::uint64_t bytes, Call call);
void unmap_range(const volatile void* address, Call call);
/// The same, until `dev` loses its driver.
resource* reserve_managed(device& dev, std::uint64_t start, std::uint64_t bytes, const char* name, Call call);
/// It need not be managed.
void release_managed(device& dev, std::uint64_t start, std::uint64_t bytes, Call call);
void* map_managed(device& dev, std::uint64_t start, std::uint64_t bytes, Call call);
void unmap_managed(device& dev, void* address, Call call);

}  // namespace verbsim::kernel::pci
