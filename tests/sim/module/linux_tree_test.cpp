// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The host's side of --linux. A real tree takes minutes to compile, so these tests make a tree of four files, and an
// installation of verbsim whose core/linux suits it.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view tiny_plan = R"(
oldest := 6.1
newest := 6.12
required-y := core/Makefile
NOSTDINC_FLAGS := -nostdinc
LINUXINCLUDE := -I$(srctree)/include -I$(objtree)/include -include generated/autoconf.h -include tiny.h
vmlinux-y := lib/base.o $(verbsim)/glue.o
modules-y := core/
modules-rxe := core/
)";

constexpr std::string_view tiny_kbuild = R"(
allnoconfig:
	test ! -e .config -a ! -e include/generated
	mkdir -p $(O)/include/config $(O)/include/generated $(O)/arch/x86/include/generated
	cat $(KCONFIG_ALLCONFIG) Kconfig >$(O)/include/config/auto.conf
	printf '\tKconfig \\\n' >$(O)/include/config/auto.conf.cmd
prepare0:
	echo $(CURDIR)/include/tiny.h >$(O)/.bounds.cmd
	sed 's/^/#define /; s/=/ /' $(O)/include/config/auto.conf >$(O)/include/generated/autoconf.h
)";

constexpr std::string_view tiny_header = R"(
#define EXPORT_SYMBOL(name) static const void *const __verbsim_export_##name __attribute__((used)) = &name
void say(int value);
int base(void), answer(void), hidden(void), uncompiled(void), unknown(void);
)";

constexpr std::string_view raise_answer =
    "--- a/core/answer.c\n+++ b/core/answer.c\n@@ -1,3 +1,3 @@\n int answer(void) {\n"
    "-\treturn base() + CONFIG_TENS;\n+\treturn base() + CONFIG_TENS + 100;\n }\n";

class TinyTree : public testing::Test {
protected:
    TinyTree() {
        install("one");
        plant("the tree");
        write_user("answer()");
    }

    void install(const std::string& name) {
        const fs::path top = folder.path() / name;
        folder.write(name + "/share/verbsim/core/linux/Kbuild.mk", tiny_plan);
        folder.write(name + "/share/verbsim/core/linux/config", "CONFIG_CORE=m\n");
        folder.write(name + "/share/verbsim/core/linux/glue.c",
                     "int __verbsim_kernel_printk(const char *, ...);\n"
                     "void say(int value) { __verbsim_kernel_printk(\"value=%d;\\n\", value); }\n");
        for (const char* part : {"core/include", "core/linux/configure", "core/linux/known-bugs"}) {
            fs::create_symlink(source_root() / part, top / "share/verbsim" / part);
        }
        fs::create_symlink(program_folder().parent_path() / "lib", top / "lib");
        fs::create_directory(top / "bin");
        fs::copy_file(program_folder() / "verbsim", top / "bin/verbsim");
    }

    void plant(const std::string& name, int patchlevel = 12) {
        folder.write(name + "/Makefile", fmt::format("VERSION = 6\nPATCHLEVEL = {}\nSUBLEVEL = 3\nEXTRAVERSION =\n{}",
                                                     patchlevel, tiny_kbuild));
        folder.write(name + "/Kconfig", "CONFIG_TENS=20\n");
        folder.write(name + "/include/tiny.h", tiny_header);
        folder.write(name + "/lib/ones.h", "#define ONES 1\n");
        folder.write(name + "/lib/base.c",
                     "#include \"../core/zero.h\"\n#include \"ones.h\"\n"
                     "int base(void) { return ONES + ZERO; }\nint hidden(void) { return 0; }\n");
        folder.write(name + "/lib/other.c", "EXPORT_SYMBOL(uncompiled);\n");
        folder.write(name + "/core/zero.h", "#define ZERO 0\n");
        folder.write(name + "/core/Makefile", "obj-$(CONFIG_CORE) += answer.o\nobj-$(CONFIG_OFF) += absent.o\n");
        folder.write(name + "/core/answer.c",
                     "int answer(void) {\n\treturn base() + CONFIG_TENS;\n}\nEXPORT_SYMBOL(answer);\n");
    }

    void write_user(const std::string& value) {
        folder.write("user.c",
                     "int init_module(void) { say(" + value + "); return 0; }\nvoid cleanup_module(void) {}\n");
    }

    Outcome verbsim(std::vector<std::string> words, const std::string& installation = "one") {
        words.insert(words.begin(), folder.path() / installation / "bin/verbsim");
        return run_program(words, {.folder = folder.path(), .environment = {"VERBSIM_CACHE=the cache"}});
    }

