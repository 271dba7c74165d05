// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Every place that takes a file, a number or a name, against every kind of bad one.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <future>

#include "sim/support/strings.hpp"
#include "tests/support/exec.hpp"
#include "tests/support/paths.hpp"

namespace verbsim::test {
namespace {

constexpr const char* harmless_module =
    "#include <linux/module.h>\nstatic int start(void) { return 0; }\nmodule_init(start);\n";

class BadInput : public testing::Test {
protected:
    BadInput() { folder.write("good.c", harmless_module); }

    /// `line` is split at spaces, and then its @ becomes `word`.
    Outcome attempt(std::string_view line, const std::string& word = {}) {
        std::vector<std::string> arguments;
        for (const std::string_view piece : sim::split(line, ' ')) {
            arguments.emplace_back(piece == "@" ? std::string_view(word) : piece);
        }
        return run_verbsim(arguments, {.folder = folder.path(), .timeout_seconds = 60});
    }

    void expect_refusal(std::string_view line, const std::string& word, const std::string& cause) {
        const Outcome outcome = attempt(line, word);
        EXPECT_EQ(outcome.status, 2) << line << " with " << word << "\n" << outcome;
        EXPECT_THAT(outcome.err, testing::HasSubstr(cause)) << line << " with " << word;
    }

    TemporaryFolder folder;
};

TEST_F(BadInput, FilesAreRefusedByName) {
    namespace fs = std::filesystem;
    const std::vector<std::tuple<const char*, const char*, const char*>> places{
        {"run @", ".c", "#include <linux/module.h>\nstatic int start(vo"},
        {"explore @", ".c", "int a = (1"},
        {"compile @", ".c", "int a = (1"},
        {"conform @", ".c", "int a = (1"},
        {"bench @", ".toml", "version = 1\n[device\n"},
        {"run good.c --patch @", ".c", "int a = (1"},
        {"run good.c --device @", ".toml", "version = 1\nname = \"cut"},
        {"exec --device @ -- true", ".toml", "version = 1\nname = \"cut"},
        {"replay @", ".schedule", R"({"format": "verbsim-schedule", "vers)"},
        {"repro @", ".txt", "WARNING: possible circular locking dependency detected\n"},
        {"run good.c --suppressions @", ".supp", "circular-lock"},
    };
    for (const auto& [line, extension, truncated] : places) {
        const auto name = [&, extension = extension](const char* stem) { return std::string("a ") + stem + extension; };
        folder.write(name("empty"), "");
        folder.write(name("binary"), std::string("\177\0\377\376\1\2\0\0\n", 9));
        folder.write(name("truncated"), truncated);
        fs::resize_file(folder.write(name("huge"), ""), std::uintmax_t{8} << 30U);
        std::error_code exists_already;
        fs::create_symlink("/dev/zero", folder.path() / name("endless"), exists_already);
        for (const char* stem : {"empty", "binary", "truncated", "huge", "endless", "missing"}) {
            // To suppress nothing is no mistake.
            if (name(stem) != "a empty.supp") {
                // A driver is known by its real path.
                const bool is_followed = line == std::string_view("conform @") && stem == std::string_view("endless");
                expect_refusal(line, name(stem), is_followed ? "/dev/zero" : name(stem));
            }
        }
    }
}

TEST_F(BadInput, NumbersAreRefusedWithTheirRange) {
    for (const std::string option : {"--seed", "--schedules", "--jobs", "--max-steps", "--preemptions", "--report"}) {
        for (const char* number : {"-1", "99999999999999999999999", "1e3", ""}) {
            expect_refusal("explore good.c " + option + " @", number, option);
        }
    }
    expect_refusal("bench roce --param @", "milliseconds=4000000000", "up to 10,000 milliseconds");
}

TEST_F(BadInput, NoOutputOverwritesAnInputOrAnotherOutput) {
    std::filesystem::create_symlink("good.c", folder.path() / "link.c");
    for (const char* line : {"run good.c --html @", "explore good.c --trace @", "run good.c --pcap @",
                             "run iwpm-hello --patch good.c --html @", "repro good.c --emit @"}) {
        for (const char* output : {"./good.c", "link.c"}) {
            expect_refusal(line, output, "would overwrite good.c");
        }
    }
    expect_refusal("run good.c --html new --trace @", "./new", "--trace would overwrite new");
    EXPECT_EQ(contents_of(folder.path() / "good.c"), harmless_module);
}

TEST_F(BadInput, UnknownNamesGetTheNearestKnownOne) {
    expect_refusal("@ good.c", "explor", "did you mean explore");
    expect_refusal("repro @", "iwpm-helo", "did you mean iwpm-hello");
    expect_refusal("explore @", "uverbs-unplog", "did you mean uverbs-unplug");
    expect_refusal("run good.c --fix @", "drain-uf", "did you mean drain-ud");
    expect_refusal("run good.c @", "--covrage", "did you mean --coverage");
    expect_refusal("run good.c --iwpmd @", "slw", "did you mean slow");
    expect_refusal("explore good.c --strategy @", "randon", "did you mean random");
    for (const char* line : {"run good.c --device @", "conform @", "bench @", "exec --device @ -- true"}) {
        expect_refusal(line, "iwrap", "did you mean iwarp");
    }
}

TEST_F(BadInput, AFullDiskLeavesNoPartOfAFile) {
    VERBSIM_SKIP_WITHOUT_NAMESPACES();
    const char* script = R"(mkdir full && mount -t tmpfs -o size=8k none full || exit 77
        cd full; head -c 8192 /dev/zero >filler
        for option in --out --html --trace --pcap; do
            verbsim repro iwpm-hello --out ../out $option result$option >/dev/null; echo $?
        done
        verbsim run ../good.c --coverage >/dev/null; echo $?
        verbsim new acme; echo $?
        VERBSIM_CACHE=$PWD/cache verbsim run ../good.c; echo $?
        verbsim list >/dev/full; echo $?
        find . -type f ! -path './cache/*/used')";
    const Outcome outcome =
        run_isolated({"unshare", "--mount", "sh", "-c", script}, Privilege::root, {.folder = folder.path()});
    if (outcome.status == 77) {
        GTEST_SKIP() << "this host forbids mounting a tmpfs";
    }
    EXPECT_EQ(outcome.out, "2\n2\n2\n2\n2\n2\n2\n2\n./filler\n") << outcome;
    const std::vector<std::string_view> lines = sim::split(outcome.err, '\n');
    EXPECT_THAT(lines, testing::Contains(testing::HasSubstr("No space left on device")).Times(testing::Ge(8)));
}

TEST_F(BadInput, AnUnwritableFolderIsNamed) {
    for (const char* line : {"repro iwpm-hello --out @", "repro iwpm-hello --trace @", "repro iwpm-hello --pcap @",
                             "run good.c --coverage --out @", "exec --pcap @ -- true"}) {
        expect_refusal(line, "good.c/below/result", "good.c/below");
    }
}

TEST_F(BadInput, RunsAtOnceShareAnEmptyCache) {
    const Options options{.folder = folder.path(),
                          .environment = {"VERBSIM_CACHE=" + (folder.path() / "a cache").string()}};
    std::vector<std::future<Outcome>> runs(4);
    for (std::future<Outcome>& run : runs) {
        run = std::async(std::launch::async, [&] { return run_verbsim({"run", "good.c"}, options); });
    }
    for (std::future<Outcome>& run : runs) {
        const Outcome outcome = run.get();
        EXPECT_EQ(outcome.status, 0) << outcome;
    }
}

}  // namespace
}  // namespace verbsim::test
