// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/loaded_objects.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "sim/module/symbols.hpp"
#include "sim/support/installation.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

std::vector<std::weak_ptr<const LoadedObject>> loaded_objects;

/// The executable is one object with two owners. These parts stand where a tree's core would; the rest is ours.
constexpr std::array<std::string_view, 5> built_in_core{"core/rdma", "core/kernel/net", "drivers", "uapi",
                                                        "sim/workloads/scenarios"};
/// What verbsim installs, as against its tests and whatever else a user keeps in the checkout.
constexpr std::array<std::string_view, 4> product{"core", "drivers", "uapi", "sim"};

bool is_in_one_of(std::string_view file, std::span<const std::string_view> folders) {
    return std::any_of(folders.begin(), folders.end(), [&](std::string_view each) { return is_within(file, each); });
}

bool covers(std::span<const std::byte> range, std::uintptr_t address) {
    return address - reinterpret_cast<std::uintptr_t>(range.data()) < range.size();
}

}  // namespace

void list_loaded_object(const std::shared_ptr<const LoadedObject>& object) {
    std::erase_if(loaded_objects, [](const auto& each) { return each.expired(); });
    loaded_objects.push_back(object);
}

std::shared_ptr<const LoadedObject> loaded_object_at(std::uintptr_t address) {
    for (const auto& each : loaded_objects) {
        if (auto object = each.lock(); object != nullptr && covers(object->image.mapping, address)) {
            return object;
        }
    }
    return nullptr;
}

void attribute(Frame& frame, const LoadedObject* object, std::uintptr_t address) {
    if (object == nullptr) {
        frame.file = fs::path(frame.file).lexically_normal();
        frame.in_header = frame.file == "drivers/hardware/pci.hpp";
        frame.owner = is_in_one_of(frame.file, built_in_core) ? Owner::core : Owner::verbsim;
        return;
    }
    const Roots& roots = object->headers->roots;
    const fs::path path = fs::path(roots.shown(frame.file)).lexically_normal();
    const std::string name = roots.name_of(path);
    const std::string_view below_root =
        std::string_view(name).substr(std::min(Roots::tree_name.size() + 1, name.size()));
    const bool is_short = is_within(name, Roots::tree_name) ||
                          (is_within(name, Roots::verbsim_name) && is_in_one_of(below_root, product));
    frame.in_header = object->headers->holds(name) || is_within(frame.file, Roots::generated_name);
    frame.owner = covers(object->image.glue, address) ? Owner::verbsim : object->image.owner;
    frame.file = is_short ? below_root : path.native();
}

fs::path source_path(const std::string& file) {
    std::error_code error;
    for (const auto& each : loaded_objects) {
        const auto object = each.lock();
        if (object != nullptr && object->headers->are_of_a_tree() &&
            fs::exists(object->headers->roots.view / file, error)) {
            return fs::canonical(object->headers->roots.view / file, error);
        }
    }
    return fs::exists(file, error) ? fs::absolute(file) : data_root() / file;
}

}  // namespace verbsim::sim
