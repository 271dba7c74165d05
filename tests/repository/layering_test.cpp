// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Dependencies point one way: between the layers, between the stages of sim/, and in the preloaded library.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>

#include "sim/module/elf_file.hpp"
#include "sim/support/strings.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

namespace fs = std::filesystem;

struct Layer {
    std::string_view folder;
    /// It may use itself and those of a lower rank.
    int rank;
};

constexpr auto project_layers = std::to_array<Layer>({
    {"core/base/", 0},   {"core/engine/", 1},    {"core/check/", 2},   {"core/kernel/", 3}, {"core/rdma/", 4},
    {"core/linux/", 4},  {"drivers/", 5},        {"uapi/", 6},         {"sim/support/", 7}, {"sim/module/", 8},
    {"sim/setup/", 9},   {"sim/workloads/", 10}, {"sim/session/", 11}, {"sim/search/", 12}, {"sim/reader/", 12},
    {"sim/output/", 13}, {"sim/commands/", 14},  {"sim/main.cpp", 15}, {"tests/", 16},      {"bench/", 17},
});

/// As CMake names a folder in a unity build.
std::string flattened(std::string_view path) {
    std::string name(path);
    std::replace(name.begin(), name.end(), '/', '_');
    return name;
}

/// Null for the kernel's headers, which only modules see, and for a folder that has not been given its place.
const Layer* layer_of(std::string_view path) {
    const auto* found = std::find_if(project_layers.begin(), project_layers.end(), [&](const Layer& layer) {
        return flattened(path).starts_with(flattened(layer.folder));
    });
    const bool is_kernel_header = path.starts_with("core/") && path.find("/include/") != std::string_view::npos;
    return found == project_layers.end() || is_kernel_header ? nullptr : found;
}

bool may_use(std::string_view file, std::string_view other) {
    if (other.starts_with("core/abi/")) {
        return true;
    }
    // The bridge serves either core, and host code reaches the built-in one only through what runs in the machine.
    const auto is_in = [](std::string_view path, std::string_view folder) {
        return flattened(path).starts_with(flattened(folder));
    };
    const bool is_builtin =
        std::ranges::any_of(std::array{"core/rdma/", "uapi/uverbs/", "uapi/ucma/", "uapi/nldev/", "uapi/sysfs/"},
                            [&](const char* folder) { return is_in(other, folder); });
    if (is_builtin && (is_in(file, "uapi/bridge") || (is_in(file, "sim/") && !is_in(file, "sim/workloads/")))) {
        return false;
    }
    const Layer* user = layer_of(file);
    const Layer* used = layer_of(other);
    // Includes start from the root, so one with dots takes a way round this rule.
    return user != nullptr && used != nullptr && (user == used || used->rank < user->rank) &&
           other.find("..") == std::string::npos;
}

TEST(Layering, TheRuleRefusesWhatItShould) {
    EXPECT_FALSE(may_use("uapi/bridge/a.cpp", "uapi/uverbs/b.hpp"));
    EXPECT_FALSE(may_use("sim/commands/a.cpp", "core/rdma/b.hpp"));
    EXPECT_TRUE(may_use("sim/workloads/init/a.cpp", "core/rdma/b.hpp"));
    EXPECT_TRUE(may_use("core/kernel/a.cpp", "core/engine/b.hpp"));
    EXPECT_TRUE(may_use("sim/search/strategies/a.cpp", "sim/session/b.hpp"));
    EXPECT_FALSE(may_use("core/engine/a.cpp", "core/kernel/b.hpp"));
    EXPECT_FALSE(may_use("core/engine/a.cpp", "core/base/../kernel/b.hpp"));
    EXPECT_FALSE(may_use("tests/a.cpp", "core/include/linux/list.h"));
    EXPECT_FALSE(may_use("tests/a.cpp", "core/rdma/include/rdma/ib_verbs.h"));
    EXPECT_FALSE(may_use("core/linux/a.cpp", "core/rdma/b.hpp"));
    EXPECT_FALSE(may_use("core/rdma/a.cpp", "core/linux/b.hpp"));
    EXPECT_FALSE(may_use("sim/session/a.cpp", "sim/search/b.hpp"));
    EXPECT_FALSE(may_use("sim/commands/a.cpp", "sim/elsewhere/b.hpp"));
}

