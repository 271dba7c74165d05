// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <map>
#include <optional>

#include "sim/module/function_name.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

std::string text_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
    return text != nullptr ? text : "";
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
    return number;
}

std::optional<Dwarf_Die> unit_at(Dwarf* dwarf, Dwarf_Addr address) {
    Dwarf_Die unit;
    if (dwarf_addrdie(dwarf, address, &unit) != nullptr) {
        return unit;
    }
    // Clang writes no index of addresses.
    for (Dwarf_CU* each = nullptr; dwarf_get_units(dwarf, each, &each, nullptr, nullptr, &unit, nullptr) == 0;) {
        if (dwarf_haspc(&unit, address) == 1) {
            return unit;
        }
    }
    return {};
}

/// By the start of each piece of their code.
using Functions = std::map<Dwarf_Addr, Dwarf_Die>;

/// A lambda's or a local class's code lies outside the function that it is nested in, so this looks inside those too.
void list_functions(Dwarf_Die& parent, Functions& functions) {
    Dwarf_Die child;
    for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        const int tag = dwarf_tag(&child);
        Dwarf_Addr base = 0;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        for (std::ptrdiff_t next = 0;
             tag == DW_TAG_subprogram && (next = dwarf_ranges(&child, next, &base, &start, &end)) > 0;) {
            if (start != end) {
                functions.emplace(start, child);
            }
        }
        if (tag != DW_TAG_inlined_subroutine) {
            list_functions(child, functions);
        }
    }
}

/// Appends the functions inlined below `parent` that hold the address, innermost first.
bool find_calls(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
    Dwarf_Die child;
    for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        const bool inlined = dwarf_tag(&child) == DW_TAG_inlined_subroutine;
        if (inlined && dwarf_haspc(&child, address) == 1) {
            find_calls(child, address, calls);
            calls.push_back(child);
            return true;
        }
        if (!inlined && find_calls(child, address, calls)) {
            return true;
        }
    }
    return false;
}

std::string file_name(Dwarf_Die& unit, const char* recorded) {
    if (recorded == nullptr) {
        return {};
    }
    // verbsim's own build maps its source tree to nothing, which leaves the compiler's folder relative.
    const fs::path folder = text_of(unit, DW_AT_comp_dir);
    if (folder.is_absolute() || *recorded == '/') {
        return folder / recorded;
    }
    std::string name = fs::path(recorded).lexically_normal();
    while (name.starts_with("../")) {
        name.erase(0, 3);
    }
    return name;
}

const char* calling_file(Dwarf_Die& unit, Dwarf_Die& call) {
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit, &files, nullptr);
    return dwarf_filesrc(files, number_of(call, DW_AT_call_file), nullptr, nullptr);
}

bool is_lambda(const std::string& name) {
    return name == "operator" || name == "_FUN" || name == "__invoke";
}

std::string function_name(Dwarf_Die& function) {
    const std::string symbol = text_of(function, DW_AT_linkage_name);
    return bare_name(symbol.starts_with("_Z") ? symbol : text_of(function, DW_AT_name));
}

/// Line tables do not say where an inlined lambda was written: most likely in the nearest caller from its own file.
void name_lambdas_by_callers(std::vector<Frame>& frames) {
    for (auto frame = frames.begin(); frame != frames.end(); ++frame) {
        if (frame->function.empty()) {
            const auto around = std::find_if(frame + 1, frames.end(), [&](const Frame& outer) {
                return !outer.function.empty() && outer.file == frame->file;
            });
            frame->function = around != frames.end() ? around->function : "lambda";
        }
    }
}

}  // namespace

struct DebugInfo::Index {
    /// By the unit's offset, from its first use on.
    std::map<Dwarf_Off, Functions> units;
};

DebugInfo::DebugInfo(ElfFile file)
    : file_(std::move(file)),
      symbols_(file_.symbols()),
      dwarf_(dwarf_begin_elf(file_.handle(), DWARF_C_READ, nullptr), dwarf_end),
      index_(std::make_shared<Index>()) {
    std::erase_if(symbols_, [](const ElfFile::Symbol& symbol) { return !symbol.defined || !symbol.names_memory; });
    // module_init and module_exit only add second names.
    std::stable_partition(symbols_.begin(), symbols_.end(), [](const ElfFile::Symbol& symbol) {
        return symbol.name != "init_module" && symbol.name != "cleanup_module";
    });
}

