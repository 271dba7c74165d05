// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstdint>

#include "core/abi/pci.h"
#include "core/base/arena.hpp"
#include "core/base/call.hpp"

/// The PCI bus, between the drivers and whatever plays the hardware.
namespace verbsim::kernel::pci {

/// The hardware of one function. It is called with no Guard held, just after a switch point on the function's
/// `step_object`, and reaches no switch point itself.
class Endpoint {
public:
    virtual std::uint64_t read(unsigned bar, std::uint32_t offset, unsigned bytes, Call call) = 0;
    virtual void write(unsigned bar, std::uint32_t offset, unsigned bytes, std::uint64_t value, Call call) = 0;
    /// Aligned words, from offset 0x100 on.
    virtual std::uint32_t read_config(unsigned offset, Call call) = 0;
    virtual void write_config(unsigned offset, std::uint32_t value, Call call) = 0;
    virtual void reset(Call call) = 0;
    /// Delivers the register writes that are still on their way.
    virtual void flush_posted_writes() = 0;

protected:
    ~Endpoint() = default;
};

/// Whether a function may send: DMA, or an interrupt.
enum class Mastering : std::uint8_t {
    on,
    /// It has been pulled out, or the driver has turned bus mastering off since it gave the order.
    stopped,
    /// The driver gave the order with bus mastering off.
    forgotten,
};

/// The whole of a `pci_dev`. It is never freed.
struct Function : pci_dev {
    /// Its identity and the ends of its resources, as sizes less one, are the maker's to fill in before `plug`.
    Function(Endpoint& endpoint, const void* step_object, unsigned port);

    // For the hardware. These three are no switch points, and may be called under its Guard.

    [[nodiscard]] Mastering mastering(const Origin& order) const;
    /// Dropped unless MSI-X is on and the driver has that vector.
    void signal(unsigned vector) const;
    [[nodiscard]] bool is_present() const;

    Endpoint& endpoint;
    const void* step_object;
    /// The N of the `ethN` that is its Ethernet port.
    const unsigned port;
    unsigned vector_count = 0;

    // The rest is under `Functions::guard`.

    pci_bus own_bus{};
    std::array<std::uint8_t, 256> config{};
    std::array<std::uint8_t, 256> saved_config{};
    bool present = true;
    bool unplugged = false;
    /// `pcim_enable_device` has made its regions and vectors managed.
    bool managed = false;
    /// The step at which bus mastering last went off; 0 if it has never been on.
    std::uint64_t stopped_at = 0;
    /// By vector, while MSI-X is on; 0 for one that the driver left out.
    arena::Vector<unsigned> irqs;
    Origin vectors_origin;
    Origin enabled_at;
    std::array<void*, PCI_STD_NUM_BARS> iomap_table{};
    /// The managed mappings that came with their BAR's region, and go only with it.
    std::array<void*, PCI_STD_NUM_BARS> region_mappings{};
};

/// Gives it addresses and puts it on the bus. It may sleep.
void plug(Function& function, Call call);
/// Takes it off the bus in good order, as `echo 1 > remove` does. False if it is going already.
bool unplug(Function& function, Call call);
/// As a run ends: takes it off a Linux tree's bus, which would otherwise keep memory for it.
void power_off(Function& function, Call call);

/// The function whose Ethernet port is `ethN`, or null.
Function* function_at(unsigned port);
/// The function that `dev` is, or hangs from; null if there is none.
Function* function_above(const device* dev);

/// Reports the regions, mappings, vectors and handlers that are left. For the end of a run.
void report_leaks();

}  // namespace verbsim::kernel::pci