TEST(Layering, IncludesPointDownAndNeverAtKernelHeaders) {
    for (const std::string& file : source_files()) {
        const bool is_c = file.ends_with(".c") || file.ends_with(".h");
        if (!file.ends_with("pp") && !(is_c && layer_of(file) != nullptr)) {
            continue;
        }
        EXPECT_NE(layer_of(file), nullptr) << file << " is in no layer";
        for (const std::string& rest : lines_starting(file, "#include ")) {
            std::string header = rest.substr(1, rest.find_first_of("\">", 1) - 1);
            // Modules and hardware models are built outside this tree too, so they name their neighbours.
            if (const fs::path beside = fs::path(file).parent_path() / header;
                rest.starts_with('"') && fs::is_regular_file(source_root() / beside)) {
                header = beside.lexically_normal();
            }
            if ((rest.starts_with('"') && !is_c) || fs::is_regular_file(source_root() / header)) {
                EXPECT_TRUE(may_use(file, header)) << file << " includes " << header;
            }
        }
    }
}

/// For each source, the others whose symbols it uses, with one such symbol.
using Uses = std::map<std::string, std::map<std::string, std::string>>;

/// Among the objects of the targets whose names begin so. A unity build has one source for each folder.
Uses uses_within(const std::string& target) {
    std::map<std::string, std::string> definers;
    std::multimap<std::string, std::string> users;
    const std::string objects = contents_of(build_root() / "objects.txt");
    for (const std::string_view object : sim::split(objects, '\n')) {
        const std::size_t start = object.rfind("CMakeFiles/" + target);
        if (start == std::string_view::npos) {
            continue;
        }
        std::string source = fs::path(object.substr(object.find(".dir/", start) + 5)).lexically_normal();
        source.erase(0, source.starts_with("Unity/unity_") ? source.find('_') + 1 : 0);
        const sim::ElfFile elf(object);
        for (const sim::ElfFile::Symbol& symbol : elf.symbols()) {
            if (!symbol.defined) {
                users.emplace(symbol.name, source);
            } else if (!symbol.local) {
                // Of several weak definitions, the lowest counts.
                std::string& definer = definers[std::string(symbol.name)];
                definer = definer.empty() || may_use(definer, source) ? source : definer;
            }
        }
    }
    Uses uses;
    for (const auto& [symbol, user] : users) {
        if (const auto definer = definers.find(symbol); definer != definers.end()) {
            uses[user].emplace(definer->second, symbol);
        }
    }
    return uses;
}

TEST(Layering, LinkSymbolsPointDown) {
    const Uses uses = uses_within("verbsim_");
    EXPECT_FALSE(uses.empty());
    for (const auto& [user, definers] : uses) {
        for (const auto& [definer, symbol] : definers) {
            EXPECT_TRUE(may_use(user, definer)) << user << " uses " << symbol << " from " << definer;
        }
    }
}

TEST(Layering, TheEngineAndTheCheckersKeepTheirChoicesToThemselves) {
    const std::map<std::string, std::vector<std::string>> askers{
        {"threads_are_real", {"core/base/", "core/engine/"}},
        {"checks_are_on", {"core/base/", "core/engine/", "core/check/"}}};
    for (const std::string& file : source_files()) {
        if (layer_of(file) == nullptr || file.starts_with("tests/")) {
            continue;
        }
        const std::string text = contents_of(source_root() / file);
        for (const auto& [flag, places] : askers) {
            const auto holds_file = [&](const std::string& place) { return file.starts_with(place); };
            EXPECT_TRUE(text.find(flag) == std::string::npos || std::any_of(places.begin(), places.end(), holds_file))
                << file << " asks " << flag;
        }
    }
}

TEST(Layering, ThePreloadedLibraryHasNoCircle) {
    Uses uses = uses_within("verbsim-preload");
    EXPECT_FALSE(uses.empty());
    // Each round takes away the files that use none of those that are left.
    const auto is_lowest = [&](const Uses::value_type& file) {
        return std::ranges::none_of(file.second, [&](const auto& used) { return uses.contains(used.first); });
    };
    for (auto file = uses.begin(); (file = std::ranges::find_if(uses, is_lowest)) != uses.end();) {
        uses.erase(file);
    }
    for (const auto& [user, definers] : uses) {
        ADD_FAILURE() << user << " is in a circle, or uses one";
    }
}

}  // namespace
}  // namespace verbsim::test
