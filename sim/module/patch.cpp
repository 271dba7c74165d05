// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/patch.hpp"

#include <sys/mman.h>

#include <cerrno>

#include "core/base/replacement.hpp"
#include "core/base/text.hpp"
#include "sim/support/suggest.hpp"

namespace verbsim::sim {
namespace {

/// The functions and variables that are not static.
Addresses globals_of(const Mapping& module) {
    const Addresses all = module.definitions("");
    Addresses globals;
    for (const ElfFile::Symbol& symbol : module.built().file.symbols()) {
        if (const auto found = all.find(symbol.name); found != all.end() && !symbol.local) {
            globals.insert(*found);
        }
    }
    return globals;
}

/// Linux exports some functions under a longer name, behind a macro that adds the calling module's.
const Export* export_for(std::string_view name) {
    if (const Export* same = find_kernel_export(name)) {
        return same;
    }
    if (name.starts_with("__ib_")) {
        return find_kernel_export(name.substr(2));
    }
    return name == "ib_create_qp_kernel" ? find_kernel_export("ib_create_qp") : nullptr;
}

bool is_rdma_function(const Export& candidate, Symbols& symbols) {
    return candidate.function != nullptr &&
           symbols.frames(reinterpret_cast<Site>(candidate.function) + 1).back().file.starts_with("core/rdma/");
}

bool overwrite_code(void* address, std::span<const unsigned char> code) {
    constexpr std::uintptr_t page_bytes = 4096;
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) % page_bytes;
    void* page = static_cast<std::byte*>(address) - offset;
    if (mprotect(page, offset + code.size(), PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        return false;
    }
    std::memcpy(address, code.data(), code.size());
    mprotect(page, offset + code.size(), PROT_READ | PROT_EXEC);
    return true;
}

}  // namespace

Patch::Jump::Jump(void* from, const void* to) : from_(from) {
    std::memcpy(original_.data(), from, original_.size());
    // The last three bytes are `jmp *%r11`.
    Code code{replacement_opcode[0], replacement_opcode[1], 0, 0, 0, 0, 0, 0, 0, 0, 0x41, 0xff, 0xe3};
    std::memcpy(&code[replacement_opcode.size()], &to, sizeof to);
    if (!overwrite_code(from, code)) {
        throw InputError("--patch needs to write to verbsim's own code, which this host forbids: {}",
                         std::strerror(errno));
    }
}

Patch::Jump::~Jump() {
    overwrite_code(from_, original_);
}

Patch::Patch(const Mapping& module) {
    Symbols symbols;
    for (const auto& [name, address] : globals_of(module)) {
        const Export* original = export_for(name);
        if (original == nullptr) {
            continue;
        }
        if (!is_rdma_function(*original, symbols)) {
            throw InputError("the patch {} defines {}, but only the RDMA core's functions can be replaced",
                             module.built().name, name);
        }
        if (is_replaced(original->function)) {
            throw InputError("the patch {} defines {}, which an earlier patch replaces", module.built().name, name);
        }
        jumps_.emplace_back(reinterpret_cast<void*>(original->function), address);
        replaced_.push_back(name);
    }
}

void refuse_idle_patch(const Mapping& module) {
    std::vector<std::string> known;
    for (const Export& each : kernel_exports()) {
        known.emplace_back(each.name);
    }
    std::string hint;
    for (const auto& [name, address] : globals_of(module)) {
        if (const std::string guess = did_you_mean(name, known); !guess.empty() && hint.empty()) {
            hint = fmt::format(". It defines {}{}", name, guess);
        }
    }
    throw InputError(
        "the patch {} changes nothing: it defines no function that the RDMA core exports (a static one does not "
        "count), and exports none that a module uses{}",
        module.built().name, hint);
}

}  // namespace verbsim::sim