    /// Both outputs.
    std::string run(std::vector<std::string> options = {}) {
        options.insert(options.begin(), {"run", "user.c", "--linux", "the tree"});
        const Outcome outcome = verbsim(options);
        return outcome.out + outcome.err;
    }

    [[nodiscard]] std::set<std::string> listing(const std::string& name) const {
        std::set<std::string> files;
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.path() / name)) {
            files.insert(
                fmt::format("{} {}", entry.path().string(), entry.last_write_time().time_since_epoch().count()));
        }
        return files;
    }

    /// One for each compilation, whatever object it gave.
    [[nodiscard]] long compilations() const {
        const fs::recursive_directory_iterator records(folder.path() / "the cache/records");
        return std::count_if(begin(records), end(records), [](const fs::directory_entry& entry) {
            return entry.is_regular_file() && entry.path().filename() != "used";
        });
    }

    TemporaryFolder folder;
};

TEST_F(TinyTree, RunsAndIsOnlyReadThoughItWasBuiltInPlace) {
    folder.write("the tree/.config", "");
    folder.write("the tree/include/generated/autoconf.h", "#define CONFIG_TENS 90\n");
    const std::set<std::string> before = listing("the tree");
    EXPECT_THAT(run(), AllOf(HasSubstr("value=21;"), HasSubstr("Linux 6.12.3")));
    EXPECT_EQ(listing("the tree"), before);
}

TEST_F(TinyTree, CompilesOnlyWhatReadSomethingThatChanged) {
    EXPECT_THAT(run(), HasSubstr("value=21;"));
    const long first = compilations();
    install("two");
    plant("elsewhere");
    EXPECT_THAT(verbsim({"run", "user.c", "--linux", "elsewhere"}, "two").out, HasSubstr("value=21;"));
    EXPECT_EQ(compilations(), first);
    folder.write("the tree/lib/ones.h", "#define ONES 2\n");
    EXPECT_THAT(run(), HasSubstr("value=22;"));
    EXPECT_EQ(compilations(), first + 1);
    // The tree is configured again, and one file names the option.
    folder.write("the tree/Kconfig", "CONFIG_TENS=30\n");
    EXPECT_THAT(run(), HasSubstr("value=32;"));
    EXPECT_EQ(compilations(), first + 3);
}

TEST_F(TinyTree, TakesDiffsAndMailedSeries) {
    folder.write("plain.diff", raise_answer);
    EXPECT_THAT(run({"--patch", "plain.diff"}), HasSubstr("value=121;"));
    const std::string from = "From 0 Mon Sep 17 00:00:00 2001\r\nFrom: A <a@example.org>\r\nSubject: ";
    folder.write(
        "series.mbx",
        from + "[PATCH 0/2] Cover\r\n\r\nInterdiff:\r\n" + std::string(raise_answer) + "\r\n" + from +
            "[PATCH 1/2] Raise\r\n\r\nWhy.\r\n---\r\n" + std::string(raise_answer) + "-- \r\n2.39\r\n\r\n" + from +
            "[PATCH 2/2] Reach a header by way of ..\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n---\r\n"
            "--- a/core/zero.h\r\n+++ b/core/zero.h\r\n@@ -1 +1 @@\r\n-#define ZERO 0\r\n+#define ZE=\r\nRO 3000\r\n");
    EXPECT_THAT(run({"--patch", "series.mbx"}), HasSubstr("value=3121;"));
    EXPECT_THAT(run(), HasSubstr("value=21;"));
    folder.write("stale.diff", "--- a/lib/ones.h\n+++ b/lib/ones.h\n@@ -1 +1 @@\n-#define ONES 5\n+#define ONES 6\n");
    EXPECT_THAT(run({"--patch", "stale.diff"}), AllOf(HasSubstr("stale.diff does not apply"), HasSubstr("lib/ones.h"),
                                                      HasSubstr("Hunk #1 FAILED"), HasSubstr("-#define ONES 5")));
}

TEST_F(TinyTree, APatchCanAddATarget) {
    folder.write("new.diff",
                 "--- /dev/null\n+++ b/ulp/Makefile\n@@ -0,0 +1 @@\n+obj-$(CONFIG_ULP) += ulp.o\n"
                 "--- /dev/null\n+++ b/ulp/ulp.c\n@@ -0,0 +1 @@\n+int init_module(void) { say(CONFIG_ULP_MODULE); "
                 "return 0; }\n");
    EXPECT_THAT(run({"--patch", "new.diff", "the tree/ulp"}), HasSubstr("value=1;"));
}

