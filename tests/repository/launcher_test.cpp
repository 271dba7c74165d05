// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The real launcher, around a project of one small C file, with stand-ins for the package tools.
#include <gmock/gmock.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Launcher : public testing::Test {
protected:
    Launcher() {
        for (const std::string file : {"verbsim", "CMakePresets.json", "cmake/packages.sh"}) {
            write_script("a checkout/" + file, contents_of(source_root() / file));
        }
        folder_.write("a checkout/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
            project(small C)
            add_executable(verbsim main.c)
            set_target_properties(verbsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin))");
        set_status("3");
        fs::create_symlink("a checkout/verbsim", folder_.path() / "link");
        stand_in("dpkg-query", R"(shift 3; printf 'installed %s\n' "$@")");
        stand_in("apt-get", "echo apt-get \"$@\"");
        stand_in("sudo", "echo through sudo; \"$@\"");
    }

    void write_script(const std::string& name, const std::string& text) {
        fs::permissions(folder_.write(name, text), fs::perms::owner_all);
    }

    void stand_in(const std::string& tool, const std::string& body) {
        write_script("tools/" + tool, "#!/bin/bash\n" + body);
    }

    void set_status(const std::string& status) {
        folder_.write("a checkout/main.c",
                      "int main(int count, char **words) { __builtin_puts(words[1]); return " + status + "; }");
    }

    Outcome run(const std::vector<std::string>& command) {
        const std::string path = (folder_.path() / "tools").string() + ":" + std::getenv("PATH");
        return run_program(command, {.folder = folder_.path(), .environment = {"PATH=" + path}});
    }

private:
    TemporaryFolder folder_;
};

TEST_F(Launcher, BuildsWhenStaleAndLeavesStdoutToTheProgram) {
    const Outcome two_at_once = run({"bash", "-c", "./link 'a b' & ./link 'a b'; wait"});
    EXPECT_EQ(two_at_once.out, "a b\na b\n") << two_at_once;

    const Outcome again = run({"./link", "x"});
    EXPECT_EQ(again.status, 3);
    EXPECT_EQ(again.err, "");

    set_status("4");
    EXPECT_EQ(run({"./link", "x"}).status, 4);

    set_status("no_such_name");
    const Outcome broken = run({"./link", "x"});
    EXPECT_EQ(broken.status, 2);
    EXPECT_EQ(broken.out, "");
    EXPECT_THAT(broken.err, HasSubstr("no_such_name"));
}

TEST_F(Launcher, InstallsOnlyMissingPackagesThroughSudo) {
    stand_in("dpkg-query", R"(shift 3; printf 'installed %s\n' "$@" | grep -v libfmt-dev)");
    stand_in("id", "echo 1000");
    const Outcome installed = run({"./link", "build"});
    EXPECT_EQ(installed.status, 0) << installed;
    EXPECT_EQ(installed.out, "");
    EXPECT_THAT(installed.err, HasSubstr("through sudo"));
    EXPECT_THAT(installed.err, HasSubstr("--no-install-recommends libfmt-dev\n"));

    stand_in("sudo", "exit 1");
    const Outcome refused = run({"./link", "build"});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("apt-get install libfmt-dev\n"));
}

}  // namespace
}  // namespace verbsim::test
