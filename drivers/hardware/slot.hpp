// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/base/arena_containers.hpp"
#include "core/kernel/bus/pci.hpp"
#include "core/kernel/waiters.hpp"
#include "drivers/hardware/attachment.hpp"

namespace verbsim::hardware {

/// What `VERBSIM_MODEL` defines.
using Maker = PciDevice* (*)(Slot& slot);

/// Holds one model, stands between it and the bus, and runs its actions in a task of their own.
class Slot final : kernel::pci::Endpoint {
public:
    /// `port` is the N of its `ethN`.
    explicit Slot(unsigned port);

    /// Call these two in a task that may sleep. The first makes the model and puts it on the bus.
    void power_on(Maker make, Call call);
    void power_off(Call call);

private:
    friend PciDevice;
    friend void attach(Slot& slot, Attachment& attachment, unsigned& guard);
    friend const net_device& port_of(const Slot& slot);
    friend Origin origin_of(const Cause& cause);

    /// What a `Cause` holds.
    struct Blame {
        Origin origin;
        /// For fault points.
        std::uint64_t stack = 0;
    };
    struct Action {
        std::function<void()> run;
        Blame blame;
    };
    struct PostedWrite {
        Register where;
        std::uint64_t value;
        Blame blame;
    };
    class Entry;

    std::uint64_t read(unsigned bar, std::uint32_t offset, unsigned bytes, Call call) override;
    void write(unsigned bar, std::uint32_t offset, unsigned bytes, std::uint64_t value, Call call) override;
    std::uint32_t read_config(unsigned offset, Call call) override;
    void write_config(unsigned offset, std::uint32_t value, Call call) override;
    void reset(Call call) override;
    void flush_posted_writes() override;

    void describe(const Description& description, Call call);
    Timer queue(Nanoseconds delay, std::function<void()> action);
    void ring();
    static void run(void* slot);
    bool wait_for_action(Guard& held);
    bool may_send(const char* what);
    std::byte* reach(BusAddress address, std::size_t bytes, bool writes, const char* what);
    void interrupt(unsigned vector, Call call);
    void report_breach(std::string summary) const;

    kernel::pci::Function function_;
    const net_device& port_;
    unsigned dma_bits_ = 0;
    Attachment* attachment_ = nullptr;
    unsigned own_guard_ = 0;
    /// It covers the model and all that follows.
    unsigned* guard_ = &own_guard_;
    /// Null while the power is off.
    PciDevice* model_ = nullptr;
    Blame blame_;
    /// By when they are due, and then by their numbers.
    arena::Map<std::pair<Nanoseconds, Timer>, Action> actions_;
    /// Oldest first. Only the deterministic engine has any.
    arena::Vector<PostedWrite> posted_;
    std::uint64_t last_timer_ = 0;
    engine::Task* task_ = nullptr;
    verbsim_waiters stop_waiters_{};
};

}  // namespace verbsim::hardware
