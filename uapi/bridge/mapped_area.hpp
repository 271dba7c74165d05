// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <list>

#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/memory/user_mapping.hpp"
#include "uapi/bridge/mapped_registers.hpp"
#include "uapi/services.hpp"

namespace verbsim::uapi::bridge {

/// A real process's `mmap` of a simulated file. It keeps the file open, and destroying it may sleep.
class MappedArea {
public:
    /// The arguments are address, length, protection, flags and offset.
    MappedArea(File& file, std::span<const std::uint64_t, 5> given)
        : mapping(given[0], (given[1] + kernel::page_size - 1) & ~(kernel::page_size - 1), static_cast<int>(given[2]),
                  static_cast<int>(given[3]), given[4]),
          file_(file),
          is_aligned_((given[0] | given[4]) % kernel::page_size == 0) {}
    MappedArea(const MappedArea&) = delete;
    MappedArea& operator=(const MappedArea&) = delete;
    ~MappedArea() {
        // After a run that has halted, the machine is dropped as it stands.
        if (is_filled_ && engine::in_task()) {
            registers.clear();
            mapping.close();
            mapping.zap(mapping.vm_start, bytes());
            file_.put();
        }
    }

    /// Has the file give it memory. 0 or a negative errno.
    int fill() {
        const int error = is_aligned_ && mapping.vm_end > mapping.vm_start ? file_.mmap(mapping) : -EINVAL;
        is_filled_ = error == 0;
        if (is_filled_) {
            file_.get();
        }
        return error;
    }

    [[nodiscard]] std::size_t bytes() const { return mapping.vm_end - mapping.vm_start; }

    kernel::UserMapping mapping;
    /// One for each piece that is a part of a BAR.
    std::list<MappedRegisters> registers;

private:
    File& file_;
    const bool is_aligned_;
    bool is_filled_ = false;
};

}  // namespace verbsim::uapi::bridge
