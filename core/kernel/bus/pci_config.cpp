// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// A function's configuration space, and resetting it.
#include <cstring>

#include "core/abi/time.h"
#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/kernel/bus/pci_state.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/iommu.hpp"
#include "core/kernel/lock.hpp"

namespace verbsim::kernel::pci {
namespace {

constexpr unsigned command_offset = 0x04;
constexpr unsigned express_offset = 0x40;
/// The top bit of the device control register.
constexpr unsigned function_reset_offset = express_offset + 0x09;
constexpr unsigned function_reset_bit = 0x80;
constexpr unsigned msix_offset = 0x80;
constexpr unsigned extended_offset = 0x100;
constexpr unsigned config_bytes = 0x1000;
constexpr int device_not_found = 0x86;
constexpr int bad_register_number = 0x87;

template <class Word>
void put_config(Function& function, unsigned offset, Word value) {
    std::memcpy(&function.config[offset], &value, sizeof(value));
}

/// The cache line size, and the two device control registers.
bool is_plain_storage(unsigned offset) {
    return offset == 0x0c || offset / 2 == (express_offset + 0x08) / 2 || offset / 2 == (express_offset + 0x28) / 2;
}

/// Takes the step. 0 if the function is to be asked.
int begin_config_access(Function& function, unsigned offset, unsigned bytes, Call call) {
    engine::switch_point(engine::Action::lock, function.step_object, call);
    pull_if_wanted(function, call);
    const Guard guard(functions().guard);
    if (function.error_state == pci_channel_io_perm_failure) {
        return device_not_found;
    }
    return offset % bytes != 0 || offset >= config_bytes ? bad_register_number : 0;
}

template <class Word>
int read_config(const pci_dev* dev, int where, Word* value, Call call) {
    Function& function = function_of(dev);
    const auto offset = static_cast<unsigned>(where);
    const int error = begin_config_access(function, offset, sizeof(Word), call);
    check::use(value, call);
    *value = static_cast<Word>(~0U);
    if (error != 0 || !function.is_present()) {
        return error;
    }
    if (offset >= extended_offset) {
        *value = static_cast<Word>(function.endpoint.read_config(offset & ~3U, call) >> offset % 4 * 8);
        return 0;
    }
    const Guard guard(functions().guard);
    if (function.vector_count != 0) {
        put_config<u16>(function, msix_offset + 2, (function.vector_count - 1) | (function.msix_enabled ? 0x8000U : 0));
    }
    std::memcpy(value, &function.config[offset], sizeof(Word));
    return 0;
}

int write_config(const pci_dev* dev, int where, u32 value, unsigned bytes, Call call) {
    Function& function = function_of(dev);
    const auto offset = static_cast<unsigned>(where);
    if (const int error = begin_config_access(function, offset, bytes, call); error != 0 || !function.is_present()) {
        return error;
    }
    engine::get().note_progress();
    if (offset >= extended_offset) {
        u32 word = bytes == sizeof(word) ? 0 : function.endpoint.read_config(offset & ~3U, call);
        std::memcpy(reinterpret_cast<std::byte*>(&word) + offset % 4, &value, bytes);
        function.endpoint.write_config(offset & ~3U, word, call);
        return 0;
    }
    Guard guard(functions().guard);
    bool resets = false;
    for (unsigned at = offset; at < offset + bytes; ++at, value >>= 8U) {
        if (at == command_offset) {
            set_command(function, (command_of(function) & 0xff00U) | (value & 0xffU));
        } else if (at == function_reset_offset && (value & function_reset_bit) != 0) {
            resets = true;
            set_command(function, 0);
        } else if (at == command_offset + 1 || is_plain_storage(at)) {
            function.config[at] = static_cast<u8>(value);
        }
    }
    if (resets) {
        guard.unlock();
        function.endpoint.reset(call);
        guard.lock();
    }
    return 0;
}

void save_state(Function& function, Call call) {
    const FunctionStep step(function, call);
    function.saved_config = function.config;
}

void restore_state(Function& function, Call call) {
    const FunctionStep step(function, call);
    const auto& saved = function.saved_config;
    for (unsigned offset = 0; offset < saved.size(); ++offset) {
        if (is_plain_storage(offset)) {
            function.config[offset] = saved[offset];
        }
    }
    set_command(function, static_cast<u16>(saved[command_offset] | saved[command_offset + 1] << 8U));
}

int reset_hardware(Function& function, Call call) {
    constexpr unsigned recovery_ms = 100;
    check::might_sleep(call);
    {
        const FunctionStep step(function, call);
        if (!function.present) {
            return -ENOTTY;
        }
        set_command(function, 0);
    }
    function.endpoint.reset(call);
    msleep(recovery_ms);
    return 0;
}

int reset_and_restore(Function& function, Call call) {
    const pci_error_handlers* handlers = function.driver != nullptr ? function.driver->err_handler : nullptr;
    if (handlers != nullptr && handlers->reset_prepare != nullptr) {
        handlers->reset_prepare(&function);
    }
    save_state(function, call);
    const int error = reset_hardware(function, call);
    restore_state(function, call);
    if (handlers != nullptr && handlers->reset_done != nullptr) {
        handlers->reset_done(&function);
    }
    return error;
}

}  // namespace

void fill_config(Function& function) {
    constexpr u16 has_capabilities = 0x10;
    constexpr u8 express_id = 0x10;
    constexpr u8 msix_id = 0x11;
    constexpr u16 version_2_endpoint = 2;
    constexpr u32 can_reset_function = 1U << 28U;
    constexpr u16 usual_control = 0x2810;
    constexpr u16 sixteen_lanes_at_16_gts = 0x104;
    put_config(function, 0x00, function.vendor);
    put_config(function, 0x02, function.device);
    put_config(function, 0x06, has_capabilities);
    put_config<u32>(function, 0x08, function.class_code << 8U | function.revision);
    for (unsigned bar = 0; bar < PCI_STD_NUM_BARS; ++bar) {
        put_config(function, 0x10 + 4 * bar, static_cast<u32>(function.resource[bar].start));
    }
    put_config(function, 0x2c, function.subsystem_vendor);
    put_config(function, 0x2e, function.subsystem_device);
    function.pcie_cap = express_offset;
    function.msix_cap = function.vector_count != 0 ? msix_offset : 0;
    put_config(function, 0x34, function.pcie_cap);
    put_config(function, express_offset, express_id);
    put_config(function, express_offset + 0x01, function.msix_cap);
    put_config(function, express_offset + 0x02, version_2_endpoint);
    put_config(function, express_offset + 0x04, can_reset_function);
    put_config(function, express_offset + 0x08, usual_control);
    put_config(function, express_offset + 0x0c, sixteen_lanes_at_16_gts);
    put_config(function, express_offset + 0x12, sixteen_lanes_at_16_gts);
    put_config<u8>(function, msix_offset, function.vector_count != 0 ? msix_id : 0);
    function.saved_config = function.config;
}

std::uint16_t command_of(const Function& function) {
    std::uint16_t command = 0;
    std::memcpy(&command, &function.config[command_offset], sizeof(command));
    return command;
}

void set_command(Function& function, std::uint16_t command) {
    if ((command_of(function) & ~command & command_master) != 0) {
        function.stopped_at = std::max<std::uint64_t>(engine::get().steps(), 1);
        iommu::release_claims(function.dev);
    }
    put_config(function, command_offset, command);
}

extern "C" {

int pci_read_config_byte(const pci_dev* dev, int where, u8* value) {
    return read_config(dev, where, value, caller());
}

int pci_read_config_word(const pci_dev* dev, int where, u16* value) {
    return read_config(dev, where, value, caller());
}

int pci_read_config_dword(const pci_dev* dev, int where, u32* value) {
    return read_config(dev, where, value, caller());
}

int pci_write_config_byte(const pci_dev* dev, int where, u8 value) {
    return write_config(dev, where, value, sizeof(value), caller());
}

int pci_write_config_word(const pci_dev* dev, int where, u16 value) {
    return write_config(dev, where, value, sizeof(value), caller());
}

int pci_write_config_dword(const pci_dev* dev, int where, u32 value) {
    return write_config(dev, where, value, sizeof(value), caller());
}

int pci_save_state(pci_dev* dev) {
    save_state(function_of(dev), caller());
    return 0;
}

void pci_restore_state(pci_dev* dev) {
    restore_state(function_of(dev), caller());
}

int pci_reset_function(pci_dev* dev) {
    const Call call = caller();
    lock_sleeping(&dev->dev.mutex, {}, Sleep::uninterruptible, call);
    const int error = reset_and_restore(function_of(dev), call);
    unlock_sleeping(&dev->dev.mutex, check::Mode::exclusive, call);
    return error;
}

int pci_reset_function_locked(pci_dev* dev) {
    return reset_and_restore(function_of(dev), caller());
}

int pcie_flr(pci_dev* dev) {
    return reset_hardware(function_of(dev), caller());
}

}  // extern "C"

VERBSIM_EXPORT(pci_read_config_byte);
VERBSIM_EXPORT(pci_read_config_word);
VERBSIM_EXPORT(pci_read_config_dword);
VERBSIM_EXPORT(pci_write_config_byte);
VERBSIM_EXPORT(pci_write_config_word);
VERBSIM_EXPORT(pci_write_config_dword);
VERBSIM_EXPORT(pci_save_state);
VERBSIM_EXPORT(pci_restore_state);
VERBSIM_EXPORT(pci_reset_function);
VERBSIM_EXPORT(pci_reset_function_locked);
VERBSIM_EXPORT(pcie_flr);

}  // namespace verbsim::kernel::pci
