// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Loads modules in this process and calls their init functions directly. With no engine running they can have no
// hooks, so an attribute turns those off.
#include "sim/module/module.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <sys/stat.h>

#include <set>

#include "core/base/text.hpp"
#include "sim/module/core.hpp"
#include "sim/module/function_name.hpp"
#include "sim/module/symbols.hpp"
#include "sim/support/files.hpp"
#include "sim/support/suggest.hpp"
#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

std::vector<Module> load_paths(const std::vector<fs::path>& paths, const std::vector<Parameter>& parameters) {
    std::vector<ModuleSource> sources;
    sources.reserve(paths.size());
    for (const fs::path& path : paths) {
        sources.push_back({path});
    }
    Core core;
    return load_modules(core, sources, parameters);
}
using testing::AllOf;
using testing::HasSubstr;

/// Two lines of preamble, with `declarations` on the second; `body` is on the third.
std::string module_text(const std::string& declarations, const std::string& body) {
    return "#include <linux/module.h>\n" + declarations +
           "\nstatic __attribute__((no_sanitize(\"thread\", \"bounds\"))) int start(void) { " + body +
           " }\nmodule_init(start);\n";
}

class Modules : public testing::Test, Sink {
protected:
    Modules() { use_cache(folder.path() / "the cache"); }
    ~Modules() override { unsetenv("VERBSIM_CACHE"); }

    static void use_cache(const fs::path& path) { setenv("VERBSIM_CACHE", path.c_str(), 1); }

    fs::path write(const std::string& name, const std::string& declarations, const std::string& body = "return 0;") {
        return folder.write(name, module_text(declarations, body));
    }

    static Module load(const fs::path& source, const std::vector<Parameter>& parameters = {}) {
        return load_paths({source}, parameters).at(0);
    }

    static std::string refusal(const std::vector<fs::path>& sources, const std::vector<Parameter>& parameters = {}) {
        try {
            load_paths(sources, parameters);
        } catch (const InputError& error) {
            return error.what();
        }
        return "it loaded";
    }

    /// Compiling again replaces a file, even with the same bytes.
    [[nodiscard]] std::set<ino_t> cached_objects() const {
        std::set<ino_t> inodes;
        for (const auto& entry : fs::directory_iterator(folder.path() / "the cache/objects")) {
            struct stat status {};
            stat(entry.path().c_str(), &status);
            inodes.insert(status.st_ino);
        }
        return inodes;
    }

    test::TemporaryFolder folder;

private:
    int on_finding(Finding&& /*finding*/) override { std::abort(); }
    void on_log(int /*level*/, std::uint64_t /*time_ns*/, std::string_view /*line*/) override { std::abort(); }
    void on_arena_full() override { std::abort(); }

    Machine machine_{*this};
};

TEST_F(Modules, AResetRestoresTheirDataAndCopiesLittleElse) {
    const Module counter = load(write("- odd $#=/-my-counter.c", "static int a = 5, b;", "return ++a + ++b;"));
    EXPECT_EQ(counter.name, "_my_counter");
    EXPECT_EQ(counter.exit, nullptr);
    EXPECT_LE(counter.image.data.size(), 128U);
    machine().snapshot();
    EXPECT_EQ(counter.init(), 7);
    EXPECT_EQ(counter.init(), 9);
    machine().reset();
    EXPECT_EQ(counter.init(), 7);
}

TEST_F(Modules, FileIsRelativeButReportsGetTheWholePath) {
    const fs::path source = write("a b/named.c", "int table[8];", "return sizeof(__FILE__);");
    const Module named = load(source);
    EXPECT_EQ(named.init(), sizeof "named.c");
    Symbols symbols;
    const Frame frame = symbols.frames(reinterpret_cast<Site>(named.init) + 1).at(0);
    EXPECT_EQ(frame.function, "start");
    EXPECT_EQ(frame.file, source);
    EXPECT_EQ(frame.line, 3);
    const auto is_last_entry = [&](const std::byte& byte) { return symbols.name_at(&byte) == "table+0x1c"; };
    EXPECT_EQ(std::ranges::count_if(named.image.data, is_last_entry), 1);
    EXPECT_EQ(symbols.name_at(&symbols), "");
    EXPECT_EQ(symbols.frames(0x10).at(0).function, "0x10");
}

