// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/fs/file.hpp"

#include <cerrno>

#include "core/base/guard.hpp"

namespace verbsim::kernel {

long File::read(UserAddress /*buffer*/, std::size_t /*bytes*/, bool /*nonblocking*/) {
    return -EINVAL;
}

long File::write(UserAddress /*buffer*/, std::size_t /*bytes*/, bool /*nonblocking*/) {
    return -EINVAL;
}

long File::ioctl(unsigned /*command*/, UserAddress /*argument*/) {
    return -ENOTTY;
}

int File::mmap(vm_area_struct& /*area*/) {
    return -ENODEV;
}

void File::put() {
    if (--references_ == 0) {
        release();
    }
}

void File::watch(Watcher watcher, void* context) {
    if (watcher != nullptr) {
        poll();
    }
    const Guard held(guard_);
    watcher_ = watcher;
    context_ = context;
    if (watcher_ != nullptr) {
        watcher_(context_, readiness_);
    }
}

void File::set_readiness(Readiness readiness) {
    const Guard held(guard_);
    // Each further event is an edge for EPOLLET.
    if (readiness == readiness_ && !readiness.readable) {
        return;
    }
    readiness_ = readiness;
    if (watcher_ != nullptr) {
        watcher_(context_, readiness_);
    }
}

}  // namespace verbsim::kernel
