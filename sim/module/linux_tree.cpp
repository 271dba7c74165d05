// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/linux_tree.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/base/text.hpp"
#include "core/check/memory.hpp"
#include "sim/module/configure.hpp"
#include "sim/module/digest.hpp"
#include "sim/module/kbuild.hpp"
#include "sim/module/make.hpp"
#include "sim/support/files.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_makefile_bytes = std::size_t{16} << 20U;

/// Prints "verbsim-variable NAME WORD..." for each variable that is no flag.
constexpr std::string_view plan_rules = R"(
export VERBSIM_CFLAGS VMLINUX_CFLAGS GLUE_CFLAGS KBUILD_CFLAGS_KERNEL
verbsim-describe = $(foreach each,$(filter oldest newest %-y modules-% beside-% CFLAGS_% LDFLAGS_%,$(.VARIABLES)),\
	$(info verbsim-variable $(each) $($(each))))
)";

std::string own_folder() {
    return std::string(Roots::verbsim_name) + "/core/linux";
}

/// The lines NAME = VALUE of a makefile, as far as they can be read without make. The first of a name counts.
Variables plain_settings(const fs::path& makefile) {
    const std::string text = with_plain_line_ends(read_file(makefile, most_makefile_bytes));
    Variables settings;
    for (const std::string_view line : split(text, '\n')) {
        if (const std::size_t equals = line.find('='); equals != std::string_view::npos) {
            settings.emplace(line.substr(0, line.find_first_of(" =")),
                             line.substr(std::min(line.find_first_not_of(' ', equals + 1), line.size())));
        }
    }
    return settings;
}

fs::path top_of_tree(const fs::path& path) {
    std::error_code error;
    fs::path top = fs::canonical(path, error);
    if (error) {
        throw InputError("cannot read the Linux tree {}: {}", path.string(), error.message());
    }
    if (fs::exists(top / "Makefile", error) && plain_settings(top / "Makefile").contains("PATCHLEVEL")) {
        return top;
    }
    throw InputError("{} is not the top of a Linux source tree: it has no Makefile that states a version{}",
                     path.string(),
                     fs::is_symlink(top / "source", error)
                         ? ". It looks like a build folder, whose tree is " + (path / "source").string()
                         : "");
}

/// Counts releases. A series ends at its 19th.
long release_number(const std::string& version) {
    constexpr long releases_in_a_series = 20;
    char* rest = nullptr;
    const long series = std::strtol(version.c_str(), &rest, 10);
    return series * releases_in_a_series + (*rest == '.' ? std::strtol(rest + 1, nullptr, 10) : 0);
}

bool matches_pattern(std::string_view name, std::string_view pattern) {
    const std::size_t wildcard = pattern.find('%');
    return wildcard == std::string_view::npos
               ? name == pattern
               : name.starts_with(pattern.substr(0, wildcard)) && name.ends_with(pattern.substr(wildcard + 1));
}

std::string source_of(const std::string& object) {
    return name_from(Roots::tree_name, fs::path(object).replace_extension(".c").native());
}

}  // namespace

TreeView view_of(const fs::path& path, std::span<const Diff> diffs, const Cache& cache) {
    const fs::path top = top_of_tree(path);
    return {top, apply_diffs(top, diffs, cache), cache};
}

