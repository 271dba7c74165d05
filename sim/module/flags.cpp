// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/flags.hpp"

#include <fmt/core.h>

#include "core/check/memory.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

/// The language and the diagnostics of a kernel build. A Kbuild file may override these.
constexpr std::string_view language_flags =
    "-std=gnu11 -funsigned-char -fshort-wchar -fno-common -fno-strict-aliasing "
    "-fno-strict-overflow -fno-delete-null-pointer-checks -ftrivial-auto-var-init=zero "
    "-Wall -Wundef -Wvla -Wno-pointer-sign -Wno-trigraphs -Wno-frame-address -Wno-address-of-packed-member "
    "-Wno-format-security -Wno-format-overflow -Wno-format-truncation -Wno-stringop-truncation -Wno-stringop-overflow "
    "-Wno-array-bounds -Wno-dangling-pointer -Wno-maybe-uninitialized -Wno-unused-but-set-variable "
    "-Wno-unused-const-variable -Wno-packed-not-aligned -Wno-main "
    "-Werror=implicit-function-declaration -Werror=implicit-int -Werror=return-type -Werror=strict-prototypes "
    "-Werror=incompatible-pointer-types -Werror=designated-init -Werror=date-time -fmax-errors=20";

/// What the simulator relies on, whatever a Kbuild file says.
constexpr std::string_view simulator_flags =
    // Stacks that can be walked and named, and that cannot step over their guard page.
    "-g -fPIC -fno-plt -fno-semantic-interposition -fno-stack-protector -fno-omit-frame-pointer "
    "-fno-optimize-sibling-calls -fstack-clash-protection";
constexpr std::string_view checked_flags =
    // A hook at every access: higher levels hoist loads out of loops, and built-in memcpy has none.
    "-Og -fno-builtin -fsanitize=thread,bounds -Wno-tsan --param=tsan-instrument-func-entry-exit=0 "
    "--param=tsan-distinguish-volatile=1";
/// With no callee-saved register, the live locals of the user's code are all in its frames, which livelock detection
/// hashes.
constexpr std::string_view hashable_frame_flags = "-ffixed-rbx -ffixed-r12 -ffixed-r13 -ffixed-r14 -ffixed-r15";
constexpr std::string_view unchecked_flags = "-O2 -Wno-builtin-declaration-mismatch -DVERBSIM_NO_CHECKS";

constexpr std::string_view model_language_flags =
    "-std=c++20 -fno-exceptions -Wall -Wextra -Wno-missing-field-initializers -Wno-unused-parameter";
constexpr std::string_view model_flags =
    "-fmax-errors=20 "
    // A wrong index is a finding, with a stack that can be walked and named.
    "-O1 -g1 -D_GLIBCXX_ASSERTIONS -fPIC -fno-plt -fno-semantic-interposition -fno-stack-protector "
    "-fno-omit-frame-pointer -fno-optimize-sibling-calls -fstack-clash-protection -U_FORTIFY_SOURCE "
    // Nothing that needs state outside the machine.
    "-fno-threadsafe-statics -fno-use-cxa-atexit -fno-gnu-unique";

template <class Words>
void append(std::vector<std::string>& command, const Words& words) {
    command.insert(command.end(), words.begin(), words.end());
}

void append_for_kernel_code(std::vector<std::string>& command, const Recipe& recipe, const Recipe::Unit& unit,
                            const Headers& headers, bool checked) {
    // __FILE__ is in some lock classes' names. Of two maps that fit, gcc takes the later.
    for (const std::string_view folder : {Roots::verbsim_name, Roots::tree_name, std::string_view(recipe.home)}) {
        command.push_back(fmt::format("-fmacro-prefix-map={}/=", folder));
    }
    for (const char* folder : {"core/include", "core/rdma/include"}) {
        command.push_back(fmt::format("-fmacro-prefix-map={}/{}=include", Roots::verbsim_name, folder));
    }
    append(command, split(simulator_flags, ' '));
    const bool is_glue = unit.role == Recipe::Unit::Role::glue;
    if (!checked) {
        append(command, split(unchecked_flags, ' '));
    } else if (!is_glue) {
        append(command, split(checked_flags, ' '));
        if (!recipe.is_core) {
            append(command, split(hashable_frame_flags, ' '));
        }
        static const std::string plugin = compiler_plugin();
        command.push_back("-fplugin=" + plugin);
        if (recipe.is_core && !recipe.is_vmlinux()) {
            command.push_back("-fplugin=" +
                              std::filesystem::path(plugin).replace_filename("verbsim_errors.so").string());
        }
    }
    if (recipe.options.coverage && !is_glue) {
        // gcc gives an empty first block no counter, so the entries of functions are counted apart.
        command.insert(command.end(), {"-fsanitize-coverage=trace-pc", "--param=tsan-instrument-func-entry-exit=1"});
    }
    append(command, shell_words(headers.variable("VERBSIM_CFLAGS")));
    append(command, unit.last_flags);
}

std::vector<std::string> whole_command(const Recipe& recipe, const Recipe::Unit& unit, const Headers& headers,
                                       bool checked) {
    std::vector<std::string> command = language_command(recipe, unit);
    if (recipe.options.hardware_model) {
        append(command, split(model_flags, ' '));
    } else {
        append_for_kernel_code(command, recipe, unit, headers, checked);
    }
    // Recorded options would name the scratch folder, and make equal objects differ.
    command.insert(command.end(),
                   {"-gno-record-gcc-switches", "-fno-canonical-system-headers", "-pipe", "-c", unit.source});
    return command;
}

}  // namespace

std::string_view kernel_flags() {
    return language_flags;
}

std::vector<std::string> language_command(const Recipe& recipe, const Recipe::Unit& unit) {
    std::vector<std::string> command{recipe.options.hardware_model ? "g++" : "gcc"};
    append(command, unit.flags);
    if (recipe.options.hardware_model) {
        append(command, split(model_language_flags, ' '));
        return command;
    }
    std::filesystem::path file = unit.source;
    const std::string base = module_name_from(file.stem().string());
    const bool is_built_in = recipe.is_vmlinux();
    const std::string& module = is_built_in ? base : recipe.name;
    command.insert(command.end(), {fmt::format("-DKBUILD_MODNAME=\"{}\"", module), "-D__KBUILD_MODNAME=kmod_" + module,
                                   fmt::format("-DKBUILD_BASENAME=\"{}\"", base)});
    if (is_built_in) {
        command.push_back(fmt::format("-DKBUILD_MODFILE=\"{}\"",
                                      file.replace_extension().lexically_relative(recipe.folder).string()));
    }
    return command;
}

std::vector<std::string> compile_command(const Recipe& recipe, const Recipe::Unit& unit, const Headers& headers) {
    return whole_command(recipe, unit, headers, check::needs_hooks());
}

std::vector<std::string> optimizing_command(const Recipe& recipe, const Recipe::Unit& unit, const Headers& headers) {
    return whole_command(recipe, unit, headers, false);
}

}  // namespace verbsim::sim
