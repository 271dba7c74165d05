// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "core/base/image.hpp"
#include "sim/module/elf_file.hpp"
#include "sim/module/headers.hpp"

namespace verbsim::sim {

struct Frame;

/// What reports need to know of a mapped image.
struct LoadedObject {
    ElfFile file;
    /// Added to the file's addresses.
    std::uintptr_t bias;
    Image image;
    std::shared_ptr<const Headers> headers;
};

/// `loaded_object_at` finds it for as long as it lasts.
void list_loaded_object(const std::shared_ptr<const LoadedObject>& object);

/// Null for the executable, the host's libraries and the heap.
std::shared_ptr<const LoadedObject> loaded_object_at(std::uintptr_t address);

/// Takes a frame as the debug information has it, says whose it is, and gives its file the name that reports show.
/// `object` is null for the executable.
void attribute(Frame& frame, const LoadedObject* object, std::uintptr_t address);

/// Where to read a frame's file: for a patched one, the copy that was compiled.
std::filesystem::path source_path(const std::string& file);

}  // namespace verbsim::sim
