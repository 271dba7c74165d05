// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/kbuild.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>

#include "core/base/text.hpp"
#include "sim/module/digest.hpp"
#include "sim/module/make.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_folder = 8;

/// Prints "verbsim-unit MODULE.o PART.o FLAG..." for each object file, "verbsim-link MODULE.o FLAG..." for each module,
/// and "verbsim-folder NAME" for each subfolder.
constexpr std::string_view kbuild_rules = R"(
KBUILD_CFLAGS += $(subdir-ccflags-y)
verbsim-parts = $(or $(strip $($(1:.o=-objs)) $($(1:.o=-y)) $($(1:.o=-m))),$(1))
verbsim-common = $(filter-out $(ccflags-remove-y),$(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) $(ccflags-y) $(EXTRA_CFLAGS))
verbsim-flags = $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(filter-out $(CFLAGS_REMOVE_$(1)),$(verbsim-common) $(CFLAGS_$(1))) \
	$(KBUILD_CFLAGS_MODULE) $(CFLAGS_MODULE)
verbsim-units = $(foreach part,$(call verbsim-parts,$(1)),$(info verbsim-unit $(1) $(part) $(call verbsim-flags,$(part))))\
	$(info verbsim-link $(1) $(ldflags-y) $(EXTRA_LDFLAGS) $(LDFLAGS_$(1)))
verbsim-describe = $(foreach each,$(obj-m) $(obj-y) $(addsuffix /,$(subdir-m) $(subdir-y)),\
	$(if $(filter %/,$(each)),$(info verbsim-folder $(each)),$(call verbsim-units,$(each))))
)";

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

