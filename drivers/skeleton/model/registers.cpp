// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The PCI function: its registers, its reset and its event queues.
#include "adapter.hpp"

namespace skeleton_model {
namespace {

static_assert(sizeof(skeleton_cmd) == 128 && sizeof(skeleton_eqe) == 8 && sizeof(skeleton_cqe) == 32);
static_assert(sizeof(skeleton_send_wqe) == 128 && sizeof(skeleton_recv_wqe) == 64);

constexpr std::uint32_t register_bytes = 0x1000;

Description describe(std::uint32_t doorbell_bytes) {
    Description description{.vendor = SKELETON_PCI_VENDOR, .device = SKELETON_PCI_DEVICE, .vectors = SKELETON_MAX_EQ};
    description.bar_bytes[SKELETON_REG_BAR] = register_bytes;
    description.bar_bytes[SKELETON_DB_BAR] = doorbell_bytes;
    return description;
}

}  // namespace

Adapter::Adapter(Slot& slot)
    : PciDevice(slot, describe(doorbell_pages * SKELETON_DB_PAGE_SIZE)), transport_(*this, *this) {}

std::uint64_t Adapter::read(Register where) {
    const roce::Mac mac = mac_address();
    if (where.bar == SKELETON_REG_BAR && where.bytes == sizeof(std::uint32_t)) {
        switch (where.offset) {
            case SKELETON_REG_STATUS:
                return state_.status;
            case SKELETON_REG_MAC_LOW:
                return mac[0] | mac[1] << 8 | mac[2] << 16 | std::uint32_t{mac[3]} << 24;
            case SKELETON_REG_MAC_HIGH:
                return mac[4] | mac[5] << 8;
            default:
                break;
        }
    }
    breach("The driver reads where the device has no readable register of that width.");
    return 0;
}

void Adapter::write(Register where, std::uint64_t wide_value) {
    const auto value = static_cast<std::uint32_t>(wide_value);
    const unsigned among_eqs = where.offset - SKELETON_REG_EQS;
    if (where.bytes != sizeof(value)) {
        breach("Registers and doorbells are 32 bits wide.");
    } else if (where.bar == SKELETON_DB_BAR) {
        doorbell(where.offset / SKELETON_DB_PAGE_SIZE, where.offset % SKELETON_DB_PAGE_SIZE, value);
    } else if (where.offset == SKELETON_REG_CONTROL) {
        control(value);
    } else if (where.offset == SKELETON_REG_CMDQ_BASE || where.offset == SKELETON_REG_CMDQ_BASE + 4) {
        set_base(state_.cmdq_base, where.offset - SKELETON_REG_CMDQ_BASE, value);
    } else if (where.offset == SKELETON_REG_CMD_DOORBELL) {
        submit(value);
    } else if (among_eqs < SKELETON_MAX_EQ * SKELETON_EQ_STRIDE) {
        write_eq(among_eqs / SKELETON_EQ_STRIDE, among_eqs % SKELETON_EQ_STRIDE, value);
    } else {
        breach("The driver writes where the device has no writable register.");
    }
}

void Adapter::reset() {
    transport_.reset();
    release(state_.cmdq_claim);
    for (const Eq& eq : state_.eqs) {
        release(eq.claim);
    }
    for (auto& [index, memory] : state_.mrs) {
        let_go(memory);
    }
    for (auto& [cqn, cq] : state_.cqs) {
        let_go(cq.memory);
    }
    for (auto& [qpn, qp] : state_.qps) {
        let_go(qp.memory);
    }
    state_ = {};
}

void Adapter::control(std::uint32_t request) {
    if (request == SKELETON_CONTROL_RESET) {
        if (state_.status == SKELETON_STATUS_RUNNING) {
            // What is under way goes on until then.
            state_.status = SKELETON_STATUS_RESETTING;
            later([this] { reset(); });
        } else if (state_.status == SKELETON_STATUS_IDLE) {
            reset();
        }
    } else if (request != SKELETON_CONTROL_START || state_.status != SKELETON_STATUS_IDLE) {
        breach("The control register takes RESET, or START while the device is idle.");
    } else if (state_.cmdq_base == 0 || state_.eqs[SKELETON_ASYNC_EQN].base == 0) {
        breach("The device is started without a command queue, or without its first EQ.");
    } else {
        state_.status = SKELETON_STATUS_RUNNING;
        state_.cmdq_claim = claim(state_.cmdq_base, SKELETON_CMDQ_SLOTS * sizeof(skeleton_cmd), "the command queue");
        for (Eq& eq : state_.eqs) {
            if (eq.base != 0) {
                eq.depth = SKELETON_EQ_DEPTH;
                eq.claim = claim(eq.base, eq.depth * sizeof(skeleton_eqe), "an event queue");
            }
        }
    }
}

void Adapter::set_base(BusAddress& base, unsigned offset, std::uint32_t value) {
    if (state_.status != SKELETON_STATUS_IDLE) {
        breach("A base address is written while the device is not idle.");
        return;
    }
    const unsigned shift = 8 * offset;
    base = (base & ~(BusAddress{UINT32_MAX} << shift)) | BusAddress{value} << shift;
}

void Adapter::write_eq(unsigned eqn, unsigned offset, std::uint32_t value) {
    Eq& eq = state_.eqs[eqn];
    if (offset != SKELETON_EQ_ARM && offset != SKELETON_EQ_RESEND) {
        set_base(eq.base, offset - SKELETON_EQ_BASE, value);
        return;
    }
    if (state_.status != SKELETON_STATUS_RUNNING) {
        return;
    }
    const auto taken = static_cast<std::uint32_t>(value - eq.consumed);
    if (offset == SKELETON_EQ_RESEND) {
        if (!eq.armed) {
            interrupt(eqn);
        }
    } else if (taken > eq.produced - eq.consumed) {
        breach("An EQ is armed with a count that goes back, or beyond the events that the device has written.");
    } else {
        eq.consumed += taken;
        eq.armed = true;
        serve_eq(eqn);
    }
}

void Adapter::raise(unsigned eqn, std::uint8_t type, std::uint32_t object) {
    state_.eqs[eqn].backlog.push_back({.object = object, .type = type});
    serve_eq(eqn);
}

void Adapter::serve_eq(unsigned eqn) {
    Eq& eq = state_.eqs[eqn];
    for (; !eq.backlog.empty() && !eq.full(); eq.backlog.pop_front()) {
        skeleton_eqe& eqe = eq.backlog.front();
        eqe.phase = eq.phase();
        store(eq.base + eq.produced++ % eq.depth * sizeof(eqe), eqe, "an event");
    }
    if (eq.armed && eq.produced != eq.consumed) {
        eq.armed = false;
        interrupt(eqn);
    }
}

}  // namespace skeleton_model

VERBSIM_MODEL(skeleton_model::Adapter)
