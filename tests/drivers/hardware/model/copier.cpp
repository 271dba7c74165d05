// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../copier.h"

#include <cstring>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "drivers/hardware/pci.hpp"

namespace {

using namespace verbsim::hardware;

/// A static with a constructor, whose keys are too long to be stored in place.
std::map<std::string, std::uint32_t> totals{{"the copies of all the copiers", 0}};

class Copier final : public PciDevice {
public:
    explicit Copier(Slot& slot)
        : PciDevice(slot, {.vendor = COPIER_VENDOR,
                           .device = COPIER_DEVICE,
                           .revision = 7,
                           .bar_bytes = {COPIER_BAR_BYTES},
                           .vectors = 2}) {}

    std::uint64_t read(Register where) override {
        std::uint64_t mac = 0;
        switch (where.offset) {
            case COPIER_MAC:
                std::memcpy(&mac, mac_address().data(), mac_address().size());
                return mac;
            case COPIER_TOTAL:
                return totals.begin()->second;
            case COPIER_HISTORY:
                return history_[registers_[COPIER_HISTORY]];
            default:
                return registers_[where.offset];
        }
    }

    void write(Register where, std::uint64_t value) override {
        registers_[where.offset] = value;
        if (where.offset == COPIER_GO && std::exchange(registers_[COPIER_STATUS], COPIER_BUSY) == COPIER_BUSY) {
            breach("A copy is started while another is under way.");
        } else if (where.offset == COPIER_GO) {
            later([this] { copy(); });
        } else if (where.offset == COPIER_COUNTER) {
            release(counter_);
            counter_ = value != 0 ? claim(value, sizeof(std::uint32_t), "its counter") : Claim::none;
        } else if (where.offset == COPIER_ALARM) {
            cancel(alarm_);
            alarm_ = value != 0 ? after(value * 1000, [this] { interrupt(1); }) : Timer::none;
        }
    }

    void reset() override {
        registers_.clear();
        history_.clear();
    }

    std::uint32_t read_config(unsigned offset) override { return offset == 0x100 ? 0x1'000b : 0; }

private:
    void copy() {
        std::vector<std::byte> bytes(registers_[COPIER_LENGTH]);
        const bool done = !command_fails("COPY") && dma_read(registers_[COPIER_SOURCE], bytes, "the source") &&
                          dma_write(registers_[COPIER_TARGET], bytes, "the target");
        if (done) {
            history_.push_back(bytes.size());
            ++totals.begin()->second;
        }
        if (done && registers_[COPIER_COUNTER] != 0) {
            store(registers_[COPIER_COUNTER], static_cast<std::uint32_t>(history_.size()), "its counter");
        }
        registers_[COPIER_STATUS] = done ? COPIER_IDLE : COPIER_FAILED;
        interrupt(0);
    }

    std::map<std::uint32_t, std::uint64_t> registers_;
    std::vector<std::size_t> history_;
    Claim counter_ = Claim::none;
    Timer alarm_ = Timer::none;
};

}  // namespace

VERBSIM_MODEL(Copier)
