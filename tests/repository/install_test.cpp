// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The installed tree, moved to a path with a space; builds in other folders; the manual page; completion.
#include <gmock/gmock.h>

#include "sim/module/debug_info.hpp"
#include "sim/support/strings.hpp"
#include "tests/support/exec.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

TEST(Install, AMovedTreeRunsModulesProgramsAndACMakeProject) {
    TemporaryFolder folder;
    const Options here{.folder = folder.path(), .environment = {"VERBSIM_CACHE=" + (folder.path() / "cache").string()}};
    ASSERT_EQ(run_program({"cmake", "--install", build_root(), "--prefix", folder.path() / "first"}).status, 0);
    const std::filesystem::path prefix = folder.path() / "moved here";
    std::filesystem::rename(folder.path() / "first", prefix);
    const std::string program = prefix / "bin/verbsim";
    EXPECT_EQ(run_program({program, "repro", "iwpm-hello"}, here).status, 0);

    // Only the installed headers have this macro.
    folder.write("moved here/share/verbsim/core/include/linux/installed.h", "#define INSTALLED 0\n");
    folder.write("my project/fine.c",
                 "#include <linux/module.h>\n#include <linux/installed.h>\n"
                 "static int start(void) { return INSTALLED; }\nmodule_init(start);\n");
    folder.write("my project/broken.c",
                 "#include <linux/module.h>\nstatic int start(void) { return WARN_ON(1); }\nmodule_init(start);\n");
    folder.write("my project/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
        project(mine NONE)
        find_package(verbsim 0.1 REQUIRED)
        enable_testing()
        verbsim_add_driver(mine fine.c)
        verbsim_add_explore_test(fine TARGETS mine DEVICES roce OPTIONS --schedules 5)
        verbsim_add_explore_test(broken TARGETS broken.c)
        verbsim_add_conform_test(no-device DRIVER mine OPTIONS --case device --schedules 1))");
    const Outcome configured = run_program(
        {"cmake", "-G", "Ninja", "-S", "my project", "-B", "built", "-DCMAKE_PREFIX_PATH=" + prefix.string()}, here);
    ASSERT_EQ(configured.status, 0) << configured;
    const Outcome built = run_program({"cmake", "--build", "built"}, here);
    ASSERT_EQ(built.status, 0) << built;
    EXPECT_THAT(
        run_program({"ctest", "--test-dir", "built", "-E", "no-device"}, here).out,
        testing::AllOf(testing::ContainsRegex("fine [. ]*Passed"), testing::ContainsRegex("broken [.*]*Failed")));
    EXPECT_THAT(run_program({"ctest", "--test-dir", "built", "-N", "-V"}, here).out,
                testing::ContainsRegex("\"conform\" \"[^\"]*/my project/fine.c\" \"--case\""));

    VERBSIM_SKIP_WITHOUT_NAMESPACES();
    const Outcome devices = run_isolated({program, "exec", "--", "ibv_devinfo"});
    EXPECT_THAT(devices.out, testing::HasSubstr("PORT_ACTIVE")) << devices;
}

// Reports show these names, and --patch knows the RDMA core's functions by them.
void expect_files_named_from_the_top(const std::string& compiler) {
    TemporaryFolder folder;
    folder.write("source/core/rdma/tiny.cpp", "int main() { return 0; }\n");
    folder.write("source/CMakeLists.txt",
                 "cmake_minimum_required(VERSION 3.25)\nproject(tiny CXX)\ninclude(${RULES})\n"
                 "add_executable(tiny core/rdma/tiny.cpp)\n");
    for (const std::string built : {"elsewhere", "source/build/nested"}) {
        const Options here{.folder = folder.path()};
        run_program({"cmake", "-G", "Ninja", "-S", "source", "-B", built, "-DCMAKE_CXX_COMPILER=" + compiler,
                     "-DRULES=" + (source_root() / "cmake/Compiler.cmake").string()},
                    here);
        const Outcome outcome = run_program({"cmake", "--build", built}, here);
        ASSERT_EQ(outcome.status, 0) << outcome;
        const auto statements = sim::DebugInfo(sim::ElfFile(folder.path() / built / "tiny")).statements();
        ASSERT_FALSE(statements.empty());
        EXPECT_EQ(statements.front().second.file, "core/rdma/tiny.cpp") << built;
    }
}

TEST(Build, GccNamesFilesFromTheTopOfTheTree) {
    expect_files_named_from_the_top("g++");
}

TEST(Build, ClangNamesFilesFromTheTopOfTheTree) {
    const Outcome found = run_program({"sh", "-c", "command -v clang++ || command -v clang++-14"});
    if (found.status != 0) {
        GTEST_SKIP() << "clang++ is not installed";
    }
    expect_files_named_from_the_top(found.out.substr(0, found.out.find('\n')));
}

TEST(Manual, NamesEveryCommandAndOption) {
    std::string page = contents_of(source_root() / "docs/verbsim.1");
    std::erase(page, '\\');
    const std::string reference = contents_of(source_root() / "docs/commands.md");
    const std::string help = run_verbsim({"--help"}).out;
    int count = 0;
    for (const std::string_view line : sim::split(help, '\n')) {
        if (line.starts_with("  ") && line.size() > 2 && (line.substr(2, 2) == "--" || std::islower(line[2]) != 0)) {
            const std::string name(line.substr(2, line.find(' ', 2) - 2));
            ++count;
            EXPECT_THAT(page, testing::ContainsRegex("\n\\.BI? \"?" + name + "[ \n]"));
            EXPECT_TRUE(name == "--version" || reference.find("`" + name) != std::string::npos) << name;
        }
    }
    EXPECT_GT(count, 30);
}

TEST(Completion, OffersWhatFitsThePlace) {
    const auto offers = [](const std::vector<std::string>& words) {
        std::vector<std::string> command{"bash", "-c", R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _verbsim "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}")",
                                         source_root() / "cmake/completion.sh", build_root() / "bin/verbsim"};
        command.insert(command.end(), words.begin(), words.end());
        return run_program(command).out;
    };
    EXPECT_EQ(offers({"rep"}), "repro replay\n");
    EXPECT_EQ(offers({"repro", "iwpm-he"}), "iwpm-hello\n");
    EXPECT_EQ(offers({"run", "--sch"}), "--schedules\n");
    EXPECT_EQ(offers({"run", "--device", "iw"}), "iwarp\n");
    EXPECT_EQ(offers({"explore", "--strategy", "p"}), "portfolio pct pos\n");
    EXPECT_EQ(offers({"run", "--seed", ""}), "\n");
}

}  // namespace
}  // namespace verbsim::test
