// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/headers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/module/flags.hpp"
#include "sim/module/recipe.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {

std::string_view Headers::variable(std::string_view wanted) const {
    const auto found = variables.find(wanted);
    return found != variables.end() ? std::string_view(found->second) : "";
}

bool Headers::holds(std::string_view file) const {
    return std::any_of(folders.begin(), folders.end(), [&](const auto& folder) { return is_within(file, folder); });
}

Headers own_headers(bool rdma) {
    const std::string core = std::string(Roots::verbsim_name) + "/core";
    const std::string kconfig = core + "/include/linux/kconfig.h";
    Headers headers{.name = rdma ? "the built-in core" : "the kernel alone", .folders = {core + "/include"}};
    if (rdma) {
        headers.folders.push_back(core + "/rdma/include");
    }
    headers.variables = {
        {"KERNELRELEASE", "6.12.0"},
        {"VERSION", "6"},
        {"PATCHLEVEL", "12"},
        {"SUBLEVEL", "0"},
        {"NOSTDINC_FLAGS", "-nostdinc"},
        {"LINUXINCLUDE", fmt::format("-I{} -include {}", join(headers.folders, " -I"), kconfig)},
        {"KBUILD_CPPFLAGS", "-D__KERNEL__"},
        {"KBUILD_CFLAGS", std::string(kernel_flags())},
        {"KBUILD_CFLAGS_MODULE", "-DMODULE"},
    };
    headers.folders.push_back(core + "/abi");
    const std::string text = read_source(headers.roots.path_of(kconfig));
    for (const std::string_view line : split(text, '\n')) {
        if (line.starts_with("#define CONFIG_")) {
            const std::vector<std::string_view> words = split(line, ' ');
            headers.options.emplace(words[1], words.back() == "1" ? "y" : words.back());
        }
    }
    return headers;
}

}  // namespace verbsim::sim
