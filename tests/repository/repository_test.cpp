// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The rules of the source tree: the boundary between C and C++, licences and areas.
#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "sim/support/strings.hpp"
#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

namespace fs = std::filesystem;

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
    const std::set<fs::path> prose_and_data{".md", ".json", ".tsv", ".gitignore", "COPYING", "MAINTAINERS"};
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