LinuxTree::LinuxTree(const fs::path& path, std::span<const Diff> diffs, const Cache& cache)
    : cache_(cache), view_(view_of(path, diffs, cache)) {
    Variables top = plain_settings(view_.path() / "Makefile");
    const std::string release =
        fmt::format("{}.{}.{}{}", top["VERSION"], top["PATCHLEVEL"], top["SUBLEVEL"], top["EXTRAVERSION"]);
    headers_ = {.name = "Linux " + release, .roots = {view_.tree(), view_.path()}};
    headers_.variables = {{"KERNELRELEASE", release},
                          {"VERSION", top["VERSION"]},
                          {"PATCHLEVEL", top["PATCHLEVEL"]},
                          {"SUBLEVEL", top["SUBLEVEL"]}};
    // Once to learn whether the tree is worth configuring, and again with its options.
    const Variables version = headers_.variables;
    read_plan();
    check_version();
    for (const std::string& file : list("required-y")) {
        if (std::error_code error; !fs::exists(view_.path() / file, error)) {
            throw InputError("the tree {} is incomplete: it has no {}. verbsim needs Linux's whole source",
                             view_.tree().string(), file);
        }
    }
    Build build(cache, headers_);
    headers_.roots.generated = configure_tree(build);
    headers_.options = plain_settings(headers_.roots.generated / "include/config/auto.conf");
    headers_.options_header = std::string(Roots::generated_name) + "/include/generated/autoconf.h";
    headers_.variables = version;
    read_plan();

    headers_.folders = search_path_of(shell_words(headers_.variable("LINUXINCLUDE")), own_folder());
    headers_.folders.push_back(std::string(Roots::verbsim_name) + "/core/abi");
    for (const std::string& object : list("module-glue-y")) {
        headers_.module_glue.push_back(source_of(object));
    }
    constexpr std::string_view beside = "beside-";
    for (const auto& [variable, others] : plan_) {
        if (variable.starts_with(beside)) {
            const std::string object = variable.substr(beside.size());
            Headers::Needs& needs = headers_.needs[source_of(object)];
            needs.flags = list("CFLAGS_" + object);
            std::transform(others.begin(), others.end(), std::back_inserter(needs.sources), source_of);
        }
    }
}

void LinuxTree::read_plan() {
    Build build(cache_, headers_);
    const std::string prelude =
        fmt::format("srctree := {}\nobjtree := {}\nverbsim := {}\nVERBSIM_CHECKS := {}\n", Roots::tree_name,
                    Roots::generated_name, own_folder(), check::needs_hooks() ? "y" : "");
    const MakeAnswer answer = ask_make(build, {std::string(Roots::tree_name), own_folder() + "/Kbuild.mk",
                                               headers_.variables, prelude, std::string(plan_rules), true});
    headers_.variables = answer.exported;
    plan_.clear();
    for (const std::vector<std::string>& words : answer.lines) {
        if (words.front() == "verbsim-variable") {
            plan_[words.at(1)].assign(words.begin() + 2, words.end());
        }
    }
}

const std::vector<std::string>& LinuxTree::list(const std::string& variable) const {
    static const std::vector<std::string> none;
    const auto found = plan_.find(variable);
    return found != plan_.end() ? found->second : none;
}

void LinuxTree::check_version() const {
    // Developers work on the next release, which seldom differs much.
    constexpr long releases_ahead = 3;
    const std::string& oldest = list("oldest").at(0);
    const std::string& newest = list("newest").at(0);
    const long number = release_number(release());
    if (number < release_number(oldest) || number > release_number(newest) + releases_ahead) {
        throw InputError("the tree {} is too {}: it is {}, and this verbsim runs Linux {} to {}", view_.tree().string(),
                         number < release_number(oldest) ? "old" : "new", headers_.name, oldest, newest);
    }
    if (number > release_number(newest)) {
        fmt::print(stderr, "verbsim: {} may be too new, since this verbsim knows Linux {} to {}; trying it\n",
                   headers_.name, oldest, newest);
    }
}

