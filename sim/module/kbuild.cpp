// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Reads a Kbuild file by having make evaluate it, so that its conditionals, functions and includes all work.
#include <algorithm>
#include <cctype>
#include <optional>
#include <set>

#include "core/base/text.hpp"
#include "sim/module/digest.hpp"
#include "sim/module/recipe.hpp"
#include "sim/module/tool.hpp"
#include "sim/support/files.hpp"
#include "sim/support/installation.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_folder = 8;

/// The goal prints "verbsim-unit MODULE.o PART.o FLAG..." for each object file, and "verbsim-folder NAME/".
constexpr std::string_view prelude = R"(
KERNELRELEASE := 6.12.0
VERSION := 6
PATCHLEVEL := 12
SUBLEVEL := 0
src := .
obj := .
M := .
KBUILD_EXTMOD := .
CC := gcc
cc-option = $(if $(shell gcc -Werror $(1) -fsyntax-only -x c /dev/null 2>&1),$(2),$(1))
cc-disable-warning = $(if $(call cc-option,-W$(strip $(1))),-Wno-$(strip $(1)))
verbsim-parts = $(or $(strip $($(1:.o=-objs)) $($(1:.o=-y)) $($(1:.o=-m))),$(1))
verbsim-common = $(filter-out $(ccflags-remove-y),$(subdir-ccflags-y) $(ccflags-y) $(EXTRA_CFLAGS))
verbsim-flags = $(filter-out $(CFLAGS_REMOVE_$(1)),$(verbsim-common) $(CFLAGS_$(1)))
verbsim-units = $(foreach part,$(call verbsim-parts,$(1)),$(info verbsim-unit $(1) $(part) $(call verbsim-flags,$(part))))
.PHONY: verbsim-describe
verbsim-describe: ; $(foreach each,$(obj-m) $(obj-y),$(if $(filter %/,$(each)),$(info verbsim-folder $(each)),$(call verbsim-units,$(each))))
)";

/// As the shell under kbuild would split a command line, but with no expansions.
std::vector<std::string> shell_words(std::string_view line) {
    std::vector<std::string> words(1);
    char quote = '\0';
    for (std::size_t at = 0; at < line.size(); ++at) {
        const char letter = line[at];
        const char next = at + 1 < line.size() ? line[at + 1] : '\0';
        if (letter == '\\' && next != '\0' && (quote == '\0' || (quote == '"' && (next == '"' || next == '\\')))) {
            words.back() += line[++at];
        } else if (quote == '\0' && (letter == '"' || letter == '\'')) {
            quote = letter;
        } else if (quote != '\0' && letter == quote) {
            quote = '\0';
        } else if (quote == '\0' && (letter == ' ' || letter == '\t')) {
            words.emplace_back();
        } else {
            words.back() += letter;
        }
    }
    std::erase(words, "");
    return words;
}

/// Each CONFIG_ name in `text` that directly follows `lead`.
std::set<std::string> options_after(const std::string& lead, std::string_view text) {
    std::set<std::string> options;
    const std::string pattern = lead + "CONFIG_";
    for (std::size_t at = text.find(pattern); at != std::string_view::npos; at = text.find(pattern, at)) {
        std::string name;
        for (at += lead.size();
             at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_'); ++at) {
            name += text[at];
        }
        options.insert(name);
    }
    return options;
}

fs::path makefile_of(const fs::path& folder) {
    for (const char* name : {"Kbuild", "Makefile"}) {
        if (std::error_code error; fs::exists(folder / name, error)) {
            return folder / name;
        }
    }
    throw InputError("the folder {} has no Kbuild or Makefile; name a .c file in it, or add one with obj-m",
                     folder.string());
}

/// For a folder in a kernel tree, the flag that adds the tree's RDMA UAPI headers after verbsim's own. They are seen
/// through links in the cache, because the headers beside them would stand in for kernel headers that verbsim lacks.
std::optional<std::string> uapi_flag_for(const fs::path& folder, const Cache& cache) {
    std::error_code error;
    for (fs::path tree = fs::weakly_canonical(folder, error); tree.has_relative_path(); tree = tree.parent_path()) {
        const fs::path headers = tree / "include/uapi/rdma";
        if (fs::is_directory(headers, error)) {
            const fs::path links = cache.entry("trees/" + digest_of(headers.native()));
            // By the name <tree/rdma/...>, a header of ours can give way to the tree's.
            for (const char* prefix : {".", "uapi", "tree"}) {
                fs::create_directories(links / prefix, error);
                fs::create_directory_symlink(headers, links / prefix / "rdma", error);
            }
            return "-idirafter" + links.string();
        }
    }
    return std::nullopt;
}

