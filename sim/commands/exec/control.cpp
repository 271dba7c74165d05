// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/exec/control.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "core/abi/fabric.h"
#include "core/base/text.hpp"
#include "core/kernel/core.hpp"
#include "sim/setup/fabric_option.hpp"
#include "sim/support/suggest.hpp"
#include "uapi/bridge/server.hpp"

namespace verbsim::sim {
namespace {

constexpr const char* ctl_usage = "ctl takes `link INTERFACE up|down`, `unplug DEVICE` or `fabric FAULT,...|reset`";

std::string set_link(const std::string& name, bool up) {
    const int error = kernel::core().set_link(name.c_str(), up ? 1 : 0);
    if (error == -ENODEV) {
        return fmt::format("there is no simulated interface '{}'; device N is on ethN", name);
    }
    return error != 0 ? fmt::format("cannot bring {} up: {}", name, std::strerror(-error)) : "";
}

std::string unplug_named(const std::string& name) {
    std::vector<std::string> names;
    for (const verbsim_device& device : kernel::list_devices()) {
        if (name == device.name) {
            const int error = kernel::core().remove_device(device.name);
            return error != 0 ? fmt::format("cannot unplug {}: {}", name, std::strerror(-error)) : "";
        }
        names.emplace_back(device.name);
    }
    return fmt::format("there is no device '{}'{}", name, did_you_mean(name, names));
}

}  // namespace

void ctl_command(const std::vector<std::string>& words) {
    const char* folder = std::getenv(BRIDGE_FOLDER_VARIABLE);
    if (folder == nullptr) {
        throw InputError("ctl changes the machine of a `verbsim exec`, so only a program under one can use it");
    }
    if (words.size() == 2 && words[0] == "fabric" && words[1] != "reset") {
        read_fabric_option(words[1]);
    }
    if (const std::string error = uapi::bridge::ask_server(folder, words); !error.empty()) {
        throw InputError("{}", error);
    }
}

std::string control_machine(const std::vector<std::string>& words) {
    if (words.size() == 3 && words[0] == "link" && (words[2] == "up" || words[2] == "down")) {
        return set_link(words[1], words[2] == "up");
    }
    if (words.size() == 2 && words[0] == "unplug") {
        return unplug_named(words[1]);
    }
    if (words.size() == 2 && words[0] == "fabric") {
        return verbsim_fabric_set(words[1] == "reset" ? nullptr : words[1].c_str()) == 0 ? "" : ctl_usage;
    }
    return ctl_usage;
}

}  // namespace verbsim::sim