TEST_F(Modules, NeverBindToTheHost) {
    const fs::path strong = write("strong.c", "int sleep(int), getpid(void); void *hook = getpid;", "return sleep(0);");
    EXPECT_THAT(refusal({strong}),
                AllOf(HasSubstr("sleep, used at " + strong.string() + ":3"), HasSubstr("getpid, used in hook")));
    EXPECT_EQ(load(write("weak.c", "int getpid(void) __attribute__((weak));", "return !getpid;")).init(), 1);
    EXPECT_EQ(load(write("own.c", "int getpid(void) { return -7; }", "return getpid();")).init(), -7);
}

TEST_F(Modules, TheKernelAloneHasNoRdma) {
    Core kernel({.rdma = false});
    const auto refusal_by_kernel = [&](const fs::path& source) {
        try {
            return std::to_string(load_modules(kernel, {{source}}, {}).at(0).init());
        } catch (const InputError& error) {
            return std::string(error.what());
        }
    };
    EXPECT_EQ(refusal_by_kernel(write("plain.c", "void msleep(unsigned int); void *use = msleep;", "return 4;")), "4");
    EXPECT_THAT(refusal_by_kernel(write("header.c", "#include <rdma/ib_verbs.h>")), HasSubstr("<rdma/ib_verbs.h>"));
    const fs::path verb = write("verb.c", "void ib_drain_qp(void); void *use = ib_drain_qp;");
    EXPECT_THAT(refusal_by_kernel(verb), HasSubstr("ib_drain_qp"));
    EXPECT_EQ(refusal({verb}), "it loaded");
}

TEST_F(Modules, UseOnlyTheExportsOfEarlierOnes) {
    const fs::path base = write("base.c", "int pair[2] = {1, 2}, unlisted; EXPORT_SYMBOL_GPL(pair);");
    const fs::path user = write("user.c", "extern int pair[]; int *second = &pair[1];", "return *second + pair[0];");
    EXPECT_EQ(load_paths({base, user}, {}).at(1).init(), 3);
    EXPECT_THAT(refusal({user, base}), HasSubstr("pair"));
    EXPECT_THAT(refusal({base, write("nosy.c", "extern int unlisted;", "return unlisted;")}), HasSubstr("unlisted"));
    EXPECT_THAT(refusal({base, write("twin.c", "int pair; EXPORT_SYMBOL(pair);")}), HasSubstr("exports already"));
    EXPECT_THAT(refusal({base, base}), HasSubstr("two modules are named base"));
}

TEST_F(Modules, AKbuildFolderRebuildsOnlyWhatChanged) {
    folder.write("my driver/Kbuild",
                 "\xEF\xBB\xBFobj-$(CONFIG_ACME) += acme.o lib/\r\nacme-y := main.o \\\r\n part.o\r\n"
                 "acme-$(CONFIG_ACME_DEBUG) += absent.o\r\nccflags-y := -I$(src)/inc -DTEXT='\"a b\"'\r\n");
    write("my driver/main.c", "int part(void), shared(void);", "return part() + shared() + sizeof(TEXT);");
    folder.write("my driver/part.c", "#include <value.h>\nint part(void) { return VALUE * IS_ENABLED(CONFIG_ACME); }");
    folder.write("my driver/inc/value.h", "#define VALUE 10");
    folder.write("my driver/lib/Makefile", "ifneq ($(KERNELRELEASE),)\nobj-m := lib.o\nendif\n");
    write("my driver/lib/lib.c", "int shared(void) { return 100; } EXPORT_SYMBOL(shared);");
    const auto result = [&] { return load_paths({folder.path() / "my driver/"}, {}).at(1).init(); };

    EXPECT_EQ(result(), 114);
    const std::set<ino_t> first = cached_objects();
    EXPECT_EQ(result(), 114);
    EXPECT_EQ(cached_objects(), first);
    folder.write("my driver/inc/value.h", "#define VALUE 20");
    EXPECT_EQ(result(), 124);
    EXPECT_THAT(cached_objects(), AllOf(testing::IsSupersetOf(first), testing::SizeIs(4)));
}

