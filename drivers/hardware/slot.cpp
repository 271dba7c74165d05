// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "drivers/hardware/slot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/check/premise.hpp"
#include "core/check/report.hpp"
#include "core/engine/lockup.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/net/netdev.hpp"
#include "drivers/transport/adapter.hpp"

namespace verbsim::hardware {
namespace {

/// With no site, the task is left out of the story of a hang.
constexpr Call hardware_call{"the device", 0};

const char* fault_in(const Description& description) {
    constexpr std::uint32_t least_bar_bytes = 16;
    constexpr std::uint32_t most_bar_bytes = 1U << 30U;
    constexpr unsigned most_vectors = 2048;
    if (description.vendor == 0 || description.vendor == UINT16_MAX) {
        return "its vendor must be neither 0 nor 0xffff";
    }
    if (std::any_of(description.bar_bytes.begin(), description.bar_bytes.end(), [](std::uint32_t bytes) {
            return bytes != 0 && (!std::has_single_bit(bytes) || bytes < least_bar_bytes || bytes > most_bar_bytes);
        })) {
        return "the size of a BAR must be a power of two from 16 bytes to 1 GiB";
    }
    if (description.dma_bits < 32 || description.dma_bits > 64) {
        return "dma_bits must be from 32 to 64";
    }
    return description.vectors > most_vectors ? "MSI-X has at most 2048 vectors" : nullptr;
}

}  // namespace

/// A driver's call on its way into the model.
class Slot::Entry : Guard {
public:
    Entry(Slot& slot, Call call) : Guard(*slot.guard_) {
        slot.blame_ = {engine::origin_of(call), kernel::faults::present_stack()};
    }
};

Slot::Slot(unsigned port)
    : function_(*this, drivers::transport::switch_object(), port), port_(*kernel::ethernet(port)) {}

void Slot::describe(const Description& description, Call call) {
    if (const char* fault = fault_in(description)) {
        check::report_fatal(Kind::crash, fmt::format("The model's Description is wrong: {}.", fault), call);
    }
    function_.vendor = description.vendor;
    function_.device = description.device;
    function_.subsystem_vendor = description.subsystem_vendor;
    function_.subsystem_device = description.subsystem_device;
    function_.class_code = description.class_code;
    function_.revision = description.revision;
    function_.vector_count = description.vectors;
    for (std::size_t bar = 0; bar < description.bar_bytes.size(); ++bar) {
        function_.resource[bar].end = std::max(description.bar_bytes[bar], 1U) - 1;
    }
    dma_bits_ = description.dma_bits;
}

void Slot::power_on(Maker make, Call call) {
    PciDevice* model = make(*this);
    if (attachment_ != nullptr) {
        attachment_->start(call);
    }
    {
        const Guard held(*guard_);
        model_ = model;
        if (!actions_.empty()) {
            ring();
        }
    }
    kernel::pci::plug(function_, call);
}

void Slot::power_off(Call call) {
    kernel::pci::power_off(function_, call);
    engine::switch_point(engine::Action::write, function_.step_object, call);
    flush_posted_writes();
    PciDevice* model = nullptr;
    {
        Guard held(*guard_);
        std::swap(model, model_);
        if (task_ != nullptr) {
            engine::get().wake(*task_);
        }
        kernel::wait_until(stop_waiters_, held,
                           {.call = call, .object = function_.step_object, .what = "the device to stop"},
                           [&] { return task_ == nullptr; });
    }
    if (attachment_ != nullptr) {
        attachment_->stop(call);
    }
    guard_ = &own_guard_;
    actions_.clear();
    delete model;
}

std::uint64_t Slot::read(unsigned bar, std::uint32_t offset, unsigned bytes, Call call) {
    flush_posted_writes();
    const Entry entry(*this, call);
    return model_ != nullptr ? model_->read({bar, offset, bytes}) : ~std::uint64_t{0};
}

void Slot::write(unsigned bar, std::uint32_t offset, unsigned bytes, std::uint64_t value, Call call) {
    const Entry entry(*this, call);
    if (model_ == nullptr) {
        return;
    }
    if (posted_.empty()) {
        if (engine::get().deviate(engine::Deviation::Kind::posted_write, 2) == 0) {
            model_->write({bar, offset, bytes}, value);
            return;
        }
        check::note_premise({"a register write has been posted, so that it reaches the device late",
                             "If the write must have arrived, read a register of the device after it.",
                             {{"The posted write", blame_.origin}}});
        queue(0, [this] { flush_posted_writes(); });
    }
    posted_.push_back({{bar, offset, bytes}, value, blame_});
}

void Slot::flush_posted_writes() {
    if (posted_.empty()) {
        return;
    }
    for (const PostedWrite& write : std::exchange(posted_, {})) {
        blame_ = write.blame;
        model_->write(write.where, write.value);
    }
}

std::uint32_t Slot::read_config(unsigned offset, Call call) {
    const Entry entry(*this, call);
    return model_ != nullptr ? model_->read_config(offset) : ~std::uint32_t{0};
}

void Slot::write_config(unsigned offset, std::uint32_t value, Call call) {
    if (const Entry entry(*this, call); model_ != nullptr) {
        model_->write_config(offset, value);
    }
}

void Slot::reset(Call call) {
    flush_posted_writes();
    if (const Entry entry(*this, call); model_ != nullptr) {
        actions_.clear();
        model_->reset();
    }
}

Timer Slot::queue(Nanoseconds delay, std::function<void()> action) {
    const Nanoseconds now = engine::get().now();
    const Timer timer{++last_timer_};
    actions_.emplace(std::pair(now + std::min(delay, engine::never - now), timer), Action{std::move(action), blame_});
    ring();
    return timer;
}

void Slot::ring() {
    if (model_ == nullptr || task_ == &engine::current()) {
        return;
    }
    if (task_ == nullptr) {
        task_ =
            &engine::get().spawn({.name = "hardware", .body = run, .argument = this, .party = engine::Party::device});
    } else {
        engine::get().wake(*task_);
    }
}

bool Slot::wait_for_action(Guard& held) {
    while (model_ != nullptr) {
        const Nanoseconds due = actions_.empty() ? engine::never : actions_.begin()->first.first;
        if (due <= engine::get().now()) {
            return true;
        }
        kernel::sleep_once(held, {.call = hardware_call, .object = function_.step_object, .what = "work", .idle = true},
                           kernel::Sleep::uninterruptible, due);
    }
    return false;
}

void Slot::run(void* slot) {
    auto& self = *static_cast<Slot*>(slot);
    engine::current().daemon = true;
    Guard held(*self.guard_);
    while (self.wait_for_action(held)) {
        held.unlock();
        // DMA can touch any memory, so this step commutes with no other.
        engine::switch_point(engine::Action::sweep, self.function_.step_object, hardware_call);
        held.lock();
        const auto first = self.actions_.begin();
        if (self.model_ != nullptr && first != self.actions_.end() && first->first.first <= engine::get().now()) {
            const Action action = std::move(self.actions_.extract(first).mapped());
            self.blame_ = action.blame;
            action.run();
            engine::touch_watchdog();
        }
    }
    self.task_ = nullptr;
    kernel::WaiterQueue(self.stop_waiters_).wake_all();
}

void attach(Slot& slot, Attachment& attachment, unsigned& guard) {
    if (slot.attachment_ != nullptr || slot.model_ != nullptr) {
        check::report_fatal(Kind::crash, "A model takes one transport, which its constructor has to make.", caller());
    }
    slot.attachment_ = &attachment;
    slot.guard_ = &guard;
}

const net_device& port_of(const Slot& slot) {
    return slot.port_;
}

Origin origin_of(const Cause& cause) {
    return std::bit_cast<Slot::Blame>(cause).origin;
}

}  // namespace verbsim::hardware
