// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/support/installation.hpp"

namespace verbsim::sim {

std::string_view version() {
    return VERBSIM_VERSION;
}

const std::filesystem::path& data_root() {
    static const std::filesystem::path root = [] {
        std::error_code error;
        const auto installed = std::filesystem::canonical("/proc/self/exe", error).parent_path() / VERBSIM_DATA_DIR;
        const bool is_installed = std::filesystem::exists(installed / "core/include", error);
        return is_installed ? installed.lexically_normal() : VERBSIM_SOURCE_DIR;
    }();
    return root;
}

std::filesystem::path compiler_plugin() {
    return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "lib/verbsim/verbsim_gcc.so";
}

bool is_built_in(const std::filesystem::path& module_source) {
    return module_source.native().starts_with((data_root() / "sim/").native());
}

}  // namespace verbsim::sim