TEST_F(TinyTree, AModuleImportsWhatLinuxExports) {
    write_user("hidden() + unknown()");
    EXPECT_THAT(run(), AllOf(HasSubstr("hidden, used at"), HasSubstr("unknown, used at")));
    folder.write("user.c", "int printk(const char *, ...);\nint init_module(void) { return printk(\"\"); }\n");
    EXPECT_THAT(run(), HasSubstr("printk, used at"));
    write_user("uncompiled()");
    const Outcome outcome = verbsim({"run", "user.c", "--linux", "the tree", "--json"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.field("/incomplete/0"), HasSubstr("uncompiled"));
    EXPECT_THAT(outcome.kinds(), testing::IsEmpty());
}

TEST_F(TinyTree, AScheduleReplaysInAnotherCheckoutOfTheSameSource) {
    folder.write("crash.diff",
                 "--- a/lib/ones.h\n+++ b/lib/ones.h\n@@ -1 +1 @@\n-#define ONES 1\n"
                 "+#define ONES (*(volatile int *)8)\n");
    EXPECT_THAT(run({"--patch", "crash.diff"}),
                AllOf(HasSubstr("base lib/base.c:3"), HasSubstr("answer core/answer.c:2")));
    fs::remove(folder.path() / "crash.diff");
    fs::rename(folder.path() / "the tree", folder.path() / "moved");
    EXPECT_THAT(verbsim({"replay", "out/user.schedule"}).err, HasSubstr("--linux"));
    const Outcome again = verbsim({"replay", "out/user.schedule", "--linux", "moved", "--json"});
    EXPECT_EQ(again.field("/reproduced"), "true") << again;
    folder.write("moved/core/zero.h", "#define ZERO 1\n");
    EXPECT_THAT(verbsim({"replay", "out/user.schedule", "--linux", "moved"}).err, HasSubstr("has changed"));
}

TEST_F(TinyTree, AKnownBugOfLinuxSetsNoStatusUnlessItsCodeIsPatched) {
    fs::remove(folder.path() / "one/share/verbsim/core/linux/known-bugs");
    folder.write("one/share/verbsim/core/linux/known-bugs", "# It reads too far.\nout-of-bounds:base < answer\n");
    folder.write("the tree/lib/ones.h", "int few[1], past = 1, *start = few;\n#define ONES start[past]\n");
    const Outcome known = verbsim({"explore", "user.c", "--linux", "the tree", "--schedules", "3", "--json"});
    EXPECT_EQ(known.status, 0) << known;
    EXPECT_EQ(known.field("/existing/0/kind"), "out-of-bounds");
    EXPECT_THAT(run(), HasSubstr("It reads too far."));
    folder.write("plain.diff", raise_answer);
    EXPECT_THAT(run({"--patch", "plain.diff"}), AllOf(HasSubstr("1 finding"), Not(HasSubstr("It reads too far."))));
    // An index past its array's bounds ends the run, so the rest of the user's code is never tested.
    folder.write("the tree/lib/ones.h", "int few[1], past = 1;\n#define ONES few[past]\n");
    EXPECT_THAT(run(), AllOf(HasSubstr("It reads too far."), HasSubstr("Incomplete: A known bug")));
}

TEST_F(TinyTree, WhatCannotRunIsRefusedWithItsCause) {
    EXPECT_THAT(run({"--fix", "all"}), HasSubstr("--patch"));
    EXPECT_THAT(run({"--device", "roce"}), HasSubstr("use rxe, or a driver's folder"));
    EXPECT_THAT(run({"--patch", "user.c"}), HasSubstr("no unified diff"));
    EXPECT_THAT(verbsim({"run", "user.c", "--linux", "one"}).err, HasSubstr("not the top of a Linux source tree"));
    folder.write("the tree/lib/ones.h", "#error broken\n");
    EXPECT_THAT(run(), AllOf(HasSubstr("the tree/lib/base.c does not compile"), Not(HasSubstr("/proc/self"))));
    fs::remove(folder.path() / "the tree/core/answer.c");
    EXPECT_THAT(run(), AllOf(HasSubstr("incomplete"), HasSubstr("core/answer.c")));
    fs::remove_all(folder.path() / "the tree/core");
    EXPECT_THAT(run(), AllOf(HasSubstr("incomplete"), HasSubstr("core/Makefile")));
    plant("the tree", 0);
    EXPECT_THAT(run(), AllOf(HasSubstr("too old"), HasSubstr("6.1 to 6.12")));
    plant("the tree", 19);
    EXPECT_THAT(run(), HasSubstr("too new"));
}

}  // namespace
}  // namespace verbsim::test
