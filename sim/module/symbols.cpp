// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/symbols.hpp"

#include <link.h>

#include <map>
#include <span>

#include "core/base/text.hpp"
#include "sim/module/debug_info.hpp"
#include "sim/module/function_name.hpp"
#include "sim/module/loaded_objects.hpp"

namespace verbsim::sim {
namespace {

/// Which file an address of this process comes from.
struct Place {
    std::uintptr_t address;
    /// Null if none.
    const char* file = nullptr;
    std::uint64_t file_address = 0;
    std::shared_ptr<const LoadedObject> object = nullptr;
};

int check_object(dl_phdr_info* object, std::size_t /*bytes*/, void* wanted) {
    Place& place = *static_cast<Place*>(wanted);
    place.file_address = place.address - object->dlpi_addr;
    for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
        if (segment.p_type == PT_LOAD && place.file_address - segment.p_vaddr < segment.p_memsz) {
            place.file = object->dlpi_name[0] != '\0' ? object->dlpi_name : "/proc/self/exe";
            return 1;
        }
    }
    return 0;
}

Place place_of(std::uintptr_t address) {
    Place place{address};
    dl_iterate_phdr(check_object, &place);
    place.object = loaded_object_at(address);
    return place;
}

}  // namespace

struct Symbols::State {
    /// Null if there is no file, or it cannot be read.
    const DebugInfo* info_for(const Place& place) {
        if (place.file == nullptr) {
            return nullptr;
        }
        const auto [entry, is_new] = files.try_emplace(place.file);
        if (is_new) {
            try {
                entry->second = std::make_unique<DebugInfo>(place.object ? place.object->file : ElfFile(place.file));
            } catch (const InputError&) {
                // A report with bare addresses is better than none.
            }
        }
        return entry->second.get();
    }

    std::map<std::string, std::unique_ptr<DebugInfo>> files;
    std::map<Site, std::vector<Frame>> frames;
};

Symbols::Symbols() : state_(std::make_unique<State>()) {}

Symbols::~Symbols() = default;

const std::vector<Frame>& Symbols::frames(Site site) {
    std::vector<Frame>& frames = state_->frames[site];
    if (frames.empty()) {
        // A return address is one past its call, and may belong to the next line.
        const Place place = place_of(site - 1);
        if (const DebugInfo* info = state_->info_for(place)) {
            frames = info->frames(place.file_address);
        }
        for (Frame& frame : frames) {
            attribute(frame, place.object.get(), place.address);
        }
    }
    if (frames.empty()) {
        frames.push_back({fmt::format("{:#x}", site), "", 0});
    }
    return frames;
}

std::string Symbols::name_at(const void* address) {
    const Place place = place_of(reinterpret_cast<std::uintptr_t>(address));
    const DebugInfo* info = state_->info_for(place);
    const ElfFile::Symbol* symbol = info != nullptr ? info->symbol_at(place.file_address) : nullptr;
    if (symbol == nullptr) {
        return {};
    }
    const std::uint64_t offset = place.file_address - symbol->address;
    return offset == 0 ? bare_name(symbol->name) : fmt::format("{}+{:#x}", bare_name(symbol->name), offset);
}

}  // namespace verbsim::sim
