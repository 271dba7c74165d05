// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// A function's BARs and MSI-X vectors, as a driver asks for them.
#include <algorithm>
#include <span>

#include "core/base/export.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/bus/devres.hpp"
#include "core/kernel/bus/irq.hpp"
#include "core/kernel/bus/pci_state.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/faults.hpp"

namespace verbsim::kernel::pci {
namespace {

/// Empty for a number that is no BAR's.
resource bar_of(const pci_dev* dev, int bar) {
    return bar >= 0 && bar < PCI_STD_NUM_BARS ? dev->resource[bar] : resource{};
}

bool is_selected(int bars, int bar) {
    return (static_cast<unsigned>(bars) >> static_cast<unsigned>(bar) & 1U) != 0;
}

void release_bars(pci_dev* dev, int bars, Call call) {
    for (int bar = 0; bar < PCI_STD_NUM_BARS; ++bar) {
        if (const resource range = bar_of(dev, bar); is_selected(bars, bar) && range.end != 0) {
            release_managed(dev->dev, range.start, bytes_in(range), call);
        }
    }
}

int request_bars(pci_dev* dev, int bars, const char* name, bool managed, Call call) {
    for (int bar = 0; bar < PCI_STD_NUM_BARS; ++bar) {
        const resource range = bar_of(dev, bar);
        if (is_selected(bars, bar) && range.end != 0 &&
            (managed ? reserve_managed(dev->dev, range.start, bytes_in(range), name, call)
                     : reserve_range(range.start, bytes_in(range), name, call)) == nullptr) {
            release_bars(dev, bars & ((1 << bar) - 1), call);
            return -EBUSY;
        }
    }
    return 0;
}

/// How much of a BAR a call maps.
std::uint64_t span_of(const resource& range, std::uint64_t offset, std::uint64_t most) {
    const std::uint64_t left = bytes_in(range) - std::min(offset, bytes_in(range));
    return most != 0 ? std::min(left, most) : left;
}

void* map_bar(pci_dev* dev, int bar, std::uint64_t offset, std::uint64_t most, Call call) {
    const resource range = bar_of(dev, bar);
    const std::uint64_t bytes = span_of(range, offset, most);
    return bytes != 0 ? map_range(range.start + offset, bytes, call) : nullptr;
}

void* map_managed_bar(pci_dev* dev, int bar, std::uint64_t most, Call call) {
    const resource range = bar_of(dev, bar);
    return range.end != 0 ? map_managed(dev->dev, range.start, span_of(range, 0, most), call) : nullptr;
}

/// Until the device loses its driver.
void remember(pci_dev* dev, void*& entry, void* address, Call call) {
    const auto clear = [](device& /*dev*/, const Resource& self) { *static_cast<void**>(self.object) = nullptr; };
    entry = address;
    add_resource(dev->dev, {.release = clear, .object = &entry, .call = call});
}

/// Gives `address` back. A null one is left out.
void* enter_in_table(pci_dev* dev, int bar, void* address, Call call) {
    if (address != nullptr) {
        void*& entry = function_of(dev).iomap_table[static_cast<std::size_t>(bar)];
        if (entry != nullptr) {
            check::report(Kind::warning, "This maps a BAR that pcim_iomap_table() has a mapping of already.", call);
        }
        remember(dev, entry, address, call);
    }
    return address;
}

/// The mapping, or an error pointer.
void* request_and_map(pci_dev* dev, int bar, const char* name, Call call) {
    if (const int error = bar_of(dev, bar).end != 0 ? request_bars(dev, 1 << bar, name, true, call) : -EINVAL) {
        return ERR_PTR(error);
    }
    void* address = map_managed_bar(dev, bar, 0, call);
    if (address == nullptr) {
        release_bars(dev, 1 << bar, call);
        return ERR_PTR(-EINVAL);
    }
    remember(dev, function_of(dev).region_mappings[static_cast<std::size_t>(bar)], address, call);
    return address;
}

void unmap_and_release(pci_dev* dev, int bars, Call call) {
    Function& function = function_of(dev);
    for (int bar = 0; bar < PCI_STD_NUM_BARS; ++bar) {
        if (!is_selected(bars, bar)) {
            continue;
        }
        function.iomap_table[static_cast<std::size_t>(bar)] = nullptr;
        if (void* address = std::exchange(function.region_mappings[static_cast<std::size_t>(bar)], nullptr)) {
            unmap_managed(dev->dev, address, call);
            release_bars(dev, 1 << bar, call);
        }
    }
}

void free_vectors(Function& function, Call call) {
    check::might_sleep(call);
    const FunctionStep step(function, call);
    function.msix_enabled = false;
    for (const unsigned number : std::exchange(function.irqs, {})) {
        if (number != 0) {
            irq::remove_line(number, call);
        }
    }
}

bool repeats_a_vector(std::span<const msix_entry> entries) {
    return std::any_of(entries.begin(), entries.end(), [&](const msix_entry& one) {
        return std::any_of(entries.data(), &one, [&](const msix_entry& other) { return other.entry == one.entry; });
    });
}

/// Without `entries`, the vectors are the first ones.
int enable_msix(Function& function, msix_entry* entries, unsigned least, unsigned most, Call call) {
    check::might_sleep(call);
    if (most < least) {
        return -ERANGE;
    }
    const FunctionStep step(function, call);
    if (function.msix_enabled) {
        check::report(Kind::warning, "MSI-X is enabled on a device that has it enabled already.", call);
        return -EINVAL;
    }
    const unsigned count = std::min(most, function.vector_count);
    const std::span asked(entries, entries != nullptr ? most : 0);
    check::use(entries, asked.size_bytes(), check::Access::write, call);
    if (count == 0 || repeats_a_vector(asked)) {
        return -EINVAL;
    }
    if (count < least || faults::strikes(faults::Type::interrupt_request, call)) {
        return -ENOSPC;
    }
    const auto vector_of = [&](unsigned index) { return entries != nullptr ? entries[index].entry : index; };
    arena::Vector<unsigned> irqs(function.vector_count);
    for (unsigned index = 0; index < count; ++index) {
        if (vector_of(index) >= irqs.size()) {
            return -EINVAL;
        }
    }
    for (unsigned index = 0; index < count; ++index) {
        irqs[vector_of(index)] = irq::add_line();
        if (entries != nullptr) {
            entries[index].vector = irqs[vector_of(index)];
        }
    }
    function.irqs = std::move(irqs);
    function.msix_enabled = true;
    function.vectors_origin = engine::origin_with_stack(call);
    if (function.managed) {
        const auto undo = [](device& /*dev*/, const Resource& self) {
            free_vectors(*static_cast<Function*>(self.object), self.call);
        };
        add_resource(function.dev, {.release = undo, .object = &function, .call = call});
    }
    return static_cast<int>(count);
}

}  // namespace

extern "C" {

int pci_request_selected_regions(pci_dev* dev, int bars, const char* name) {
    return request_bars(dev, bars, name, function_of(dev).managed, caller("pci_request_regions"));
}

void pci_release_selected_regions(pci_dev* dev, int bars) {
    release_bars(dev, bars, caller("pci_release_regions"));
}

void* pci_iomap_range(pci_dev* dev, int bar, unsigned long offset, unsigned long most) {
    return map_bar(dev, bar, offset, most, caller());
}

void* pci_iomap(pci_dev* dev, int bar, unsigned long most) {
    return map_bar(dev, bar, 0, most, caller());
}

void pci_iounmap(pci_dev* /*dev*/, void* address) {
    unmap_range(address, caller());
}

void* pcim_iomap(pci_dev* dev, int bar, unsigned long most) {
    const Call call = caller();
    return enter_in_table(dev, bar, map_managed_bar(dev, bar, most, call), call);
}

void pcim_iounmap(pci_dev* dev, void* address) {
    Function& function = function_of(dev);
    for (std::size_t bar = 0; bar < PCI_STD_NUM_BARS && address != nullptr; ++bar) {
        if (function.iomap_table[bar] == address && function.region_mappings[bar] != address) {
            function.iomap_table[bar] = nullptr;
            unmap_managed(dev->dev, address, caller());
        }
    }
}

int pcim_request_region(pci_dev* dev, int bar, const char* name) {
    return bar >= 0 && bar < PCI_STD_NUM_BARS ? request_bars(dev, 1 << bar, name, true, caller()) : -EINVAL;
}

void* pcim_iomap_region(pci_dev* dev, int bar, const char* name) {
    return request_and_map(dev, bar, name, caller());
}

int pcim_iomap_regions(pci_dev* dev, int bars, const char* name) {
    const Call call = caller();
    for (int bar = 0; bar < PCI_STD_NUM_BARS; ++bar) {
        if (!is_selected(bars, bar)) {
            continue;
        }
        void* address = request_and_map(dev, bar, name, call);
        if (IS_ERR(address)) {
            unmap_and_release(dev, bars & ((1 << bar) - 1), call);
            return PTR_ERR(address);
        }
        enter_in_table(dev, bar, address, call);
    }
    return 0;
}

void pcim_iounmap_regions(pci_dev* dev, int bars) {
    unmap_and_release(dev, bars, caller());
}

void* const* pcim_iomap_table(pci_dev* dev) {
    return function_of(dev).iomap_table.data();
}

int pci_msix_vec_count(pci_dev* dev) {
    return function_of(dev).vector_count != 0 ? static_cast<int>(function_of(dev).vector_count) : -EINVAL;
}

int pci_alloc_irq_vectors(pci_dev* dev, unsigned least, unsigned most, unsigned flags) {
    const int count =
        (flags & PCI_IRQ_MSIX) != 0 ? enable_msix(function_of(dev), nullptr, least, most, caller()) : -ENOSPC;
    // Linux goes on to try plain MSI, which the function lacks.
    if (count < 0 && (flags & PCI_IRQ_MSI) != 0) {
        return most < least && !dev->msix_enabled ? -ERANGE : -EINVAL;
    }
    return count;
}

int pci_enable_msix_range(pci_dev* dev, msix_entry* entries, int least, int most) {
    const auto count = [](int bound) { return static_cast<unsigned>(std::max(bound, 0)); };
    return most < least ? -ERANGE : enable_msix(function_of(dev), entries, count(least), count(most), caller());
}

int pci_irq_vector(pci_dev* dev, unsigned number) {
    const Function& function = function_of(dev);
    const Guard guard(functions().guard);
    if (!function.msix_enabled) {
        return number == 0 ? static_cast<int>(dev->irq) : -EINVAL;
    }
    return number < function.irqs.size() && function.irqs[number] != 0 ? static_cast<int>(function.irqs[number])
                                                                       : -EINVAL;
}

void pci_free_irq_vectors(pci_dev* dev) {
    free_vectors(function_of(dev), caller());
}

}  // extern "C"

VERBSIM_EXPORT(pci_request_selected_regions);
VERBSIM_EXPORT(pci_release_selected_regions);
VERBSIM_EXPORT(pci_iomap_range);
VERBSIM_EXPORT(pci_iomap);
VERBSIM_EXPORT(pci_iounmap);
VERBSIM_EXPORT(pcim_iomap);
VERBSIM_EXPORT(pcim_iounmap);
VERBSIM_EXPORT(pcim_request_region);
VERBSIM_EXPORT(pcim_iomap_region);
VERBSIM_EXPORT(pcim_iomap_regions);
VERBSIM_EXPORT(pcim_iounmap_regions);
VERBSIM_EXPORT(pcim_iomap_table);
VERBSIM_EXPORT(pci_msix_vec_count);
VERBSIM_EXPORT(pci_alloc_irq_vectors);
VERBSIM_EXPORT(pci_enable_msix_range);
VERBSIM_EXPORT(pci_irq_vector);
VERBSIM_EXPORT(pci_free_irq_vectors);

}  // namespace verbsim::kernel::pci
