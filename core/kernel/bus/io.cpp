// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// Reserving and mapping a device's registers, and every access to them.
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/check/lockdep.hpp"
#include "core/check/report.hpp"
#include "core/kernel/bus/devres.hpp"
#include "core/kernel/bus/irq.hpp"
#include "core/kernel/bus/pci_state.hpp"
#include "core/kernel/faults.hpp"

namespace verbsim::kernel::pci {
namespace {

/// Windows lie where a process can map nothing, so following such a pointer traps. Each has a stride to itself,
/// which tells whose end an access has run off.
constexpr std::uintptr_t first_window = 0xffff'c900'0000'0000;
constexpr std::uintptr_t window_stride = std::uintptr_t{1} << 32U;
constexpr std::uintptr_t page_offset_mask = 0xfff;

/// Under the Guard.
Window* window_near(std::uintptr_t address) {
    const std::uintptr_t index = (address + window_stride / 2 - first_window) / window_stride;
    return index < functions().windows.size() ? &functions().windows[index] : nullptr;
}

[[gnu::cold]] void report_access(Kind kind, const Window& window, const std::string& fault, Call call) {
    const Origin origin = engine::origin_of(call);
    Finding finding{.kind = kind,
                    .summary = fmt::format("{} calls {}() {}.", engine::current().name.data(), call.function, fault),
                    .origin = origin,
                    .evidence = {{"The access", origin}}};
    if (!window.mapped) {
        finding.evidence.push_back({"The registers were unmapped", window.unmapped_at});
    }
    finding.evidence.push_back({"The registers were mapped", window.mapped_at});
    check::report(std::move(finding));
}

struct Target {
    Function& function;
    unsigned bar;
    std::uint32_t offset;
};

/// Takes the step of an access. Gives nothing if it does not reach the hardware.
std::optional<Target> begin_access(const volatile void* pointer, unsigned bytes, engine::Action action, Call call) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    Function* function = nullptr;
    if (const Guard guard(functions().guard); const Window* window = window_near(address)) {
        function = window->function;
    }
    if (function == nullptr) {
        check::report_fatal(
            Kind::crash,
            fmt::format("{}() is given the address {:#x}, which ioremap() never gave.", call.function, address), call);
    }
    engine::switch_point(action, function->step_object, call);
    pull_if_wanted(*function, call);

    const Guard guard(functions().guard);
    const Window& window = *window_near(address);
    const std::uint64_t offset = address - window.start;
    if (!window.mapped) {
        report_access(Kind::use_after_free, window, "on registers that have been unmapped", call);
    } else if (offset >= window.bytes || bytes > window.bytes - offset) {
        report_access(Kind::out_of_bounds, window,
                      fmt::format("at offset {:#x} of a {:#x}-byte mapping of BAR {}, which is out of its bounds",
                                  static_cast<std::int64_t>(offset), window.bytes, window.bar),
                      call);
    } else if (address % bytes != 0) {
        report_access(
            Kind::contract, window,
            fmt::format("at offset {:#x} of BAR {}, which is not aligned", window.offset + offset, window.bar), call);
    } else if (function->present && (command_of(*function) & command_memory) == 0) {
        report_access(Kind::contract, window,
                      "on a device that does not decode memory: it needs pci_enable_device(), or pci_restore_state() "
                      "after a reset",
                      call);
    } else if (function->present) {
        return Target{*function, window.bar, window.offset + static_cast<std::uint32_t>(offset)};
    }
    return std::nullopt;
}

/// A read may change the device, so it conflicts with other steps; but a loop of reads makes no progress.
template <class Word>
Word read_register(const volatile void* address, Call call) {
    const auto target = begin_access(address, sizeof(Word), engine::Action::lock, call);
    return static_cast<Word>(target ? target->function.endpoint.read(target->bar, target->offset, sizeof(Word), call)
                                    : ~std::uint64_t{0});
}

template <class Word>
void write_register(Word value, volatile void* address, Call call) {
    const auto target = begin_access(address, sizeof(Word), engine::Action::write, call);
    if (!target) {
        return;
    }
    target->function.endpoint.write(target->bar, target->offset, sizeof(Word), value, call);
    if (faults::plan != nullptr && target->function.msix_enabled &&
        faults::strikes(faults::Type::spurious_interrupt, call)) {
        std::for_each(target->function.irqs.begin(), target->function.irqs.end(), irq::raise_if_handled);
    }
}

void release_managed_range(device& /*dev*/, const Resource& self) {
    release_range(self.number, self.extra, self.call);
}

void unmap_managed_range(device& /*dev*/, const Resource& self) {
    unmap_range(self.object, self.call);
}

}  // namespace