TEST_F(Modules, TheSourceDigestFollowsTheTextAlone) {
    const std::string digest = load(folder.write("a/m.c", "int a;\nint b;\n")).source_digest;
    EXPECT_EQ(load(folder.write("b/m.c", "\xEF\xBB\xBFint a;\r\nint b;\r\n")).source_digest, digest);
    EXPECT_NE(load(folder.write("a/m.c", "int a;\nint c;\n")).source_digest, digest);
}

TEST_F(Modules, ABuiltOneLoadsAndADamagedCacheHeals) {
    const fs::path source = write("kept.c", "", "return 6;");
    const fs::path binary = load(source).binary;
    const std::string bytes = test::contents_of(binary);
    EXPECT_EQ(load(folder.write("copy.so", bytes)).init(), 6);
    EXPECT_THAT(refusal({folder.write("half.so", bytes.substr(0, bytes.size() / 2))}), HasSubstr("half.so is"));
    fs::resize_file(binary, 5000);
    fs::resize_file(fs::directory_iterator(folder.path() / "the cache/objects")->path(), 100);
    EXPECT_EQ(load(source).init(), 6);
}

TEST_F(Modules, AnUnwritableCacheGivesWayToATemporaryOne) {
    use_cache(folder.write("a file", "") / "cache");
    fs::path binary;
    {
        const Module loaded = load(write("homeless.c", "", "return 8;"));
        binary = loaded.binary;
        EXPECT_EQ(loaded.init(), 8);
        EXPECT_TRUE(fs::exists(binary));
    }
    EXPECT_FALSE(fs::exists(binary));
}

TEST_F(Modules, BadInputIsRefusedWithItsCause) {
    const fs::path& top = folder.path();
    mkfifo((top / "pipe.c").c_str(), 0600);
    fs::resize_file(folder.write("huge.c", ""), std::uintmax_t{1} << 30U);
    folder.write("real.c", "char info[] __attribute__((section(\".modinfo\"))) = \"license=GPL\";");
    test::run_program({"gcc", "-c", "real.c", "-o", "real.ko"}, {.folder = top});
    const auto kbuild = [&](const std::string& name, const char* text) {
        return folder.write(name + "/Kbuild", text).parent_path();
    };
    const std::vector<std::pair<fs::path, std::string>> cases{
        {top / "absent.c", "No such file"},
        {top / "pipe.c", "not a regular file"},
        {top / "huge.c", "too large"},
        {top / "real.ko", "built for a real kernel"},
        {top, "no Kbuild or Makefile"},
        {test::build_root() / "bin/verbsim_tests", "not a module that this verbsim built"},
        {folder.write("empty.c", "\n"), "is empty"},
        {folder.write("binary.c", std::string("a\0b", 3)), "binary file"},
        {folder.write("notes.txt", "text"), "not a .c file"},
        {write("broken.c", "", "return lacking();"), "implicit declaration of function 'lacking'"},
        {kbuild("none", "x := 1\n"), "lists no module"},
        {kbuild("syntax", "\nwhat\n"), "Kbuild:2"},
        {kbuild("loop", "obj-m := ./\n"), "folders deep"},
        {kbuild("lost", "obj-m := gone.o\n"), "gone.c"},
    };
    for (const auto& [source, cause] : cases) {
        EXPECT_THAT(refusal({source}), HasSubstr(cause));
    }
}

