// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>

#include "core/abi/uaccess.h"
#include "core/kernel/memory/page.hpp"

namespace verbsim::kernel {

class Process;

/// A process's address space, as `copy_from_user` and `pin_user_pages_fast` reach it. Unless a task is given another,
/// it has the machine's one simulated process, whose buffers come from `verbsim_user_map`.
class UserMemory {
public:
    /// Both return the number of bytes done, which stops short at the first page that is not there or is read-only.
    virtual std::size_t read(std::uintptr_t address, std::span<std::byte> into) = 0;
    virtual std::size_t write(std::uintptr_t address, std::span<const std::byte> from) = 0;
    /// The page at `address` with a reference for `release_page`, or null.
    virtual page* hold(std::uintptr_t address, bool for_writing) = 0;
    /// Comes before `hold` is asked for up to `count` pages from `address` on, and says how many of them it may be.
    virtual std::size_t fault_in(std::uintptr_t /*address*/, std::size_t count, bool /*for_writing*/) { return count; }
    /// Null for the machine's own simulated one, which has no descriptors.
    virtual Process* as_process() { return nullptr; }

protected:
    ~UserMemory() = default;
};

/// From now on the current task runs on behalf of that process; null stands for the simulated one.
void use_user_memory(UserMemory* memory);

/// `pin_user_pages_fast` and `unpin_user_page` on behalf of a caller.
int pin_pages(std::uintptr_t start, std::span<page*> pages, bool for_writing, Call call);
void unpin_page(page* frame, Call call);

/// Reports the pages that modules left pinned. For the end of a run.
void report_pin_leaks();

}  // namespace verbsim::kernel
