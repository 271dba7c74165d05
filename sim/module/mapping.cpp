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

std::uintptr_t resolve(std::string_view name, const Addresses& exports) {
    if (const Export* kernel = find_kernel_export(name)) {
        return kernel->function != nullptr ? reinterpret_cast<std::uintptr_t>(kernel->function)
                                           : reinterpret_cast<std::uintptr_t>(kernel->variable());
    }
    const auto found = exports.find(name);
    return found != exports.end() ? reinterpret_cast<std::uintptr_t>(found->second) : 0;
}

}  // namespace

const Export* find_kernel_export(std::string_view name) {
    static const std::map<std::string_view, const Export*> by_name = [] {
        std::map<std::string_view, const Export*> table;
        for (const Export& each : kernel_exports()) {
            table.emplace(each.name, &each);
        }
        return table;
    }();
    const auto found = by_name.find(name);
    return found != by_name.end() ? found->second : nullptr;
}

Mapping::Mapping(BuiltModule built) : built_(std::move(built)) {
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
    bias_ = map->l_addr;

    image_ = {{at(start), at(end)}, {at(data_start), at(end)}};
    statics_ =
        std::make_shared<check::GuardedStatics>(image_.mapping, built_.file.section(check::statics_section), bias_);
    sealed_ = {at(constants.start / page_bytes * page_bytes), at(constants.end / page_bytes * page_bytes)};
}

std::byte* Mapping::at(std::uint64_t file_address) const {
    return reinterpret_cast<std::byte*>(bias_ + file_address);
}

std::map<std::string, std::string> Mapping::bind_with(const std::function<void*(std::string_view)>& find) const {
    std::set<std::string_view> unknown;
    protect(sealed_, PROT_READ | PROT_WRITE);
    for (const ElfFile::Relocation& relocation : built_.file.relocations()) {
        const bool required = relocation.symbol.starts_with(required_import_prefix);
        if (!relocation.dynamic || (!required && !relocation.symbol.starts_with(optional_import_prefix))) {
            continue;
        }
        const std::string_view name =
            relocation.symbol.substr((required ? required_import_prefix : optional_import_prefix).size());
        const bool is_pointer = relocation.type == R_X86_64_GLOB_DAT || relocation.type == R_X86_64_JUMP_SLOT ||
                                relocation.type == R_X86_64_64;
        std::uintptr_t value = is_pointer ? reinterpret_cast<std::uintptr_t>(find(name)) : 0;
        if (value != 0) {
            value += static_cast<std::uintptr_t>(relocation.addend);
            std::memcpy(at(relocation.address), &value, sizeof value);
        } else if (required) {
            unknown.insert(relocation.symbol);
        }
    }
    protect(sealed_, PROT_READ);
    Symbols symbols;
    std::map<std::string, std::string> uses;
    for (const std::string_view symbol : unknown) {
        uses.emplace(symbol.substr(required_import_prefix.size()), first_use_of(symbol, symbols));
    }
    return uses;
}

void Mapping::bind(const Addresses& exports) const {
    const auto unknown =
        bind_with([&](std::string_view name) { return reinterpret_cast<void*>(resolve(name, exports)); });
    if (unknown.empty()) {
        return;
    }
    std::string list;
    for (const auto& [name, use] : unknown) {
        list += fmt::format("\n  {}{}", name, use);
    }
    throw InputError("the module {} uses {} that neither verbsim nor an earlier module exports:{}", built_.name,
                     counted(unknown.size(), "symbol"), list);
}

std::string Mapping::first_use_of(std::string_view symbol, Symbols& symbols) const {
    for (const ElfFile::Relocation& relocation : built_.file.relocations()) {
        if (relocation.dynamic || relocation.symbol != symbol) {
            continue;
        }
        for (const Frame& frame : symbols.frames(reinterpret_cast<Site>(at(relocation.address)))) {
            if (frame.line != 0 && !frame.file.starts_with("core/") && !frame.file.starts_with("/usr/include/")) {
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
    for (const ElfFile::Symbol& symbol : built_.file.symbols()) {
        if (symbol.defined && symbol.names_memory && symbol.name.starts_with(prefix)) {
            found.emplace(symbol.name.substr(prefix.size()), at(symbol.address));
        }
    }
    return found;
}

}  // namespace verbsim::sim
