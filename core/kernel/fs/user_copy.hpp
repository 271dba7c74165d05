// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cerrno>

#include "core/abi/uaccess.h"
#include "core/kernel/fs/file.hpp"

/// `copy_from_user` and `copy_to_user` that give 0 or -EFAULT.
namespace verbsim::kernel {

inline int fetch(void* into, UserAddress from, std::size_t bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return copy_from_user(into, reinterpret_cast<const void*>(from), bytes) == 0 ? 0 : -EFAULT;
}

inline int deliver(UserAddress to, const void* from, std::size_t bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return copy_to_user(reinterpret_cast<void*>(to), from, bytes) == 0 ? 0 : -EFAULT;
}

template <class T>
int fetch(T& into, UserAddress from) {
    return fetch(&into, from, sizeof(T));
}

template <class T>
int deliver(UserAddress to, const T& from) {
    return deliver(to, &from, sizeof(T));
}

}  // namespace verbsim::kernel
