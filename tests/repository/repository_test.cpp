// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The rules of the source tree: layers, the boundary between C and C++, licences and areas.
#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <sstream>

#include "sim/module/elf_file.hpp"
#include "sim/support/strings.hpp"
#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

namespace fs = std::filesystem;

constexpr int no_layer = -1;

/// From the bottom up.
int layer_of(std::string_view path) {
    int layer = 0;
    for (const char* folder :
         {"core/base/", "core/engine/", "core/check/", "core/kernel/", "core/rdma/", "drivers/", "uapi/", "sim/"}) {
        if (path.starts_with(folder)) {
            return layer;
        }
        ++layer;
    }
    return path.starts_with("tests/") || path.starts_with("bench/") ? layer : no_layer;
}

std::vector<std::string> lines_starting(const std::string& file, std::string_view lead) {
    const std::string text = contents_of(source_root() / file);
    std::vector<std::string> rests;
    for (const std::string_view line : sim::split(text, '\n')) {
        if (line.starts_with(lead)) {
            rests.emplace_back(line.substr(lead.size()));
        }
    }
    return rests;
}

bool may_include(std::string_view file, std::string_view header) {
    if (header.starts_with("core/abi/")) {
        return true;
    }
    // Includes start from the root, so one with no layer is a kernel header or takes a way round this rule.
    return layer_of(header) != no_layer && layer_of(header) <= layer_of(file) && header.find("..") == std::string::npos;
}

TEST(Layering, TheRuleRefusesWhatItShould) {
    EXPECT_TRUE(may_include("core/kernel/a.cpp", "core/engine/b.hpp"));
    EXPECT_FALSE(may_include("core/engine/a.cpp", "core/kernel/b.hpp"));
    EXPECT_FALSE(may_include("core/engine/a.cpp", "core/base/../kernel/b.hpp"));
    EXPECT_FALSE(may_include("tests/a.cpp", "core/include/linux/list.h"));
}

TEST(Layering, IncludesPointDownAndNeverAtKernelHeaders) {
    for (const std::string& file : source_files()) {
        const bool is_c = file.ends_with(".c") || file.ends_with(".h");
        if (!file.ends_with("pp") && !(is_c && layer_of(file) != no_layer)) {
            continue;
        }
        for (const std::string& rest : lines_starting(file, "#include ")) {
            std::string header = rest.substr(1, rest.find_first_of("\">", 1) - 1);
            // Modules and hardware models are built outside this tree too, so they name their neighbours.
            if (const fs::path beside = fs::path(file).parent_path() / header;
                rest.starts_with('"') && fs::is_regular_file(source_root() / beside)) {
                header = beside.lexically_normal();
            }
            if ((rest.starts_with('"') && !is_c) || fs::is_regular_file(source_root() / header)) {
                EXPECT_TRUE(may_include(file, header)) << file << " includes " << header;
            }
        }
    }
}

TEST(Layering, LinkSymbolsPointDown) {
    std::map<std::string, std::string> definers;
    std::multimap<std::string, std::string> users;
    const std::string objects = contents_of(build_root() / "objects.txt");
    for (const std::string_view object : sim::split(objects, '\n')) {
        // A unity build's objects are named by target alone: verbsim_kernel.dir/Unity/...
        const std::string target(
            object.substr(object.rfind("CMakeFiles/verbsim_") + std::strlen("CMakeFiles/verbsim_")));
        const std::string rest = target.substr(0, target.find('.')) + "/" + fs::path(object).filename().string();
        const std::string source = layer_of(rest) != no_layer ? rest : "core/" + rest;
        ASSERT_NE(layer_of(source), no_layer) << object;
        const sim::ElfFile elf(object);
        for (const sim::ElfFile::Symbol& symbol : elf.symbols()) {
            if (!symbol.defined) {
                users.emplace(symbol.name, source);
            } else if (!symbol.local) {
                // The list runs from the bottom layer up, so of several weak definitions the lowest counts.
                definers.emplace(symbol.name, source);
            }
        }
    }
    int references = 0;
    for (const auto& [symbol, user] : users) {
        if (const std::string& definer = definers[symbol]; !definer.empty()) {
            ++references;
            EXPECT_LE(layer_of(definer), layer_of(user)) << user << " uses " << symbol << " from " << definer;
        }
    }
    EXPECT_GT(references, 0);
}

