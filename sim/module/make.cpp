// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/make.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "sim/module/records.hpp"
#include "sim/support/files.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

/// What kbuild gives every makefile.
constexpr std::string_view kbuild_functions = R"(
ARCH := x86
SRCARCH := x86
CC := gcc
comma := ,
squote := '
quote := "
empty :=
space := $(empty) $(empty)
cc-option = $(if $(shell gcc -Werror $(1) -fsyntax-only -x c /dev/null 2>&1),$(2),$(1))
cc-option-yn = $(if $(call cc-option,$(1)),y,n)
cc-disable-warning = $(if $(call cc-option,-W$(strip $(1))),-Wno-$(strip $(1)))
test-ge = $(shell test $(strip $(1))0 -ge $(strip $(2))0 && echo y)
test-gt = $(shell test $(strip $(1))0 -gt $(strip $(2))0 && echo y)
test-le = $(call test-ge,$(2),$(1))
test-lt = $(call test-gt,$(2),$(1))
gcc-min-version = $(call test-ge,$(shell echo __GNUC__ __GNUC_MINOR__ | gcc -E -P - | xargs printf %d%02d00),$(1))
export NOSTDINC_FLAGS LINUXINCLUDE KBUILD_CPPFLAGS KBUILD_CFLAGS KBUILD_CFLAGS_MODULE CFLAGS_MODULE
)";
constexpr std::string_view goal = R"(
.PHONY: verbsim-goal
verbsim-goal: ; $(verbsim-describe)$(info verbsim-read $(MAKEFILE_LIST))$(info verbsim-exported)env -0
)";
constexpr std::string_view end_of_lines = "verbsim-exported\n";

/// What make and `Tool` set for themselves.
bool is_set_anew(std::string_view name) {
    return name.starts_with("MAKE") || name == "MFLAGS" || name == "PATH" || name == "LC_ALL" || name == "PWD" ||
           name == "HOME" || name == "TMPDIR";
}

std::string run_make(const Build& build, const MakeQuery& query) {
    const Roots& roots = build.headers.roots;
    const ScratchFolder scratch = build.cache.scratch();
    std::string prelude(kbuild_functions);
    for (const auto& [name, value] : build.headers.options) {
        prelude.append(name).append("=").append(value).append("\n");
    }
    write_file_atomically(scratch.path() / "prelude", prelude + query.prelude);
    write_file_atomically(scratch.path() / "epilogue", query.epilogue + std::string(goal));

    const std::string name = name_from(query.folder, query.makefile);
    fs::path input = query.makefile;
    if (const std::string raw = read_source(roots.path_of(name)); with_plain_line_ends(raw) != raw) {
        input = scratch.path() / input.filename();
        write_file_atomically(input, with_plain_line_ends(raw));
    }
    ToolOptions options = build.tool_options();
    for (const auto& [variable, value] : query.inherited) {
        options.environment.push_back(variable + "=" + value);
    }
    return Tool({"make", "-rRs", "-f", scratch.path() / "prelude", "-f", input, "-f", scratch.path() / "epilogue",
                 "verbsim-goal"},
                query.folder, options)
        .output_or_throw("make cannot read " + roots.shown(name));
}

MakeAnswer parse_answer(std::string_view output) {
    MakeAnswer answer;
    const std::size_t end = output.find(end_of_lines);
    for (const std::string_view line : split(output.substr(0, end), '\n')) {
        if (line.starts_with("verbsim-")) {
            answer.lines.push_back(shell_words(line));
        } else if (!line.empty()) {
            fmt::print(stderr, "{}\n", line);
        }
    }
    output.remove_prefix(end == std::string_view::npos ? output.size() : end + end_of_lines.size());
    for (const std::string_view setting : split(output, '\0')) {
        if (const std::size_t equals = setting.find('=');
            equals != std::string_view::npos && !is_set_anew(setting.substr(0, equals))) {
            answer.exported.emplace(setting.substr(0, equals), setting.substr(equals + 1));
        }
    }
    return answer;
}

/// The makefiles, and for the sake of $(wildcard) the folders of the objects that they list.
SeenSet files_behind(Build& build, const MakeQuery& query, const MakeAnswer& answer) {
    SeenSet files{&build.files.at(name_from(query.folder, query.makefile))};
    for (const std::vector<std::string>& words : answer.lines) {
        for (const std::string& word : words) {
            if (words.front() == "verbsim-read" && word.find("verbsim.scratch/") == std::string::npos) {
                files.insert(&build.files.at(name_from(query.folder, word)));
            } else if (words.front() == "verbsim-variable" && word.ends_with(".o")) {
                files.insert(&build.files.at(name_from(query.folder, fs::path(word).parent_path().native())));
            }
        }
    }
    return files;
}

}  // namespace

MakeAnswer ask_make(Build& build, const MakeQuery& query) {
    if (!query.is_repeatable) {
        return parse_answer(run_make(build, query));
    }
    Digest key = Digest().add(query.folder).add(query.makefile).add(query.prelude).add(query.epilogue);
    for (const auto& [name, value] : query.inherited) {
        key.add(name).add(value);
    }
    const Memo memo(build.cache, build.files, key);
    if (const std::optional<std::string> output = memo.recall()) {
        return parse_answer(*output);
    }
    const std::int64_t started_ns = file_clock_ns();
    const std::string output = run_make(build, query);
    MakeAnswer answer = parse_answer(output);
    const SeenSet files = files_behind(build, query, answer);
    if (std::all_of(files.begin(), files.end(),
                    [&](const SeenFile* file) { return build.files.is_unchanged_since(*file, started_ns); })) {
        memo.keep(output, files);
    }
    return answer;
}

}  // namespace verbsim::sim
