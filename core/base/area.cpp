// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/area.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <system_error>

namespace verbsim {

Area::Area(std::uintptr_t preferred_address, std::size_t capacity_bytes)
    : base_(static_cast<std::byte*>(mmap(reinterpret_cast<void*>(preferred_address), capacity_bytes,
                                         PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      capacity_(capacity_bytes) {
    if (base_ == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "cannot reserve address space for the machine");
    }
}

Area::~Area() {
    munmap(base_, capacity_);
}

}  // namespace verbsim