struct Description {
    std::string lines;
    /// What the kernel's configuration would define for the options that select the folder's modules.
    std::vector<std::string> flags;
};

Description describe(const fs::path& makefile, const Cache& cache) {
    const std::string raw = read_source(makefile);
    const std::string text = with_plain_line_ends(raw);
    const ScratchFolder scratch = cache.scratch();

    Description description;
    std::string settings(prelude);
    const auto built_in = options_after("#define ", read_source(data_root() / "core/include/linux/kconfig.h"));
    for (const std::string& option : built_in) {
        settings += option + " := y\n";
    }
    std::set<std::string> selectors = options_after("obj-$(", text);
    selectors.merge(options_after("obj-${", text));
    for (const std::string& option : selectors) {
        if (!built_in.contains(option)) {
            settings += option + " := m\n";
            description.flags.push_back("-D" + option + "_MODULE=1");
        }
    }
    if (const auto flag = uapi_flag_for(makefile.parent_path(), cache)) {
        description.flags.push_back(*flag);
    }
    write_file_atomically(scratch.path() / "prelude", settings);

    fs::path input = makefile.filename();
    if (text != raw) {
        input = scratch.path() / input;
        write_file_atomically(input, text);
    }
    description.lines = Tool({"make", "-rRs", "-f", scratch.path() / "prelude", "-f", input, "verbsim-describe"},
                             makefile.parent_path())
                            .output_or_throw("make cannot read " + makefile.string());
    return description;
}

void add_unit(Recipe& recipe, const fs::path& makefile, const std::string& object, std::vector<std::string> flags) {
    const fs::path source = (recipe.folder / object).replace_extension(".c").lexically_normal();
    if (std::error_code error; !object.ends_with(".o") || !fs::exists(source, error)) {
        throw InputError("{} lists {}, but there is no {}; verbsim builds C sources only", makefile.string(), object,
                         source.string());
    }
    const auto is_same = [&](const Recipe::Unit& unit) { return unit.source == source; };
    if (std::none_of(recipe.units.begin(), recipe.units.end(), is_same)) {
        recipe.units.push_back({source, std::move(flags)});
    }
}

void collect(const fs::path& folder, const Cache& cache, int depth, std::vector<Recipe>& recipes) {
    const fs::path makefile = makefile_of(folder);
    if (depth > deepest_folder) {
        throw InputError("{} is more than {} folders deep; does a folder list itself?", makefile.string(),
                         deepest_folder);
    }
    const Description description = describe(makefile, cache);
    for (const std::string_view line : split(description.lines, '\n')) {
        const std::vector<std::string> words = shell_words(line);
        if (words.size() == 2 && words[0] == "verbsim-folder") {
            collect((folder / words[1]).lexically_normal().parent_path(), cache, depth + 1, recipes);
        } else if (words.size() >= 3 && words[0] == "verbsim-unit") {
            const std::string name = module_name_from(fs::path(words[1]).stem().string());
            auto recipe = std::find_if(recipes.begin(), recipes.end(),
                                       [&](const Recipe& each) { return each.name == name && each.folder == folder; });
            if (recipe == recipes.end()) {
                recipe = recipes.insert(recipe, {name, folder, {}});
            }
            std::vector<std::string> flags = description.flags;
            flags.insert(flags.end(), words.begin() + 3, words.end());
            add_unit(*recipe, makefile, words[2], std::move(flags));
        } else if (!line.empty()) {
            fmt::print(stderr, "{}\n", line);
        }
    }
}

}  // namespace

std::vector<Recipe> recipes_of_folder(const fs::path& folder, const Cache& cache) {
    std::vector<Recipe> recipes;
    collect(folder, cache, 0, recipes);
    if (recipes.empty()) {
        throw InputError("{} lists no module: it needs a line such as obj-m += NAME.o", makefile_of(folder).string());
    }
    return recipes;
}

}  // namespace verbsim::sim
