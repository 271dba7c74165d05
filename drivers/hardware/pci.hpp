// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

/// What a model of a PCI device is written against. docs/hardware.md is the manual.
///
/// verbsim calls a model one function at a time, in both engines, so it needs no lock; nor can it wait. Its members,
/// its statics and whatever it gets from `new` or keeps in a standard container are part of the machine's snapshot.
namespace verbsim::hardware {

using Nanoseconds = std::uint64_t;
using BusAddress = std::uint64_t;

/// What the device shows in its configuration space.
struct Description {
    std::uint16_t vendor = 0;
    std::uint16_t device = 0;
    std::uint16_t subsystem_vendor = 0;
    std::uint16_t subsystem_device = 0;
    /// Class, subclass and interface. This is an Ethernet controller's.
    std::uint32_t class_code = 0x02'00'00;
    std::uint8_t revision = 0;
    /// The size of each memory BAR: a power of two from 16 bytes to 1 GiB, or 0 if there is none.
    std::array<std::uint32_t, 6> bar_bytes{};
    /// MSI-X vectors, up to 2048.
    unsigned vectors = 0;
    /// How many bits of a bus address it can drive.
    unsigned dma_bits = 64;
};

/// Where a driver reads or writes: 1, 2, 4 or 8 aligned bytes inside a BAR.
struct Register {
    unsigned bar;
    std::uint32_t offset;
    unsigned bytes;
};

/// A register access by the driver, with its line and stack. Keep one to blame it later.
struct Cause {
    std::array<std::uint64_t, 5> opaque{};
};

enum class Timer : std::uint64_t { none };
enum class Claim : std::uint64_t { none };

/// verbsim's side of one device.
class Slot;

class PciDevice {
public:
    PciDevice(Slot& slot, const Description& description);
    PciDevice(const PciDevice&) = delete;
    PciDevice& operator=(const PciDevice&) = delete;
    virtual ~PciDevice();

    // What a model provides.

    /// Both run at once, within the driver's `readl` or `writel`. A doorbell should leave its work to `later`.
    virtual std::uint64_t read(Register where) = 0;
    virtual void write(Register where, std::uint64_t value) = 0;
    /// Back to the state after power-on, for `pci_reset_function`, or because the device has been pulled out. What
    /// `later` and `after` had queued is dropped first.
    virtual void reset() = 0;
    /// Aligned words of the extended configuration space, from offset 0x100 on.
    virtual std::uint32_t read_config(unsigned /*offset*/) { return 0; }
    virtual void write_config(unsigned /*offset*/, std::uint32_t /*value*/) {}

    // What a model may call.

    /// Runs `action` as a step of the device's own task, which the search interleaves with the driver. Actions run in
    /// order, one to a step, and inherit the present `cause()`.
    void later(std::function<void()> action);
    /// The same, once `delay` has passed.
    Timer after(Nanoseconds delay, std::function<void()> action);
    /// Does nothing if it has run.
    void cancel(Timer timer);
    [[nodiscard]] Nanoseconds now() const;

    /// DMA through the IOMMU. False, after a finding, unless bus mastering is on and mappings of live memory allow all
    /// of it. `what` names the data in that finding: "a send WQE".
    bool dma_read(BusAddress address, std::span<std::byte> bytes, const char* what);
    bool dma_write(BusAddress address, std::span<const std::byte> bytes, const char* what);

    template <class Plain>
    std::optional<Plain> load(BusAddress address, const char* what) {
        static_assert(std::is_trivially_copyable_v<Plain>);
        Plain value;
        return dma_read(address, std::as_writable_bytes(std::span(&value, 1)), what) ? std::optional(value)
                                                                                     : std::nullopt;
    }

    template <class Plain>
    bool store(BusAddress address, const Plain& value, const char* what) {
        static_assert(std::is_trivially_copyable_v<Plain>);
        return dma_write(address, std::as_bytes(std::span(&value, 1)), what);
    }

    /// Says that the device may use this memory at any time until `release`, a reset, or the end of bus mastering.
    /// Unmapping or freeing it before then is a finding at that call, in every schedule. So is claiming what is not
    /// mapped. `what` is as for DMA, and must be a literal.
    Claim claim(BusAddress address, std::size_t bytes, const char* what);
    void release(Claim claim);

    /// Sends an MSI-X message. While the vector is masked or has no handler, it stays pending.
    void interrupt(unsigned vector);

    /// Marks a fault point: true when `--faults` wants this firmware command, a name such as "CREATE_QP", to fail now.
    /// The model then answers with an error and changes nothing.
    [[nodiscard]] bool command_fails(std::string_view command);

    /// The access that is being handled, or that led to the running action.
    [[nodiscard]] Cause cause() const;
    /// Makes another access the present cause, until the model returns to verbsim.
    void blame(const Cause& cause);
    /// Reports a `contract` finding at the line of `cause()`. `rule` is a sentence or two on what the driver did wrong.
    void breach(std::string_view rule);
    /// A line of the kernel log, at debug level.
    void log(std::string_view line);

    /// A choice from 0 to `count - 1` that the search explores and a schedule file keeps.
    std::uint32_t choose(std::uint32_t count);

    /// The address that its Ethernet port has from the factory.
    [[nodiscard]] std::array<std::uint8_t, 6> mac_address() const;

    /// "0000:01:00.0", once the constructor has returned.
    [[nodiscard]] const char* name() const;

    [[nodiscard]] Slot& slot() const { return slot_; }

private:
    Slot& slot_;
};

}  // namespace verbsim::hardware

/// Names the model's class, in one of its files. Its constructor takes a `Slot&`.
#define VERBSIM_MODEL(Class)                                                                         \
    extern "C" ::verbsim::hardware::PciDevice* verbsim_make_model(::verbsim::hardware::Slot& slot) { \
        return new Class(slot);                                                                      \
    }
