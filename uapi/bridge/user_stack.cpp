// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/user_stack.hpp"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace verbsim::uapi::bridge {
namespace {

constexpr std::size_t saved_stack_bytes = 3072;
constexpr int most_frames_shown = 3;
constexpr int most_frames_seen = 32;

struct Unwinding {
    const UserStack& stack;
    Dwfl* modules;
    std::string text = {};
    int seen = 0;
    int shown = 0;
};

bool is_plumbing(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    return name.starts_with("libc.so") || name.starts_with("libibverbs.") || name.starts_with("libverbsim-") ||
           name.find("-rdmav") != std::string_view::npos;
}

std::string readable_name(const char* symbol) {
    const std::unique_ptr<char, decltype(&std::free)> plain(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                                            std::free);
    return plain != nullptr && std::string_view(symbol).starts_with("_Z") ? plain.get() : symbol;
}

int add_frame(Dwfl_Frame* frame, void* context) {
    auto& unwinding = *static_cast<Unwinding*>(context);
    Dwarf_Addr pc = 0;
    Dwfl_Module* module = dwfl_frame_pc(frame, &pc, nullptr) ? dwfl_addrmodule(unwinding.modules, --pc) : nullptr;
    if (module == nullptr) {
        return DWARF_CB_ABORT;
    }
    Dwarf_Addr base = 0;
    const char* path = dwfl_module_info(module, nullptr, &base, nullptr, nullptr, nullptr, nullptr, nullptr);
    if (!is_plumbing(path)) {
        const char* function = dwfl_module_addrname(module, pc);
        int line = 0;
        Dwfl_Line* source = dwfl_module_getsrc(module, pc);
        const char* file =
            source != nullptr ? dwfl_lineinfo(source, nullptr, &line, nullptr, nullptr, nullptr) : nullptr;
        unwinding.text +=
            fmt::format("\n    {}{}", function != nullptr ? readable_name(function) + "  " : "",
                        file != nullptr ? fmt::format("{}:{}", file, line) : fmt::format("{}+{:#x}", path, pc - base));
        ++unwinding.shown;
    }
    return unwinding.shown < most_frames_shown && ++unwinding.seen < most_frames_seen ? DWARF_CB_OK : DWARF_CB_ABORT;
}

constexpr Dwfl_Thread_Callbacks saved_thread{
    .next_thread = [](Dwfl* /*modules*/, void* context, void** thread) -> pid_t {
        return std::exchange(*thread, context) == nullptr ? 1 : 0;
    },
    .memory_read =
        [](Dwfl* /*modules*/, Dwarf_Addr address, Dwarf_Word* word, void* context) {
            const UserStack& stack = static_cast<Unwinding*>(context)->stack;
            const std::size_t offset = address - stack.registers.stack;
            const bool saved = offset < stack.bytes.size() && stack.bytes.size() - offset >= sizeof(*word);
            if (saved) {
                std::memcpy(word, &stack.bytes[offset], sizeof(*word));
            }
            return saved;
        },
    .set_initial_registers =
        [](Dwfl_Thread* thread, void* context) {
            constexpr int rbp = 6;
            constexpr int rsp = 7;
            const UserStack::Registers& registers = static_cast<Unwinding*>(context)->stack.registers;
            dwfl_thread_state_register_pc(thread, registers.pc);
            return dwfl_thread_state_registers(thread, rsp, 1, &registers.stack) &&
                   (!registers.frame || dwfl_thread_state_registers(thread, rbp, 1, &*registers.frame));
        },
};

}  // namespace

UserStack::UserStack(AddressSpace& space, Registers where) : registers(where), bytes(saved_stack_bytes) {
    bytes.resize(space.copy(registers.stack, bytes, check::Access::read));
}

std::string UserStack::describe(int thread) const {
    static constexpr Dwfl_Callbacks local_files{.find_elf = dwfl_linux_proc_find_elf,
                                                .find_debuginfo = dwfl_build_id_find_debuginfo};
    const std::unique_ptr<Dwfl, decltype(&dwfl_end)> modules(dwfl_begin(&local_files), dwfl_end);
    Unwinding unwinding{*this, modules.get()};
    if (dwfl_linux_proc_report(modules.get(), thread) == 0 && dwfl_report_end(modules.get(), nullptr, nullptr) == 0 &&
        dwfl_attach_state(modules.get(), nullptr, 1, &saved_thread, &unwinding)) {
        dwfl_getthread_frames(modules.get(), 1, add_frame, &unwinding);
    }
    return unwinding.text.empty() ? "\n    (no stack could be read)" : unwinding.text;
}

}  // namespace verbsim::uapi::bridge
