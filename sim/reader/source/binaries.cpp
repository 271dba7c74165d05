// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/reader/source/binaries.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/text.hpp"

namespace verbsim::sim::reader {
namespace {

namespace fs = std::filesystem;

/// Debug information is looked for in the file itself and nowhere else.
constexpr Dwfl_Callbacks offline_callbacks{
    .find_elf = nullptr,
    .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                         char**) { return -1; },
    .section_address = dwfl_offline_section_address,
    .debuginfo_path = nullptr};

/// Of the outermost inlined call at the address, if there is one.
int outermost_line(Dwfl_Module* module, Dwarf_Addr address) {
    int line = 0;
    if (Dwfl_Line* found = dwfl_module_getsrc(module, address)) {
        dwfl_lineinfo(found, nullptr, &line, nullptr, nullptr, nullptr);
    }
    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
    Dwarf_Die scope{};
    for (bool more = unit != nullptr && dwarf_child(unit, &scope) == 0; more;) {
        if (dwarf_haspc(&scope, address - bias) != 1) {
            more = dwarf_siblingof(&scope, &scope) == 0;
            continue;
        }
        Dwarf_Attribute attribute;
        if (Dwarf_Word call = 0; dwarf_formudata(dwarf_attr(&scope, DW_AT_call_line, &attribute), &call) == 0 &&
                                 dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
            return static_cast<int>(call);
        }
        more = dwarf_child(&scope, &scope) == 0;
    }
    return line;
}

}  // namespace

Binaries::Binaries(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
        std::error_code error;
        if (fs::is_regular_file(path, error)) {
            add(path);
            continue;
        }
        const std::size_t before = binaries_.size();
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path, error)) {
            if (entry.path().extension() == ".ko" || entry.path().native().ends_with(".ko.debug") ||
                (entry.path().filename() == "vmlinux" && fs::equivalent(entry.path().parent_path(), path))) {
                add(entry.path());
            }
        }
        if (binaries_.size() == before) {
            throw InputError("--vmlinux {}: {}", path, error ? error.message() : "it has no vmlinux and no .ko file");
        }
    }
}

void Binaries::add(const fs::path& path) {
    std::string name = path.filename();
    std::replace(name.begin(), name.end(), '-', '_');
    binaries_.try_emplace(name.substr(0, name.find(".ko") == std::string::npos ? 0 : name.find(".ko")), Binary{path});
}

int Binaries::line_of(const TraceFrame& frame) {
    const auto found = binaries_.find(frame.module);
    if (found == binaries_.end() || frame.offset == 0) {
        return 0;
    }
    Binary& binary = found->second;
    if (binary.session == nullptr) {
        binary.session.reset(dwfl_begin(&offline_callbacks), dwfl_end);
        Dwarf_Addr bias = 0;
        Dwfl_Module* module = dwfl_report_offline(binary.session.get(), "", binary.path.c_str(), -1);
        if (module == nullptr || dwfl_report_end(binary.session.get(), nullptr, nullptr) != 0 ||
            dwfl_module_getdwarf(module, &bias) == nullptr) {
            throw InputError("--vmlinux {}: {}", binary.path.string(), dwfl_errmsg(-1));
        }
        binary.module = module;
    }
    bool has_name = false;
    for (int index = dwfl_module_getsymtab(binary.module); index-- > 0;) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        const char* name = dwfl_module_getsym_info(binary.module, index, &symbol, &address, nullptr, nullptr, nullptr);
        if (name == nullptr || name != frame.symbol || GELF_ST_TYPE(symbol.st_info) != STT_FUNC) {
            continue;
        }
        // The kernel counts the padding up to the next symbol.
        constexpr std::uint64_t most_padding = 64;
        if (frame.size >= symbol.st_size && frame.size < symbol.st_size + most_padding &&
            frame.offset <= symbol.st_size) {
            return outermost_line(binary.module, address + frame.offset - 1);
        }
        has_name = true;
    }
    if (has_name) {
        throw InputError("{} is of another build than the trace: its {} does not have the size {:#x}",
                         binary.path.string(), frame.symbol, frame.size);
    }
    return 0;
}

}  // namespace verbsim::sim::reader
