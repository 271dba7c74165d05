// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/elf_file.hpp"

#include <fcntl.h>
#include <libelf.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <span>

#include "core/base/descriptor.hpp"
#include "core/base/text.hpp"

namespace verbsim::sim {
namespace {

template <class Entry>
std::span<const Entry> entries(Elf_Scn* section) {
    const Elf_Data* data = elf_getdata(section, nullptr);
    if (data == nullptr || data->d_buf == nullptr) {
        return {};
    }
    return {static_cast<const Entry*>(data->d_buf), data->d_size / sizeof(Entry)};
}

std::string_view string_at(Elf* elf, std::size_t table, std::size_t offset) {
    const char* text = elf_strptr(elf, table, offset);
    return text != nullptr ? text : "";
}

std::span<const Elf64_Phdr> program_headers(Elf* elf) {
    std::size_t count = 0;
    const Elf64_Phdr* first = elf64_getphdr(elf);
    return {first, first != nullptr && elf_getphdrnum(elf, &count) == 0 ? count : 0};
}

/// All zeroes for a section that does not exist.
Elf64_Shdr header_of(Elf_Scn* section) {
    const Elf64_Shdr* header = elf64_getshdr(section);
    return header != nullptr ? *header : Elf64_Shdr{};
}

/// Null if there is none.
Elf_Scn* section_named(Elf* elf, std::string_view name) {
    std::size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    Elf_Scn* each = elf_nextscn(elf, nullptr);
    while (each != nullptr && string_at(elf, names, header_of(each).sh_name) != name) {
        each = elf_nextscn(elf, each);
    }
    return each;
}

std::vector<ElfFile::Symbol> symbols_in(Elf* elf, Elf_Scn* table) {
    const std::size_t names = header_of(table).sh_link;
    std::vector<ElfFile::Symbol> result;
    for (const Elf64_Sym& symbol : entries<Elf64_Sym>(table)) {
        const unsigned type = ELF64_ST_TYPE(symbol.st_info);
        if (symbol.st_name != 0) {
            result.push_back({string_at(elf, names, symbol.st_name), symbol.st_value, symbol.st_size,
                              symbol.st_shndx != SHN_UNDEF, ELF64_ST_BIND(symbol.st_info) == STB_WEAK,
                              ELF64_ST_BIND(symbol.st_info) == STB_LOCAL, type == STT_FUNC || type == STT_OBJECT});
        }
    }
    return result;
}

}  // namespace

ElfFile::ElfFile(const std::filesystem::path& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (file.get() < 0) {
        throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
    }
    elf_version(EV_CURRENT);
    elf_.reset(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
    const Elf64_Ehdr* header = elf64_getehdr(handle());
    if (header == nullptr || header->e_machine != EM_X86_64 || elf_cntl(handle(), ELF_C_FDREAD) != 0) {
        throw InputError("{} is not a whole ELF file for x86-64", path.string());
    }
    // Linkers put the section headers last.
    std::size_t bytes = 0;
    elf_rawfile(handle(), &bytes);
    if (header->e_shoff > bytes || header->e_shnum * sizeof(Elf64_Shdr) > bytes - header->e_shoff) {
        throw InputError("{} is cut short", path.string());
    }
}

bool ElfFile::is_shared_object() const {
    return elf64_getehdr(handle())->e_type == ET_DYN;
}

std::string_view ElfFile::section(std::string_view name) const {
    const auto bytes = entries<char>(section_named(handle(), name));
    return {bytes.data(), bytes.size()};
}

ElfFile::Segment ElfFile::extent_of(std::string_view section) const {
    const Elf64_Shdr header = header_of(section_named(handle(), section));
    return {PT_NULL, (header.sh_flags & SHF_WRITE) != 0, header.sh_addr, header.sh_addr + header.sh_size};
}

std::vector<ElfFile::Symbol> ElfFile::symbols() const {
    Elf_Scn* table = section_named(handle(), ".symtab");
    return table != nullptr ? symbols_in(handle(), table) : dynamic_symbols();
}

std::vector<ElfFile::Symbol> ElfFile::dynamic_symbols() const {
    return symbols_in(handle(), section_named(handle(), ".dynsym"));
}

std::vector<std::uint64_t> ElfFile::import_visibility_offsets() const {
    Elf_Scn* table = section_named(handle(), ".dynsym");
    std::vector<std::uint64_t> offsets;
    std::uint64_t offset = header_of(table).sh_offset + offsetof(Elf64_Sym, st_other);
    for (const Elf64_Sym& symbol : entries<Elf64_Sym>(table)) {
        if (symbol.st_name != 0 && symbol.st_shndx == SHN_UNDEF) {
            offsets.push_back(offset);
        }
        offset += sizeof symbol;
    }
    return offsets;
}

std::vector<ElfFile::Relocation> ElfFile::relocations() const {
    std::vector<Relocation> result;
    for (Elf_Scn* each = elf_nextscn(handle(), nullptr); each != nullptr; each = elf_nextscn(handle(), each)) {
        const Elf64_Shdr header = header_of(each);
        const bool dynamic = (header.sh_flags & SHF_ALLOC) != 0;
        if (header.sh_type != SHT_RELA ||
            (!dynamic && (header_of(elf_getscn(handle(), header.sh_info)).sh_flags & SHF_ALLOC) == 0)) {
            continue;
        }
        Elf_Scn* table = elf_getscn(handle(), header.sh_link);
        const auto symbols = entries<Elf64_Sym>(table);
        for (const Elf64_Rela& entry : entries<Elf64_Rela>(each)) {
            if (const std::size_t index = ELF64_R_SYM(entry.r_info); index < symbols.size()) {
                result.push_back({entry.r_offset, static_cast<std::uint32_t>(ELF64_R_TYPE(entry.r_info)),
                                  string_at(handle(), header_of(table).sh_link, symbols[index].st_name), entry.r_addend,
                                  dynamic, index != 0 && symbols[index].st_shndx == SHN_UNDEF,
                                  ELF64_ST_BIND(symbols[index].st_info) == STB_WEAK});
            }
        }
    }
    return result;
}

std::vector<ElfFile::Segment> ElfFile::segments() const {
    std::vector<Segment> result;
    for (const Elf64_Phdr& header : program_headers(handle())) {
        result.push_back(
            {header.p_type, (header.p_flags & PF_W) != 0, header.p_vaddr, header.p_vaddr + header.p_memsz});
    }
    return result;
}

}  // namespace verbsim::sim