resource* reserve_range(std::uint64_t start, std::uint64_t bytes, const char* name, Call call) {
    check::might_sleep(call);
    engine::switch_point(engine::Action::write, &functions(), call);
    const Guard guard(functions().guard);
    auto& regions = functions().regions;
    const resource range{start, start + bytes - 1, name, IORESOURCE_MEM};
    const auto overlaps = [&](const Region* other) {
        return other->range.start <= range.end && range.start <= other->range.end;
    };
    if (range.end < start || std::any_of(regions.begin(), regions.end(), overlaps) ||
        faults::strikes(faults::Type::setup, call)) {
        return nullptr;
    }
    return &regions.emplace_back(arena::create<Region>(range, engine::origin_with_stack(call)))->range;
}

void release_range(std::uint64_t start, std::uint64_t bytes, Call call) {
    engine::switch_point(engine::Action::write, &functions(), call);
    const Guard guard(functions().guard);
    auto& regions = functions().regions;
    const auto found = std::find_if(regions.begin(), regions.end(), [&](const Region* region) {
        return region->range.start == start && bytes_in(region->range) == bytes;
    });
    if (found == regions.end()) {
        check::report(Kind::warning, fmt::format("{}() is given a region that is not reserved.", call.function), call);
        return;
    }
    arena::destroy(*found);
    regions.erase(found);
}

void* map_range(std::uint64_t start, std::uint64_t bytes, Call call) {
    check::might_sleep(call);
    if (bytes == 0 || faults::strikes(faults::Type::setup, call)) {
        return nullptr;
    }
    const Guard guard(functions().guard);
    for (Function* function : functions().all) {
        for (unsigned bar = 0; bar < PCI_STD_NUM_BARS; ++bar) {
            const std::uint64_t offset = start - function->resource[bar].start;
            const std::uint64_t bar_bytes = bytes_in(function->resource[bar]);
            if (offset < bar_bytes && bytes <= bar_bytes - offset) {
                auto& windows = functions().windows;
                windows.push_back({first_window + windows.size() * window_stride + (start & page_offset_mask), bytes,
                                   function, bar, static_cast<std::uint32_t>(offset), engine::origin_with_stack(call)});
                return reinterpret_cast<void*>(windows.back().start);
            }
        }
    }
    check::report(Kind::warning,
                  fmt::format("{}() is given {:#x} bytes at {:#x}, which no BAR holds.", call.function, bytes, start),
                  call);
    return nullptr;
}

void unmap_range(const volatile void* address, Call call) {
    if (address == nullptr) {
        return;
    }
    check::might_sleep(call);
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    const Function* function = nullptr;
    if (const Guard guard(functions().guard); const Window* window = window_near(start)) {
        function = (window->start ^ start) <= page_offset_mask ? window->function : nullptr;
    }
    if (function == nullptr) {
        check::report(Kind::warning, fmt::format("{}() is given an address at which no mapping starts.", call.function),
                      call);
        return;
    }
    const FunctionStep step(*function, call);
    Window& window = *window_near(start);
    if (!window.mapped) {
        report_access(Kind::double_free, window, "on registers that have been unmapped already", call);
        return;
    }
    window.mapped = false;
    window.unmapped_at = engine::origin_of(call);
}

resource* reserve_managed(device& dev, std::uint64_t start, std::uint64_t bytes, const char* name, Call call) {
    resource* range = reserve_range(start, bytes, name, call);
    if (range != nullptr) {
        add_resource(dev, {.release = release_managed_range, .number = start, .extra = bytes, .call = call});
    }
    return range;
}

void release_managed(device& dev, std::uint64_t start, std::uint64_t bytes, Call call) {
    forget_resource(dev, {.release = release_managed_range, .number = start});
    release_range(start, bytes, call);
}