Recipe LinuxTree::vmlinux(Build& build) const {
    using Role = Recipe::Unit::Role;
    const std::string top(Roots::tree_name);
    Recipe recipe{
        .name = "vmlinux", .folder = top, .home = top, .link_flags = list("LDFLAGS_vmlinux"), .is_core = true};
    std::vector<std::string> usual;
    for (const char* name :
         {"NOSTDINC_FLAGS", "LINUXINCLUDE", "KBUILD_CPPFLAGS", "KBUILD_CFLAGS", "KBUILD_CFLAGS_KERNEL"}) {
        const std::vector<std::string> words = shell_words(headers_.variable(name));
        usual.insert(usual.end(), words.begin(), words.end());
    }
    for (const auto& [variable, role] : {std::pair{"vmlinux-y", Role::plain}, {"helpers-y", Role::helper}}) {
        for (const std::string& object : list(variable)) {
            Recipe::Unit unit{source_of(object), usual, {}, is_within(object, own_folder()) ? Role::glue : role};
            if (!build.files.at(unit.source).is_regular) {
                throw InputError("the tree is incomplete: there is no {}", headers_.roots.shown(unit.source));
            }
            for (const std::string& flag : list("CFLAGS_REMOVE_" + object)) {
                std::erase(unit.flags, flag);
            }
            unit.last_flags =
                shell_words(headers_.variable(unit.role == Role::glue ? "GLUE_CFLAGS" : "VMLINUX_CFLAGS"));
            const std::vector<std::string>& own = list("CFLAGS_" + object);
            unit.last_flags.insert(unit.last_flags.end(), own.begin(), own.end());
            recipe.units.push_back(std::move(unit));
        }
    }
    return recipe;
}

std::string LinuxTree::device_names() const {
    constexpr std::string_view prefix = "modules-";
    std::string names;
    for (const auto& [variable, words] : plan_) {
        if (variable.starts_with(prefix) && variable != "modules-y") {
            names += variable.substr(prefix.size()) + ", ";
        }
    }
    return names;
}

std::vector<Recipe> LinuxTree::recipes(Build& build, std::span<const std::string> devices) const {
    std::vector<Recipe> recipes{vmlinux(build)};
    std::vector<std::string> folders = list("modules-y");
    for (const std::string& device : devices) {
        if (device == "y" || list("modules-" + device).empty()) {
            throw InputError(
                "with --linux there is no device {}, since mock devices are the built-in core's; use {}or a driver's "
                "folder",
                device, device_names());
        }
        for (const std::string& folder : list("modules-" + device)) {
            if (std::find(folders.begin(), folders.end(), folder) == folders.end()) {
                folders.push_back(folder);
            }
        }
    }
    for (const std::string& folder : folders) {
        for (Recipe& recipe : recipes_of_core_folder(build, name_from(Roots::tree_name, folder))) {
            recipes.push_back(std::move(recipe));
        }
    }
    return recipes;
}

bool LinuxTree::may_import(const Export& symbol) const {
    const std::vector<std::string>& patterns = list("imports-y");
    return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
        // The built-in core's take structures of another layout, so no wildcard covers them.
        return symbol.exporter == Exporter::kernel ? matches_pattern(symbol.name, pattern) : pattern == symbol.name;
    });
}

bool LinuxTree::exports(const std::string& name) {
    // The search reads the whole tree. An export that has since gone only turns an error at load into one when it is
    // called, so the list is kept until it lacks a name.
    const std::string entry = "memos/" + Digest().add("exports").add(headers_.name).hex();
    const auto is_listed = [&] { return exported_names_->find("\n" + name + "\n") != std::string::npos; };
    if (!exported_names_) {
        exported_names_ = cache_.read(entry).value_or("");
    }
    if (!is_listed() && !std::exchange(has_searched_exports_, true)) {
        exported_names_ = "\n" + Tool({"grep", "-RshoP", "--include=*.[cS]", "--exclude-dir=.*", "--exclude-dir=tools",
                                       "--exclude-dir=gpu", "--exclude-dir=sound", "--exclude-dir=Documentation",
                                       R"(EXPORT_\w*SYMBOL\w*\(\s*\K\w+)"},
                                      Roots::tree_name, Build(cache_, headers_).tool_options())
                                     .wait()
                                     .output;
        cache_.write(entry, *exported_names_);
    }
    return is_listed();
}

}  // namespace verbsim::sim
