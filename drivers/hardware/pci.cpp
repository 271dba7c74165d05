// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// What a model may call. All of it runs under its slot's Guard.
#include "drivers/hardware/pci.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/abi/netdev.h"
#include "core/abi/printk.h"
#include "core/base/finding.hpp"
#include "core/check/checkers.hpp"
#include "core/check/memory/races.hpp"
#include "core/check/memory/uninitialised.hpp"
#include "core/check/memory/weak_memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/driven_engine.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/iommu.hpp"
#include "core/kernel/memory/foreign.hpp"
#include "drivers/hardware/slot.hpp"

namespace verbsim::hardware {
namespace {

namespace faults = kernel::faults;
using Way = kernel::iommu::Access::Way;

/// Longer than a driver or a test waits for anything with a time-out.
constexpr Nanoseconds resend_ns = 300'000'000'000;

/// Copies to or from the memory as the race detector and the memory model see a device do it.
bool transfer(std::byte* memory, std::span<std::byte> bytes, check::Access access, const Origin& cause) {
    check::trace_dma(memory, bytes.size(), access, cause.call);
    if (access == check::Access::read && !is_foreign(memory)) {
        check::expect_initialised(memory, bytes.size(), "the device", cause);
    }
    check::WeakMemory* weak = check::Checkers::active().weak_memory;
    if (weak != nullptr) {
        access == check::Access::read ? weak->dma_read(memory, bytes.size(), cause)
                                      : weak->dma_write(memory, bytes.size(), cause);
    }
    const bool copied = kernel::copy_physical(memory, bytes, access, cause.call);
    if (weak != nullptr) {
        weak->settle();
    }
    return copied;
}

/// Whether a task sleeps with no time-out in the module that holds `site`.
bool driver_waits_for_ever(Site site) {
    const int image = machine().image_of(site);
    bool waits = false;
    static_cast<engine::DrivenEngine&>(engine::get()).visit_others([&](const engine::Task& task) {
        const engine::Wait* wait = task.wait;
        waits = waits || (wait != nullptr && !task.timed && !wait->idle && wait->lock == nullptr &&
                          wait->blockers == nullptr && machine().image_of(wait->call.site) == image);
    });
    return waits && image >= 0;
}

}  // namespace

void Slot::report_breach(std::string summary) const {
    check::report({.kind = Kind::contract,
                   .summary = std::move(summary),
                   .origin = blame_.origin,
                   .evidence = {{"It follows from this access", blame_.origin}}});
}

bool Slot::may_send(const char* what) {
    const kernel::pci::Mastering mastering = function_.mastering(blame_.origin);
    if (mastering == kernel::pci::Mastering::forgotten && blame_.origin.call.site != 0) {
        report_breach(
            fmt::format("The device {} needs the bus for {}, and bus mastering is off: pci_set_master() "
                        "turns it on.",
                        function_.dev.kobj.name, what));
    }
    return mastering == kernel::pci::Mastering::on;
}

std::byte* Slot::reach(BusAddress address, std::size_t bytes, bool writes, const char* what) {
    return may_send(what) ? kernel::iommu::translate({function_.dev, dma_bits_, address, bytes,
                                                      writes ? Way::write : Way::read, what, blame_.origin})
                          : nullptr;
}

void Slot::interrupt(unsigned vector, Call call) {
    if (vector >= function_.vector_count) {
        check::report_fatal(Kind::crash,
                            fmt::format("The model raises vector {}, and has only {}.", vector, function_.vector_count),
                            call);
    }
    if (!may_send("an interrupt")) {
        return;
    }
    if (faults::plan == nullptr ||
        !faults::strikes(faults::Type::lost_interrupt, fmt::format("vector {}", vector), blame_.stack, blame_.origin)) {
        function_.signal(vector);
        return;
    }
    // No driver can rescue a consumer that waits for its completion handler, as ib_drain_qp() does. On real hardware
    // the next interrupt would.
    queue(resend_ns, [this, vector] {
        if (!driver_waits_for_ever(blame_.origin.call.site)) {
            function_.signal(vector);
        }
    });
}

PciDevice::PciDevice(Slot& slot, const Description& description) : slot_(slot) {
    slot.describe(description, caller());
}

PciDevice::~PciDevice() = default;

void PciDevice::later(std::function<void()> action) {
    slot_.queue(0, std::move(action));
}

Timer PciDevice::after(Nanoseconds delay, std::function<void()> action) {
    return slot_.queue(delay, std::move(action));
}

void PciDevice::cancel(Timer timer) {
    std::erase_if(slot_.actions_, [timer](const auto& entry) { return entry.first.second == timer; });
}

Nanoseconds PciDevice::now() const {  // NOLINT(readability-convert-member-functions-to-static)
    engine::get().note_progress();
    return engine::get().now();
}

bool PciDevice::dma_read(BusAddress address, std::span<std::byte> bytes, const char* what) {
    std::byte* memory = bytes.empty() ? nullptr : slot_.reach(address, bytes.size(), false, what);
    return memory != nullptr ? transfer(memory, bytes, check::Access::read, slot_.blame_.origin) : bytes.empty();
}

bool PciDevice::dma_write(BusAddress address, std::span<const std::byte> bytes, const char* what) {
    std::byte* memory = bytes.empty() ? nullptr : slot_.reach(address, bytes.size(), true, what);
    if (memory == nullptr) {
        return bytes.empty();
    }
    engine::get().note_progress();
    return transfer(memory, {const_cast<std::byte*>(bytes.data()), bytes.size()}, check::Access::write,
                    slot_.blame_.origin);
}

Claim PciDevice::claim(BusAddress address, std::size_t bytes, const char* what) {
    const Origin& cause = slot_.blame_.origin;
    if (bytes == 0 || slot_.function_.mastering(cause) == kernel::pci::Mastering::stopped) {
        return Claim::none;
    }
    return Claim{kernel::iommu::claim({slot_.function_.dev, slot_.dma_bits_, address, bytes, Way::claim, what, cause})};
}

void PciDevice::release(Claim claim) {  // NOLINT(readability-convert-member-functions-to-static)
    kernel::iommu::release_claim(static_cast<std::uint64_t>(claim));
}

void PciDevice::interrupt(unsigned vector) {
    slot_.interrupt(vector, caller());
}

bool PciDevice::command_fails(std::string_view command) {
    return faults::strikes(faults::Type::command, command, slot_.blame_.stack, slot_.blame_.origin);
}

Cause PciDevice::cause() const {
    return std::bit_cast<Cause>(slot_.blame_);
}

void PciDevice::blame(const Cause& cause) {
    slot_.blame_ = std::bit_cast<Slot::Blame>(cause);
}

void PciDevice::breach(std::string_view rule) {
    slot_.report_breach(fmt::format("The driver breaks a rule of the device {}. {}", name(), rule));
}

void PciDevice::log(std::string_view line) {
    printk("\0017model %s: %.*s\n", name(), static_cast<int>(line.size()), line.data());
}

std::uint32_t PciDevice::choose(std::uint32_t count) {  // NOLINT(readability-convert-member-functions-to-static)
    return engine::get().choose(count);
}

std::array<std::uint8_t, 6> PciDevice::mac_address() const {
    std::array<std::uint8_t, 6> address{};
    std::copy_n(slot_.port_.perm_addr, address.size(), address.begin());
    return address;
}

const char* PciDevice::name() const {
    const char* address = slot_.function_.dev.kobj.name;
    return address != nullptr ? address : "";
}

}  // namespace verbsim::hardware
