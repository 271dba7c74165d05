// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/mm.h"
#include "core/base/call.hpp"

/// `mmap_lock`. All processes share one `mm_struct`, so verbsim's own code only tells the validator of the lock, and
/// never makes one process wait for another. Nothing here is a switch point.
namespace verbsim::kernel {

mm_struct& process_mm();

/// The call touches user memory: it may fault, and so sleep, take `mmap_lock` and allocate under that.
void might_fault(Call call);

/// Marks a file's `mmap`, or an area's `close`, which run with the lock held for writing. Null takes nothing.
class MmapLockScope {
public:
    MmapLockScope(mm_struct* mm, Call call);
    MmapLockScope(const MmapLockScope&) = delete;
    MmapLockScope& operator=(const MmapLockScope&) = delete;
    ~MmapLockScope();

private:
    mm_struct* mm_;
    Call call_;
};

}  // namespace verbsim::kernel