/// For a folder in a kernel tree, the flag that adds the tree's RDMA UAPI headers after verbsim's own. They are seen
/// through links in the cache, because the headers beside them would stand in for kernel headers that verbsim lacks.
std::optional<std::string> uapi_flag_for(const fs::path& folder, const Cache& cache) {
    std::error_code error;
    for (fs::path tree = fs::weakly_canonical(folder, error); tree.has_relative_path(); tree = tree.parent_path()) {
        const fs::path headers = tree / "include/uapi/rdma";
        if (fs::is_directory(headers, error)) {
            const fs::path links = cache.use("trees/" + digest_of(headers.native()));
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

/// Those that change which symbol a name means. The others are about a real kernel's layout.
std::vector<std::string> symbol_flags(std::span<const std::string> flags) {
    std::vector<std::string> kept;
    for (std::size_t at = 0; at < flags.size(); ++at) {
        const std::string name = flags[at].substr(0, flags[at].find('='));
        if (name == "--wrap" || name == "-wrap" || name == "--defsym" || name == "-defsym") {
            kept.push_back(name == flags[at] && at + 1 < flags.size() ? name + "=" + flags[++at] : flags[at]);
        }
    }
    return kept;
}

class KbuildReader {
public:
    KbuildReader(Build& build, const std::string& top, bool is_core)
        : build_(build),
          roots_(build.headers.roots),
          top_(top),
          cwd_(empty_module("", top, build.headers).folder),
          is_core_(is_core) {}

    std::vector<Recipe> read() {
        Inheritance first{build_.headers.variables, {}};
        if (!build_.headers.are_of_a_tree()) {
            if (const auto flag = uapi_flag_for(roots_.path_of(top_), build_.cache)) {
                first.flags.push_back(*flag);
            }
        }
        collect(top_, first, 0);
        if (recipes_.empty()) {
            throw InputError("{} lists no module: it needs a line such as obj-m += NAME.o",
                             roots_.shown(makefile_of(top_)));
        }
        return std::move(recipes_);
    }

private:
    /// What a folder has from those above it.
    struct Inheritance {
        Variables variables;
        /// What a kernel's configuration would define for the options that select the modules.
        std::vector<std::string> flags;
        std::set<std::string> selectors = {};
    };

    [[nodiscard]] std::string makefile_of(const std::string& folder) const {
        for (const char* name : {"/Kbuild", "/Makefile"}) {
            if (std::error_code error; fs::exists(roots_.path_of(folder + name), error)) {
                return folder + name;
            }
        }
        throw InputError("the folder {} has no Kbuild or Makefile; name a .c file in it, or add one with obj-m",
                         roots_.shown(folder));
    }

    [[nodiscard]] std::string relative(const std::string& name) const {
        return fs::path(name).lexically_relative(cwd_);
    }

    void select_modules(const std::string& makefile, Inheritance& inheritance) const {
        const std::string text = read_source(roots_.path_of(makefile));
        std::set<std::string> named = options_after("obj-$(", text);
        named.merge(options_after("obj-${", text));
        for (const std::string& option : named) {
            if (!build_.headers.options.contains(option) && inheritance.selectors.insert(option).second) {
                inheritance.flags.push_back("-D" + option + "_MODULE=1");
            }
        }
    }

    void collect(const std::string& folder, Inheritance inheritance, int depth) {
        const std::string makefile = makefile_of(folder);
        if (depth > deepest_folder) {
            throw InputError("{} is more than {} folders deep; does a folder list itself?", roots_.shown(makefile),
                             deepest_folder);
        }
        if (!is_core_) {
            select_modules(makefile, inheritance);
        }
        std::string prelude =
            fmt::format("src := {0}\nobj := {0}\nM := {1}\nKBUILD_EXTMOD := {1}\n", relative(folder), relative(top_));
        if (build_.headers.are_of_a_tree()) {
            prelude += fmt::format("srctree := {}\nobjtree := {}\n", cwd_ == Roots::tree_name ? "." : Roots::tree_name,
                                   Roots::generated_name);
        }
        for (const std::string& option : inheritance.selectors) {
            prelude += option + " := m\n";
        }
        const MakeAnswer answer =
            ask_make(build_, {cwd_, relative(makefile), inheritance.variables, prelude,
                              (is_core_ ? "obj-y :=\n" : "") + std::string(kbuild_rules), is_core_});
        inheritance.variables = answer.exported;
        std::set<std::string> subfolders;
        for (const std::vector<std::string>& words : answer.lines) {
            if (words.size() == 2 && words[0] == "verbsim-folder" && subfolders.insert(words[1]).second) {
                collect((fs::path(folder) / words[1]).lexically_normal().parent_path(), inheritance, depth + 1);
            } else if (words.size() >= 3 && words[0] == "verbsim-unit") {
                std::vector<std::string> flags(words.begin() + 3, words.end());
                flags.insert(flags.end(), inheritance.flags.begin(), inheritance.flags.end());
                add_unit(recipe_for(words[1], folder), makefile, words[2], std::move(flags));
            } else if (words.size() >= 3 && words[0] == "verbsim-link") {
                recipe_for(words[1], folder).link_flags = symbol_flags(std::span(words).subspan(2));
            }
        }
    }

    Recipe& recipe_for(const std::string& object, const std::string& folder) {
        const std::string name = module_name_from(fs::path(object).stem().string());
        const auto [known, is_new] = positions_.try_emplace({folder, name}, recipes_.size());
        if (is_new) {
            Recipe& recipe = recipes_.emplace_back(empty_module(name, folder, build_.headers));
            recipe.folder = cwd_;
            recipe.is_core = is_core_;
        }
        return recipes_[known->second];
    }

    void add_unit(Recipe& recipe, const std::string& makefile, const std::string& object,
                  std::vector<std::string> flags) const {
        const std::string name = (fs::path(makefile).parent_path() / object).replace_extension(".c").lexically_normal();
        if (!object.ends_with(".o") || build_.files.at(name).stamp == 0) {
            throw InputError("{}{} lists {}, but there is no {}{}", is_core_ ? "the tree is incomplete: " : "",
                             roots_.shown(makefile), object, roots_.shown(name),
                             is_core_ ? "" : "; verbsim builds C sources only");
        }
        const auto is_same = [&](const Recipe::Unit& unit) { return unit.source == name; };
        if (std::none_of(recipe.units.begin(), recipe.units.end(), is_same)) {
            recipe.units.push_back({name, std::move(flags)});
        }
    }

    Build& build_;
    const Roots& roots_;
    std::string top_;
    std::string cwd_;
    bool is_core_;
    std::vector<Recipe> recipes_;
    /// By folder and name.
    std::map<std::pair<std::string, std::string>, std::size_t> positions_;
};

}  // namespace

std::vector<Recipe> recipes_of_folder(Build& build, const std::string& folder) {
    return KbuildReader(build, folder, false).read();
}

std::vector<Recipe> recipes_of_core_folder(Build& build, const std::string& folder) {
    return KbuildReader(build, folder, true).read();
}

}  // namespace verbsim::sim
