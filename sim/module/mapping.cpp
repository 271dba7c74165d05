// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/mapping.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>

#include "core/base/text.hpp"

namespace verbsim::sim {
namespace {

constexpr std::uint64_t page_bytes = 4096;
constexpr std::size_t most_data_bytes = std::size_t{256} << 20U;

void protect(std::span<std::byte> pages, int access) {
    if (!pages.empty() && mprotect(pages.data(), pages.size(), access) != 0) {
        throw InputError("cannot bind a module's imports: {}", std::strerror(errno));
    }
}

}  // namespace

Mapping::Mapping(BuiltModule built, Owner owner, std::shared_ptr<const Headers> headers,
                 std::shared_ptr<const Cache> cache)
    : cache_(std::move(cache)), built_(std::move(built)), symbols_(built_.file.symbols()) {
    std::uint64_t start = UINT64_MAX;
    std::uint64_t end = 0;
    std::uint64_t data_start = UINT64_MAX;
    ElfFile::Segment constants{};
    for (const ElfFile::Segment& segment : built_.file.segments()) {
        if (segment.type == PT_GNU_RELRO) {
            constants = segment;
        } else if (segment.type == PT_LOAD) {
            start = std::min(start, segment.start);
            end = std::max(end, segment.end);
            data_start = segment.writable ? std::min(data_start, segment.start) : data_start;
        }
    }
    data_start = std::min(std::max(data_start, constants.end), end);
    if (end - data_start > most_data_bytes) {
        throw InputError("the module {} has {} of static data; the limit is {}", built_.name,
                         counted(end - data_start, "byte"), counted(most_data_bytes, "byte"));
    }

    // Two mappings of one file would be one, and share their data.
    if (void* earlier = dlopen(built_.path.c_str(), RTLD_NOW | RTLD_NOLOAD)) {
        dlclose(earlier);
        throw InputError("the module {} is already loaded", built_.name);
    }
    void* library = dlopen(built_.path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        throw InputError("cannot load the module {}: {}", built_.name, dlerror());
    }
    library_.reset(library, dlclose);
    link_map* map = nullptr;
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    object_ = std::make_shared<LoadedObject>(LoadedObject{built_.file, map->l_addr, {}, std::move(headers)});

    const ElfFile::Segment glue = built_.file.extent_of(glue_section);
    object_->image = {{at(start), at(end)}, {at(data_start), at(end)}, owner, {at(glue.start), at(glue.end)}};
    list_loaded_object(object_);
    statics_ = std::make_shared<check::GuardedStatics>(image().mapping, built_.file.section(check::statics_section),
                                                       object_->bias);
    sealed_ = {at(constants.start / page_bytes * page_bytes), at(constants.end / page_bytes * page_bytes)};
}

std::byte* Mapping::at(std::uint64_t file_address) const {
    return reinterpret_cast<std::byte*>(object_->bias + file_address);
}

std::map<std::string, std::string> Mapping::bind(const Resolver& find) const {
    std::set<std::string_view> unknown;
    protect(sealed_, PROT_READ | PROT_WRITE);
    for (const ElfFile::Relocation& relocation : built_.file.relocations()) {
        if (!relocation.dynamic || !relocation.is_import) {
            continue;
        }
        if (at(relocation.address) < (sealed_.empty() ? image().data.data() : sealed_.data())) {
            throw InputError(
                "the module {} has the address of {} among its code or read-only data, where it cannot be "
                "bound; is it in assembly?",
                built_.name, relocation.symbol);
        }
        // Only the constructor that is dropped calls __tsan_init.
        const bool weak = relocation.weak || relocation.symbol == "__tsan_init";
        const bool is_pointer = relocation.type == R_X86_64_GLOB_DAT || relocation.type == R_X86_64_JUMP_SLOT ||
                                relocation.type == R_X86_64_64;
        std::uintptr_t value = is_pointer ? reinterpret_cast<std::uintptr_t>(find(relocation.symbol, weak)) : 0;
        if (value == 0 && !weak) {
            unknown.insert(relocation.symbol);
        }
        value += value != 0 ? static_cast<std::uintptr_t>(relocation.addend) : 0;
        std::memcpy(at(relocation.address), &value, sizeof value);
    }
    protect(sealed_, PROT_READ);
    Symbols symbols;
    std::map<std::string, std::string> uses;
    for (const std::string_view symbol : unknown) {
        uses.emplace(symbol, first_use_of(symbol, symbols));
    }
    return uses;
}

std::string Mapping::first_use_of(std::string_view symbol, Symbols& symbols) const {
    for (const ElfFile::Relocation& relocation : built_.file.relocations()) {
        if (relocation.dynamic || relocation.symbol != symbol) {
            continue;
        }
        for (const Frame& frame : symbols.frames(reinterpret_cast<Site>(at(relocation.address)))) {
            if (frame.line != 0 && !frame.in_header) {
                return fmt::format(", used at {}:{}", frame.file, frame.line);
            }
        }
        if (const std::string user = symbols.name_at(at(relocation.address)); !user.empty()) {
            return ", used in " + user.substr(0, user.find('+'));
        }
    }
    return {};
}

Addresses Mapping::definitions(std::string_view prefix) const {
    Addresses found;
    for (const ElfFile::Symbol& symbol : symbols_) {
        if (symbol.defined && symbol.names_memory && symbol.name.starts_with(prefix)) {
            found.emplace(symbol.name.substr(prefix.size()), at(symbol.address));
        }
    }
    return found;
}

std::vector<std::pair<std::string_view, void*>> Mapping::globals() const {
    std::vector<std::pair<std::string_view, void*>> found;
    for (const ElfFile::Symbol& symbol : built_.file.dynamic_symbols()) {
        if (symbol.defined && !symbol.local) {
            found.emplace_back(symbol.name, at(symbol.address));
        }
    }
    return found;
}

}  // namespace verbsim::sim