TEST_F(Modules, ParametersAreReadAsTheKernelReadsThem) {
    const fs::path source = write("tuned.c",
                                  "static int n, list[3], given; static u8 small; static bool on, inverse = true; "
                                  "static char *text = \"\", name[4]; module_param_named(the_n, n, int, 0644); "
                                  "module_param(small, byte, 0); module_param(on, bool, 0); "
                                  "module_param(inverse, invbool, 0); module_param(text, charp, 0); "
                                  "module_param_string(name, name, 4, 0); module_param_array(list, int, &given, 0);",
                                  "return n + small + on + !inverse + text[0] + name[2] + list[1] * given;");
    const std::vector<std::pair<Parameter, int>> good{
        {{"the-n", "0x10"}, 16},  {{"tuned.the_n", "010"}, 8}, {{"the_n", "-2147483648"}, INT32_MIN},
        {{"small", "+255"}, 255}, {{"on", "On"}, 1},           {{"on", "off"}, 0},
        {{"inverse", "y"}, 1},    {{"text", "A"}, 'A'},        {{"name", "abc"}, 'c'},
        {{"list", "1,7"}, 14}};
    for (const auto& [parameter, result] : good) {
        EXPECT_EQ(load(source, {parameter}).init(), result) << parameter.name << "=" << parameter.value;
    }
    const std::vector<Parameter> bad{{"the_n", ""},    {"the_n", "2147483648"}, {"the_n", "08"}, {"the_n", " 1"},
                                     {"the_n", "0x"},  {"small", "256"},        {"small", "-0"}, {"on", "2"},
                                     {"name", "abcd"}, {"list", "1,2,3,4"},     {"list", "1,"}};
    for (const Parameter& parameter : bad) {
        EXPECT_THAT(refusal({source}, {parameter}), HasSubstr("bad value")) << parameter.value;
    }
    EXPECT_THAT(refusal({source}, {{"smal", "1"}}), AllOf(HasSubstr("inverse, list"), HasSubstr("mean small?")));
}

TEST_F(Modules, ABareParameterNameReachesEveryModule) {
    const std::string declarations = "static int level; module_param(level, int, 0);";
    const std::vector sources{write("a.c", declarations, "return level;"), write("b.c", declarations, "return level;")};
    const std::vector<Module> both = load_paths(sources, {{"level", "1"}, {"b.level", "2"}});
    EXPECT_EQ(both[0].init(), 1);
    EXPECT_EQ(both[1].init(), 2);
}

[[gnu::noinline]] Site site_of_call() {
    return caller().site;
}

[[gnu::always_inline]] inline Site inlined_caller() {
    return site_of_call();
}

TEST(Symbols, NameInlinedCallsInVerbsimItself) {
    Symbols symbols;
    const std::vector<Frame> frames = symbols.frames(inlined_caller());
    ASSERT_EQ(frames.size(), 2U);
    EXPECT_EQ(frames[0].function, "inlined_caller");
    EXPECT_EQ(frames[1].function, "TestBody");
    EXPECT_EQ(frames[1].line, __LINE__ - 4);
    EXPECT_EQ(symbols.frames(reinterpret_cast<Site>(&read_file) + 1).back().file, "sim/support/files.cpp");
}

TEST(Symbols, NamesAreBare) {
    EXPECT_EQ(bare_name("probe.part.0"), "probe");
    EXPECT_EQ(bare_name("_ZN1a12_GLOBAL__N_14sendEi.cold"), "send");
    EXPECT_EQ(bare_name("_ZN1a4partIiEERT_v"), "part");
    EXPECT_EQ(bare_name("_ZZNK1a5Queue5drainEvENKUlvE_clEv"), "drain");
}

TEST(Support, SuggestsOnlyWhatIsNear) {
    const std::vector<std::string> known{"explore", "run", "iwpm-hello"};
    EXPECT_EQ(did_you_mean("rnu", known), "; did you mean run?");
    EXPECT_EQ(did_you_mean("iwpm", known), "; did you mean iwpm-hello?");
    EXPECT_EQ(did_you_mean("conform", known), "");
}

RC_GTEST_PROP(Support, FilesReadBackAsWrittenUpToTheLimit, (const std::string& contents)) {
    const test::TemporaryFolder folder;
    const fs::path file = folder.path() / "new/file";
    write_file_atomically(file, contents + "x");
    RC_ASSERT(read_file(file, contents.size() + 1) == contents + "x");
    RC_ASSERT_THROWS_AS(read_file(file, contents.size()), InputError);
    RC_ASSERT_THROWS_AS(write_file_atomically(file.parent_path(), contents), InputError);
    RC_ASSERT(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
}

}  // namespace
}  // namespace verbsim::sim