const ElfFile::Symbol* DebugInfo::symbol_at(std::uint64_t address) const {
    const auto found = std::find_if(symbols_.begin(), symbols_.end(), [&](const ElfFile::Symbol& symbol) {
        return address - symbol.address < symbol.bytes;
    });
    return found != symbols_.end() ? &*found : nullptr;
}

std::vector<std::pair<std::uint64_t, std::uint64_t>> DebugInfo::code_of(
    const std::function<bool(std::string_view)>& wanted) const {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
    Dwarf_Die unit;
    for (Dwarf_CU* each = nullptr; dwarf_get_units(dwarf_.get(), each, &each, nullptr, nullptr, &unit, nullptr) == 0;) {
        if (const char* name = dwarf_diename(&unit); name == nullptr || !wanted(name)) {
            continue;
        }
        Dwarf_Addr base = 0;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;) {
            ranges.emplace_back(start, end);
        }
    }
    return ranges;
}

std::vector<std::pair<std::uint64_t, Frame>> DebugInfo::statements() const {
    std::vector<std::pair<std::uint64_t, Frame>> statements;
    Dwarf_Die unit;
    for (Dwarf_CU* each = nullptr; dwarf_get_units(dwarf_.get(), each, &each, nullptr, nullptr, &unit, nullptr) == 0;) {
        Dwarf_Lines* rows = nullptr;
        std::size_t count = 0;
        dwarf_getsrclines(&unit, &rows, &count);
        std::map<const char*, std::string> names;
        for (std::size_t index = 0; index < count; ++index) {
            Dwarf_Line* row = dwarf_onesrcline(rows, index);
            bool begins = false;
            bool is_past_end = false;
            dwarf_linebeginstatement(row, &begins);
            dwarf_lineendsequence(row, &is_past_end);
            if (!begins || is_past_end) {
                continue;
            }
            const auto [name, is_new] = names.try_emplace(dwarf_linesrc(row, nullptr, nullptr));
            name->second = is_new ? file_name(unit, name->first) : name->second;
            auto& [address, frame] = statements.emplace_back(0, Frame{{}, name->second});
            dwarf_lineaddr(row, &address);
            dwarf_lineno(row, &frame.line);
        }
    }
    return statements;
}

std::vector<Frame> DebugInfo::frames(std::uint64_t address) const {
    const ElfFile::Symbol* symbol = symbol_at(address);
    Frame frame;
    std::vector<Dwarf_Die> calls;
    std::optional<Dwarf_Die> unit = unit_at(dwarf_.get(), address);
    if (unit) {
        Dwarf_Line* line = dwarf_getsrc_die(&*unit, address);
        frame.file = file_name(*unit, dwarf_linesrc(line, nullptr, nullptr));
        dwarf_lineno(line, &frame.line);
        const auto [functions, is_new] = index_->units.try_emplace(dwarf_dieoffset(&*unit));
        if (is_new) {
            list_functions(*unit, functions->second);
        }
        if (auto function = functions->second.upper_bound(address);
            function != functions->second.begin() && dwarf_haspc(&(--function)->second, address) == 1) {
            find_calls(function->second, address, calls);
            calls.push_back(function->second);
        }
    }
    std::vector<Frame> frames;
    for (Dwarf_Die& call : calls) {
        frame.function = function_name(call);
        if (dwarf_tag(&call) == DW_TAG_subprogram) {
            break;
        }
        if (is_lambda(frame.function)) {
            frame.function.clear();
        }
        frames.push_back(frame);
        frame = {{}, file_name(*unit, calling_file(*unit, call)), static_cast<int>(number_of(call, DW_AT_call_line))};
    }
    if (symbol != nullptr && (frame.function.empty() || is_lambda(frame.function))) {
        frame.function = bare_name(symbol->name);
    }
    if (!frame.function.empty()) {
        frames.push_back(frame);
    }
    name_lambdas_by_callers(frames);
    return frames;
}

}  // namespace verbsim::sim
