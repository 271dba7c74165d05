// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>

namespace verbsim {

/// The part of verbsim that an export belongs to. A module sees the built-in core's only when that core is loaded.
enum class Exporter : unsigned char { kernel, builtin_core };

/// A symbol that modules may import. The loader binds nothing else, so a function that verbsim lacks fails by name.
struct Export {
    const char* name;
    /// Exactly one is set. A variable's address is asked for once, at load and before the snapshot, so it may be in
    /// an arena part.
    void (*function)();
    const void* (*variable)();
    Exporter exporter;
};

/// Those of every exporter.
std::span<const Export> kernel_exports();

}  // namespace verbsim

// The build sets it for each layer above the kernel.
#ifndef VERBSIM_EXPORTER
#define VERBSIM_EXPORTER kernel
#endif

#define VERBSIM_EXPORT_ENTRY(name, function, variable)                                      \
    [[gnu::used, gnu::section("verbsim_exports"),                                           \
      gnu::aligned(alignof(void*))]] static const ::verbsim::Export verbsim_export_##name { \
#name, function, variable, ::verbsim::Exporter::VERBSIM_EXPORTER                    \
    }

/// Exports `function` as `name`: for names that the host's libraries have too, such as memcpy.
#define VERBSIM_EXPORT_AS(name, function) VERBSIM_EXPORT_ENTRY(name, reinterpret_cast<void (*)()>(&(function)), nullptr)
#define VERBSIM_EXPORT(function) VERBSIM_EXPORT_AS(function, function)
/// Exports the variable that the expression `lvalue` gives. The cast makes Clang treat its entry like a
/// function's, without which it refuses to put the two in one section.
#define VERBSIM_EXPORT_VARIABLE(name, lvalue) \
    VERBSIM_EXPORT_ENTRY(name, nullptr, reinterpret_cast<const void* (*)()>(+[]() -> const void* { return &(lvalue); }))
