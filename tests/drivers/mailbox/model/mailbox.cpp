// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../mailbox.h"

#include "drivers/hardware/pci.hpp"

namespace {

using namespace verbsim::hardware;

class Mailbox final : public PciDevice {
public:
    explicit Mailbox(Slot& slot)
        : PciDevice(slot, {.vendor = MAILBOX_VENDOR, .device = MAILBOX_DEVICE, .bar_bytes = {4096}}) {}

    std::uint64_t read(Register /*where*/) override { return 0; }
    void write(Register /*where*/, std::uint64_t address) override {
        later([this, address] { serve(address); });
    }
    void reset() override {}

private:
    void serve(std::uint64_t words) {
        const auto at = [words](unsigned word) { return words + word * sizeof(std::uint32_t); };
        if (load<std::uint32_t>(at(MAILBOX_ASKED), "the flag").value_or(0) == 0) {
            return;
        }
        const std::uint32_t question = load<std::uint32_t>(at(MAILBOX_QUESTION), "the question").value_or(0);
        store(at(MAILBOX_ANSWER), 2 * question, "the answer");
        store(at(MAILBOX_ANSWERED), std::uint32_t{1}, "the flag");
    }
};

}  // namespace

VERBSIM_MODEL(Mailbox)
