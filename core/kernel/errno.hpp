// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cerrno>
#include <cstdint>

// The kernel's own error numbers, which the host's <cerrno> lacks, and errors carried in pointers.
// They keep the kernel's spelling and, like the host's, belong to no namespace.
// NOLINTBEGIN(readability-identifier-naming)

inline constexpr int ERESTARTSYS = 512;
inline constexpr int ERESTARTNOINTR = 513;
inline constexpr int ERESTARTNOHAND = 514;
inline constexpr int ENOIOCTLCMD = 515;
inline constexpr int ERESTART_RESTARTBLOCK = 516;
inline constexpr int EPROBE_DEFER = 517;
inline constexpr int ENOTSUPP = 524;
inline constexpr int MAX_ERRNO = 4095;

template <class T = void>
T* ERR_PTR(long error) {
    return reinterpret_cast<T*>(error);  // NOLINT(performance-no-int-to-ptr)
}

inline int PTR_ERR(const void* pointer) {
    return static_cast<int>(reinterpret_cast<std::intptr_t>(pointer));
}

inline bool IS_ERR(const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer) >= static_cast<std::uintptr_t>(-MAX_ERRNO);
}

inline bool IS_ERR_OR_NULL(const void* pointer) {
    return pointer == nullptr || IS_ERR(pointer);
}

inline int PTR_ERR_OR_ZERO(const void* pointer) {
    return IS_ERR(pointer) ? PTR_ERR(pointer) : 0;
}

template <class T>
T* ERR_CAST(const void* pointer) {
    return ERR_PTR<T>(PTR_ERR(pointer));
}

// NOLINTEND(readability-identifier-naming)
