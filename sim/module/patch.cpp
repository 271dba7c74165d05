// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/patch.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/base/text.hpp"
#include "sim/module/exports.hpp"
#include "sim/support/suggest.hpp"

namespace verbsim::sim {
namespace {

/// The first bytes of a jump, `movabs $TARGET, %r11`. No compiled function starts with them.
constexpr std::array<unsigned char, 2> jump_opcode{0x49, 0xbb};

[[gnu::no_sanitize_address]] bool starts_with_jump(void (*function)()) {
    const auto* code = reinterpret_cast<const unsigned char*>(function);
    return code[0] == jump_opcode[0] && code[1] == jump_opcode[1];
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
    Code code{jump_opcode[0], jump_opcode[1], 0, 0, 0, 0, 0, 0, 0, 0, 0x41, 0xff, 0xe3};
    std::memcpy(&code[jump_opcode.size()], &to, sizeof to);
    if (!overwrite_code(from, code)) {
        throw InputError("--patch needs to write to verbsim's own code, which this host forbids: {}",
                         std::strerror(errno));
    }
}

Patch::Jump::~Jump() {
    overwrite_code(from_, original_);
}

Patch::Patch(const Mapping& module) {
    for (const auto& [name, address] : module.globals()) {
        const Export* original = export_for(name);
        if (original == nullptr) {
            continue;
        }
        if (original->exporter != Exporter::builtin_core || original->function == nullptr) {
            throw InputError("the patch {} defines {}, but only the RDMA core's functions can be replaced",
                             module.built().name, name);
        }
        if (starts_with_jump(original->function)) {
            throw InputError("the patch {} defines {}, which an earlier patch replaces", module.built().name, name);
        }
        jumps_.emplace_back(reinterpret_cast<void*>(original->function), address);
        replaced_.emplace_back(name);
    }
    std::sort(replaced_.begin(), replaced_.end());
}

void refuse_idle_patch(const Mapping& module) {
    std::vector<std::string> known;
    for (const Export& each : kernel_exports()) {
        known.emplace_back(each.name);
    }
    std::string hint;
    for (const auto& [name, address] : module.globals()) {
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
