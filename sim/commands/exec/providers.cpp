// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/exec/providers.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <memory>
#include <set>

#include "core/base/text.hpp"
#include "sim/module/tool.hpp"
#include "sim/support/files.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

/// That of the headers in drivers/provider/include.
constexpr std::string_view private_version = "34";

/// Sorted, and without an editor's lock files.
std::set<fs::path> files_ending_in(const fs::path& folder, std::string_view ending) {
    std::set<fs::path> files;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        if (const std::string name = entry.path().filename(); name.ends_with(ending) && !name.starts_with('.')) {
            files.insert(entry.path());
        }
    }
    return files;
}

/// The one that a program would get, which LD_LIBRARY_PATH may choose.
fs::path find_libibverbs() {
    const std::unique_ptr<void, int (*)(void*)> library(dlopen("libibverbs.so.1", RTLD_LAZY), dlclose);
    link_map* loaded = nullptr;
    if (library == nullptr || dlinfo(library.get(), RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) {
        throw InputError("a driver's provider needs libibverbs, from the package libibverbs-dev: {}", dlerror());
    }
    return fs::absolute(loaded->l_name);
}

void check_private_version(const fs::path& library) {
    constexpr std::size_t most_library_bytes = 64U << 20U;
    constexpr std::string_view prefix = "IBVERBS_PRIVATE_";
    const std::string contents = read_file(library, most_library_bytes);
    const std::size_t start = contents.find(prefix);
    const std::string name = start != std::string::npos ? contents.c_str() + start : "none";
    if (name != std::string(prefix).append(private_version)) {
        throw InputError(
            "verbsim builds a provider for the private interface {}{}, which rdma-core has up to version 56, and {} "
            "has "
            "{}. Put such a libibverbs on LD_LIBRARY_PATH, or move provider/ into rdma-core and build it there",
            prefix, private_version, library.string(), name);
    }
}

}  // namespace

Providers::Providers(const Setup& setup) {
    std::set<fs::path> drivers;
    for (const DeviceChoice& device : choose_devices(setup.devices, !setup.linux_tree.empty())) {
        if (device.kind == DeviceChoice::Kind::driver) {
            drivers.insert(device.source);
        }
    }
    for (const std::string& target : setup.targets) {
        std::error_code error;
        drivers.insert(fs::canonical(target, error));
    }
    for (const fs::path& driver : drivers) {
        if (!driver.empty() && !files_ending_in(driver / "provider", ".c").empty()) {
            build(driver);
        }
    }
}

void Providers::build(const fs::path& driver) {
    const fs::path libibverbs = find_libibverbs();
    check_private_version(libibverbs);
    if (!folder_) {
        folder_.emplace(fs::temp_directory_path());
    }
    const fs::path own = folder_->path() / std::to_string(libraries_.size());
    // rdma-core has a copy of the driver's ABI header in each of these.
    for (const char* name : {"rdma", "kernel-abi"}) {
        fs::create_directories(own / name);
        for (const fs::path& header : files_ending_in(driver, "abi.h")) {
            fs::create_symlink(header, own / name / header.filename());
        }
    }
    libraries_.push_back(own / "libprovider");
    std::vector<std::string> command{"gcc",
                                     "-std=gnu11",
                                     "-fms-extensions",
                                     "-D_GNU_SOURCE",
                                     "-O2",
                                     "-g",
                                     "-Wall",
                                     "-Werror=implicit-function-declaration",
                                     "-fPIC",
                                     "-shared",
                                     "-Wl,-Bsymbolic",
                                     "-I" + (data_root() / "drivers/provider/include").string(),
                                     "-I" + own.string(),
                                     "-iquote",
                                     driver,
                                     "-o",
                                     fmt::format("{}-rdmav{}.so", libraries_.back(), private_version)};
    std::ranges::copy(files_ending_in(driver / "provider", ".c"), std::back_inserter(command));
    command.push_back(libibverbs);
    const std::string warnings =
        Tool(command, driver)
            .output_or_throw(fmt::format("the provider in {} does not compile", (driver / "provider").string()));
    std::fputs(warnings.c_str(), stderr);
}

std::vector<std::string> Providers::added_to(std::vector<std::string> settings) const {
    std::vector<std::string> libraries = libraries_;
    if (const std::string others = environment_variable("RDMAV_DRIVERS"); !others.empty()) {
        libraries.push_back(others);
    }
    if (!libraries_.empty()) {
        settings.push_back("RDMAV_DRIVERS=" + join(libraries, ":"));
    }
    return settings;
}

}  // namespace verbsim::sim