void* map_managed(device& dev, std::uint64_t start, std::uint64_t bytes, Call call) {
    void* address = map_range(start, bytes, call);
    if (address != nullptr) {
        add_resource(dev, {.release = unmap_managed_range, .object = address, .call = call});
    }
    return address;
}

void unmap_managed(device& dev, void* address, Call call) {
    release_resource(dev, {.release = unmap_managed_range, .object = address, .call = call});
}

extern "C" {

resource* request_mem_region(u64 start, u64 size, const char* name) {
    return reserve_range(start, size, name, caller());
}

resource* devm_request_mem_region(device* dev, u64 start, u64 size, const char* name) {
    return reserve_managed(*dev, start, size, name, caller());
}

void release_mem_region(u64 start, u64 size) {
    release_range(start, size, caller());
}

void* ioremap(u64 start, unsigned long size) {
    return map_range(start, size, caller());
}

void* devm_ioremap(device* dev, u64 start, u64 size) {
    return map_managed(*dev, start, size, caller());
}

void iounmap(volatile void* address) {
    unmap_range(address, caller());
}

void devm_iounmap(device* dev, void* address) {
    unmap_managed(*dev, address, caller());
}

u8 readb(const volatile void* address) {
    return read_register<u8>(address, caller());
}

u16 readw(const volatile void* address) {
    return read_register<u16>(address, caller());
}

u32 readl(const volatile void* address) {
    return read_register<u32>(address, caller());
}

u64 readq(const volatile void* address) {
    return read_register<u64>(address, caller());
}

void writeb(u8 value, volatile void* address) {
    write_register(value, address, caller());
}

void writew(u16 value, volatile void* address) {
    write_register(value, address, caller());
}

void writel(u32 value, volatile void* address) {
    write_register(value, address, caller());
}

void writeq(u64 value, volatile void* address) {
    write_register(value, address, caller());
}

u8 verbsim_readb_relaxed(const volatile void* address) {
    return read_register<u8>(address, caller("readb_relaxed"));
}

u16 verbsim_readw_relaxed(const volatile void* address) {
    return read_register<u16>(address, caller("readw_relaxed"));
}

u32 verbsim_readl_relaxed(const volatile void* address) {
    return read_register<u32>(address, caller("readl_relaxed"));
}

u64 verbsim_readq_relaxed(const volatile void* address) {
    return read_register<u64>(address, caller("readq_relaxed"));
}

void verbsim_writeb_relaxed(u8 value, volatile void* address) {
    write_register(value, address, caller("writeb_relaxed"));
}

void verbsim_writew_relaxed(u16 value, volatile void* address) {
    write_register(value, address, caller("writew_relaxed"));
}

void verbsim_writel_relaxed(u32 value, volatile void* address) {
    write_register(value, address, caller("writel_relaxed"));
}

void verbsim_writeq_relaxed(u64 value, volatile void* address) {
    write_register(value, address, caller("writeq_relaxed"));
}

}  // extern "C"

VERBSIM_EXPORT(request_mem_region);
VERBSIM_EXPORT(devm_request_mem_region);
VERBSIM_EXPORT(release_mem_region);
VERBSIM_EXPORT(ioremap);
VERBSIM_EXPORT(devm_ioremap);
VERBSIM_EXPORT(iounmap);
VERBSIM_EXPORT(devm_iounmap);
VERBSIM_EXPORT(readb);
VERBSIM_EXPORT(readw);
VERBSIM_EXPORT(readl);
VERBSIM_EXPORT(readq);
VERBSIM_EXPORT(writeb);
VERBSIM_EXPORT(writew);
VERBSIM_EXPORT(writel);
VERBSIM_EXPORT(writeq);
VERBSIM_EXPORT(verbsim_readb_relaxed);
VERBSIM_EXPORT(verbsim_readw_relaxed);
VERBSIM_EXPORT(verbsim_readl_relaxed);
VERBSIM_EXPORT(verbsim_readq_relaxed);
VERBSIM_EXPORT(verbsim_writeb_relaxed);
VERBSIM_EXPORT(verbsim_writew_relaxed);
VERBSIM_EXPORT(verbsim_writel_relaxed);
VERBSIM_EXPORT(verbsim_writeq_relaxed);

}  // namespace verbsim::kernel::pci
