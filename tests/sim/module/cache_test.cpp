// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The cache never serves stale or damaged code, stays within its limit, and gives Kbuild's flags their meaning.
#include "sim/module/cache.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

class CachedModule : public testing::Test {
protected:
    /// Writes m/m.c, a module that logs VALUE.
    void write_module(const std::string& preamble, const std::string& name = "m/m.c") {
        folder.write(name, "#include <linux/module.h>\n" + preamble +
                               "\nstatic int start(void) { pr_info(\"value=%d;\\n\", VALUE); return 0; }\n"
                               "static void stop(void) {}\nmodule_init(start);\nmodule_exit(stop);\n");
    }

    [[nodiscard]] Outcome run() const {
        return run_program({program_folder() / "verbsim", "run", "m"},
                           {.folder = folder.path(), .environment = {"VERBSIM_CACHE=" + cache().string()}});
    }

    /// Once the files are old enough for the quick look-up to be used too.
    [[nodiscard]] std::string value() const {
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
        const Outcome outcome = run();
        const std::size_t start = outcome.out.find("value=");
        return start == std::string::npos ? outcome.err
                                          : outcome.out.substr(start + 6, outcome.out.find(';', start) - start - 6);
    }

    [[nodiscard]] fs::path cache() const { return folder.path() / "cache"; }

    TemporaryFolder folder;
};

TEST_F(CachedModule, SeesAHeaderThatComesToShadowAnother) {
    folder.write("m/Kbuild", "obj-m := m.o\nccflags-y := -I$(src)/first -I$(src)/second\n");
    folder.write("m/second/deep/value.h", "#define VALUE 1\n");
    write_module("#include \"deep/value.h\"");
    EXPECT_EQ(value(), "1");
    folder.write("m/first/deep/value.h", "#define VALUE 2\n");
    EXPECT_EQ(value(), "2");
    folder.write("m/deep/value.h", "#define VALUE 3\n");
    EXPECT_EQ(value(), "3");
    fs::remove_all(folder.path() / "m/deep");
    EXPECT_EQ(value(), "2");
}

TEST_F(CachedModule, SeesTheShadowOfAComputedInclude) {
    folder.write("m/Kbuild", "obj-m := m.o\nccflags-y := -I$(src)/far\n");
    folder.write("m/far/value.h", "#define VALUE 1\n");
    folder.write("m/near/choose.h", "#define WHICH \"value.h\"\n#include WHICH\n");
    write_module("#include \"near/choose.h\"");
    EXPECT_EQ(value(), "1");
    folder.write("m/near/value.h", "#define VALUE 2\n");
    EXPECT_EQ(value(), "2");
}

TEST_F(CachedModule, FollowsALinkThatIsPointedElsewhere) {
    folder.write("m/Kbuild", "obj-m := m.o\n");
    folder.write("m/one/value.h", "#define VALUE 1\n");
    folder.write("m/two/value.h", "#define VALUE 2\n");
    write_module("#include \"board/value.h\"");
    for (const auto& [target, expected] : {std::pair{"one", "1"}, {"two", "2"}}) {
        fs::remove(folder.path() / "m/board");
        fs::create_symlink(target, folder.path() / "m/board");
        EXPECT_EQ(value(), expected);
    }
}

TEST_F(CachedModule, AsksHasIncludeAgain) {
    folder.write("m/Kbuild", "obj-m := m.o\nccflags-y := -I$(src)/inc\n");
    for (const char* test : {"#if __has_include(<a/b.h>)", "#define HAS(x) __has_include(x)\n#if HAS(<a/b.h>)"}) {
        fs::remove_all(folder.path() / "m/inc");
        write_module(std::string(test) + "\n#define VALUE 2\n#else\n#define VALUE 1\n#endif");
        EXPECT_EQ(value(), "1");
        folder.write("m/inc/a/b.h", "");
        EXPECT_EQ(value(), "2");
    }
}

TEST_F(CachedModule, SeesAnEditThatKeepsSizeAndDate) {
    folder.write("m/Kbuild", "obj-m := m.o\n");
    const fs::path header = folder.write("m/value.h", "#define VALUE 1\n");
    write_module("#include \"value.h\"");
    EXPECT_EQ(value(), "1");
    const fs::file_time_type date = fs::last_write_time(header);
    std::ofstream(header) << "#define VALUE 2\n";
    fs::last_write_time(header, date);
    EXPECT_EQ(value(), "2");
}