std::vector<std::string> abi_headers() {
    std::vector<std::string> headers = source_files("core/abi");
    std::erase_if(headers, [](const std::string& file) { return !file.ends_with(".h"); });
    return headers;
}

// C++ may take a user-space structure from the host's headers. The next test shows that C does not, and that both
// agree.
TEST(Abi, HeadersDefineNoMacrosAndIncludeNothingElseOfOurs) {
    for (const std::string& header : abi_headers()) {
        EXPECT_TRUE(lines_starting(header, "#define").empty()) << header;
        for (const std::string& rest : lines_starting(header, "#include \"")) {
            const fs::path included = fs::path(header).parent_path() / rest.substr(0, rest.find('"'));
            EXPECT_TRUE(included.lexically_normal().string().starts_with("core/abi/"))
                << header << " includes " << rest;
        }
    }
}

/// The structures and unions that a header defines at file scope, as both languages spell them.
std::vector<std::string> types_in(const std::string& header) {
    std::vector<std::string> types;
    for (const std::string keyword : {"struct ", "union "}) {
        for (const std::string& rest : lines_starting(header, keyword)) {
            if (rest.find(" {") != std::string::npos && rest.find('(') == std::string::npos) {
                types.push_back(keyword + rest.substr(0, rest.find(' ')));
            }
        }
    }
    for (const std::string& rest : lines_starting(header, "} ")) {
        if (!rest.starts_with("__attribute__") && rest.ends_with(';')) {
            types.push_back(rest.substr(0, rest.find_first_of(" [;")));
        }
    }
    return types;
}

TEST(Abi, EveryStructureHasOneSizeAndAlignmentInCAndCpp) {
    std::ostringstream includes;
    std::ostringstream prints;
    for (const std::string& header : abi_headers()) {
        includes << "#include \"" << header << "\"\n";
        for (const std::string& type : types_in(header)) {
            prints << "__builtin_printf(\"" << type << " %zu %zu\\n\", sizeof(" << type << "), __alignof__(" << type
                   << "));\n";
        }
    }
    TemporaryFolder folder;
    folder.write("layouts", includes.str() + "int main(void) {\n" + prints.str() + "}\n");
    const auto layouts = [&](const std::string& language, const std::string& standard) {
        std::vector<std::string> command{"gcc", "-x", language, standard, "-I", source_root(), "layouts"};
        if (language == "c") {
            command.emplace_back("-nostdinc");
        }
        const Outcome built = run_program(command, {.folder = folder.path()});
        EXPECT_EQ(built.status, 0) << built;
        return run_program({folder.path() / "a.out"}).out;
    };
    const std::string in_c = layouts("c", "-std=gnu11");
    EXPECT_NE(in_c.find("struct list_head 16 8\n"), std::string::npos);
    EXPECT_NE(in_c.find("atomic_t 4 4\n"), std::string::npos);
    EXPECT_EQ(in_c, layouts("c++", "-std=c++20"));
}

TEST(Repository, EveryFileHasAnArea) {
    const std::vector<std::string> patterns = lines_starting("MAINTAINERS", "F:\t");
    for (const std::string& file : source_files()) {
        const auto covers = [&](const std::string& pattern) {
            return pattern.ends_with('/') ? file.starts_with(pattern)
                                          : fnmatch(pattern.c_str(), file.c_str(), FNM_PATHNAME) == 0;
        };
        EXPECT_TRUE(std::any_of(patterns.begin(), patterns.end(), covers)) << file << " is not in MAINTAINERS";
    }
}

TEST(Repository, EverySourceFileNamesItsLicence) {
    const std::set<fs::path> prose_and_data{".md", ".json", ".gitignore", "COPYING", "MAINTAINERS"};
    for (const std::string& file : source_files()) {
        if (prose_and_data.contains(fs::path(file).extension()) || prose_and_data.contains(file)) {
            continue;
        }
        const std::string text = contents_of(source_root() / file);
        const std::string_view line = sim::split(text, '\n').at(text.starts_with("#!") ? 1 : 0);
        EXPECT_NE(line.find("SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB"), std::string::npos) << file;
    }
}

}  // namespace
}  // namespace verbsim::test
