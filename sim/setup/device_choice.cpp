// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/setup/device_choice.hpp"

#include <algorithm>
#include <regex>

#include "core/base/text.hpp"
#include "core/kernel/net/netdev.hpp"
#include "sim/module/digest.hpp"
#include "sim/module/model.hpp"
#include "sim/setup/profile_file.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_name = 63;

bool is_valid_name(const std::string& name) {
    return !name.empty() && name.size() <= longest_name &&
           std::all_of(name.begin(), name.end(), [](unsigned char letter) {
               return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
           });
}

DeviceChoice choose(const std::string& word, bool for_linux_tree) {
    DeviceChoice choice;
    choice.source = word;
    std::error_code error;
    if (const std::size_t colon = word.rfind(':'); colon != std::string::npos && !fs::exists(word, error)) {
        choice.source = word.substr(0, colon);
        choice.name = word.substr(colon + 1);
        if (!is_valid_name(choice.name)) {
            throw InputError(
                "in --device {}, the name after the colon must be 1 to {} letters, digits, '_', '-' or '.'", word,
                longest_name);
        }
    }
    if (choice.source.empty()) {
        throw InputError("--device takes a profile's name or file, or a driver (`verbsim list` shows the profiles)");
    }
    const fs::path path = choice.source;
    // The tree refuses the types that it lacks, mock devices among them.
    const bool is_path = (choice.source.find('/') != std::string::npos || fs::exists(path, error)) &&
                         choice.source != "rxe" && choice.source != "siw";
    if (for_linux_tree && (!is_path || path.extension() == ".toml")) {
        choice.kind = DeviceChoice::Kind::link;
        return choice;
    }
    const std::vector<std::string> builtin = builtin_profile_names();
    if (std::find(builtin.begin(), builtin.end(), choice.source) != builtin.end()) {
        choice.profile = load_profile(choice.source);
        return choice;
    }
    if (!model_sources(path).empty() && !fs::exists(path / "Kbuild", error) && !fs::exists(path / "Makefile", error)) {
        choice.kind = DeviceChoice::Kind::card;
    } else if (fs::is_directory(path, error) || path.extension() == ".c" || path.extension() == ".so" ||
               path.extension() == ".ko") {
        choice.kind = DeviceChoice::Kind::driver;
    } else if (choice.source == "rxe" || choice.source == "siw") {
        throw InputError("{0} is Linux's own driver: add --linux TREE, or use the mock device {0}-like", choice.source);
    } else {
        choice.kind = DeviceChoice::Kind::profile_file;
        choice.profile = load_profile(choice.source);
    }
    choice.source = fs::weakly_canonical(fs::absolute(path, error), error).string();
    choice.model_folder =
        choice.kind == DeviceChoice::Kind::card ? fs::path(choice.source) : model_folder_of(choice.source);
    if (choice.kind == DeviceChoice::Kind::card && !choice.name.empty()) {
        throw InputError("in --device {}, a model with no driver gives no RDMA device to name", word);
    }
    return choice;
}

}  // namespace

fs::path model_folder_of(const fs::path& driver) {
    std::error_code error;
    return model_sources(driver / "model").empty() ? fs::path() : fs::canonical(driver / "model", error);
}

std::string DeviceChoice::profile_digest() const {
    // That key changes no schedule, and schedule files of version 1 have a digest without it.
    static const std::regex later_key("virtual_dma = .*\n");
    return digest_of(std::regex_replace(profile_text(profile), later_key, ""));
}

std::vector<DeviceChoice> choose_devices(const std::vector<std::string>& words, bool for_linux_tree) {
    if (words.size() > kernel::most_interfaces) {
        throw InputError("a machine takes at most {} devices", kernel::most_interfaces);
    }
    std::vector<DeviceChoice> choices;
    for (const std::string& word : words) {
        DeviceChoice choice = choose(word, for_linux_tree);
        if (!choice.name.empty() && std::any_of(choices.begin(), choices.end(),
                                                [&](const DeviceChoice& other) { return other.name == choice.name; })) {
            throw InputError("two devices are to be named {}", choice.name);
        }
        choices.push_back(std::move(choice));
    }
    return choices;
}

}  // namespace verbsim::sim