TEST_F(CachedModule, IsRebuiltIfAnyEntryIsDamaged) {
    folder.write("m/Kbuild", "obj-m := m.o\n");
    write_module("#define VALUE 7");
    EXPECT_EQ(value(), "7");
    for (const std::string kinds : {"modules", "modules objects", "memos modules records"}) {
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(cache())) {
            if (entry.is_regular_file() &&
                kinds.find(*entry.path().lexically_relative(cache()).begin()) < kinds.size()) {
                const std::string noise(entry.file_size() / 2, '\xcc');
                std::fstream(entry.path()).seekp(static_cast<long>(noise.size() / 4)) << noise;
            }
        }
        EXPECT_EQ(value(), "7") << kinds;
    }
}

TEST_F(CachedModule, GetsFlagsAsKbuildHandsThemDown) {
    folder.write("m/Kbuild",
                 "obj-m := port/\nsubdir-ccflags-y := -I$(src)/inc -DDROPPED\nKBUILD_CFLAGS += -DTENS=20\n"
                 "ccflags-y := -DONLY_HERE\nexport ACME_HUNDREDS := 300\n");
    folder.write("m/inc/ones.h", "#define ONES 1\n");
    folder.write("m/port/Kbuild",
                 "obj-m := port.o\nccflags-remove-y := -DDROPPED\nKBUILD_CPPFLAGS += -DHUNDREDS=$(ACME_HUNDREDS)\n"
                 "KBUILD_CFLAGS_MODULE += -DTHOUSANDS=4000\nldflags-y := --wrap=half\n"
                 "port-y := main.o half.o\n");
    folder.write("m/port/half.c", "int __wrap_half(void) { return 50000; }\n");
    write_module(
        "#include <ones.h>\n#if defined(DROPPED) || defined(ONLY_HERE)\n#error\n#endif\nint half(void);\n"
        "#define VALUE (ONES + TENS + HUNDREDS + THOUSANDS + half())",
        "m/port/main.c");
    EXPECT_EQ(value(), "54321");
}

TEST_F(CachedModule, OneCompileNamesAllThatIsMissing) {
    folder.write("m/Kbuild", "obj-m := m.o\nm-y := a.o b.o\n");
    write_module("#include <linux/lost.h>\n#include <net/gone.h>\n#define VALUE (first_lack() + second_lack())",
                 "m/a.c");
    folder.write("m/b.c", "int b(void) { return third_lack(); }\n");
    const Outcome outcome = run();
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("<linux/lost.h>, <net/gone.h>"), HasSubstr("first_lack(), second_lack()"),
                                   HasSubstr("third_lack()")));
}

TEST(CachePruning, RemovesWhatWasUsedLongestAgoAndOnlyOurs) {
    TemporaryFolder folder;
    const auto add = [&](const std::string& name, int hours) {
        const fs::path file = folder.write(name, std::string(100'000, 'x'));
        const timespec then{std::time(nullptr) - hours * 3600L, 0};
        utimensat(AT_FDCWD, file.c_str(), std::array{then, then}.data(), 0);
        return file;
    };
    const fs::path oldest = add("objects/" + std::string(32, 'a') + ".o", 9);
    const fs::path older = add("modules/m-" + std::string(32, 'b') + ".so", 8);
    const fs::path newer = add("objects/" + std::string(32, 'c') + ".o", 7);
    const fs::path in_use = add("objects/" + std::string(32, 'd') + ".o", 0);
    const fs::path foreign = add("objects/thesis.txt", 99);
    sim::prune_cache(folder.path(), 320'000);
    EXPECT_FALSE(fs::exists(oldest) || fs::exists(older));
    EXPECT_TRUE(fs::exists(newer));
    sim::prune_cache(folder.path(), 0);
    EXPECT_FALSE(fs::exists(newer));
    EXPECT_TRUE(fs::exists(in_use) && fs::exists(foreign));
}

}  // namespace
}  // namespace verbsim::test
