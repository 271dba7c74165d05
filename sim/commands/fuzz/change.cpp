// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/fuzz/change.hpp"

#include <algorithm>
#include <regex>

#include "core/base/text.hpp"
#include "sim/module/cache.hpp"
#include "sim/module/tool.hpp"
#include "sim/support/files.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

constexpr std::size_t most_source_bytes = std::size_t{64} << 20U;

/// gcc takes the comments out, and expands nothing.
std::string code_of(const ScratchFolder& folder, const char* file) {
    const std::string code =
        Tool({"gcc", "-x", "c", "-w", "-fpreprocessed", "-dD", "-E", "-P", file}, folder.path()).wait().output;
    std::string words;
    for (const std::string_view line : split(code, '\n')) {
        words += trimmed(line).empty() ? "" : std::string(trimmed(line)) + "\n";
    }
    return words;
}

Tool::Result git(const std::filesystem::path& tree, std::vector<std::string> words) {
    words.insert(words.begin(),
                 {"git", "--no-optional-locks", "-c", "safe.directory=*", "-c", "diff.autoRefreshIndex=false"});
    return Tool(words, tree).wait();
}

std::string commit_named(const std::filesystem::path& tree, const std::string& base) {
    if (!git(tree, {"rev-parse", "--verify", "--quiet", "--end-of-options", "HEAD"}).succeeded) {
        throw InputError("{} is no git checkout, so check cannot tell what has changed; name the patches",
                         tree.string());
    }
    const Tool::Result commit = git(tree, {"rev-parse", "--verify", "--quiet", "--end-of-options", base + "^{commit}"});
    if (!commit.succeeded) {
        throw InputError("--base {} names no commit of {}", base, tree.string());
    }
    return std::string(trimmed(commit.output));
}

/// None if the tree is as that commit left it.
std::vector<Diff> undoing_since(const std::filesystem::path& tree, const std::string& commit) {
    // Reversed, a diff has its prefixes the other way round.
    const Tool::Result diff = git(tree, {"diff", "-R", "--relative", "--no-color", "--no-ext-diff", "--no-renames",
                                         "--src-prefix=b/", "--dst-prefix=a/", commit, "--"});
    if (!diff.succeeded) {
        throw InputError("git cannot compare {} with {}: {}", tree.string(), commit, diff.output);
    }
    return diff.output.empty() ? std::vector<Diff>{}
                               : std::vector{Diff{fmt::format("that goes back to {:.12}", commit), diff.output}};
}

void list_commits(const std::filesystem::path& tree, const std::string& base, Change& change) {
    const std::string log = git(tree, {"log", "--first-parent", "--reverse", "--no-show-signature", "--abbrev=12",
                                       "--format=%h (\"%s\")", base + "..HEAD", "--"})
                                .output;
    for (const std::string_view line : split(log, '\n')) {
        if (!line.empty()) {
            change.series.emplace_back(line, [tree, commit = std::string(line.substr(0, line.find(' ')))] {
                return undoing_since(tree, commit);
            });
        }
    }
    if (!change.series.empty() && !undoing_since(tree, "HEAD").empty()) {
        change.series.emplace_back("the changes that are not committed", [] { return std::vector<Diff>{}; });
    }
}

}  // namespace

std::vector<FunctionText> functions_in(std::string_view source) {
    std::vector<FunctionText> functions;
    FunctionText next;
    const char* head = source.data();
    const char* body = nullptr;
    int number = 0;
    for (const std::string_view line : split(source, '\n')) {
        ++number;
        if (body == nullptr && (line.empty() || line.ends_with("*/"))) {
            next.first_line = line.empty() ? number : next.first_line;
            head = line.data() + line.size();
        } else if (body == nullptr && line.starts_with('{')) {
            body = line.data();
        } else if (body != nullptr && line.starts_with('}')) {
            const std::string_view before_bracket(head, std::find(head, body, '('));
            next.name = before_bracket.substr(before_bracket.find_last_of(" *\n\t") + 1);
            next.last_line = number;
            next.body = {std::exchange(body, nullptr), line.data()};
            functions.push_back(next);
            next.first_line = number + 1;
            head = line.data();
        }
    }
    return functions;
}

FileChange::FileChange(const std::string& before, const std::string& after) {
    const Cache cache;
    const ScratchFolder folder = cache.scratch();
    write_file_atomically(folder.path() / "before", before);
    write_file_atomically(folder.path() / "after", after);
    changes_code_ = code_of(folder, "before") != code_of(folder, "after");
    const std::string diff = Tool({"diff", "--text", "-U0", "before", "after"}, folder.path()).wait().output;
    const std::regex heading(R"(^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)");
    for (const std::string_view line : split(diff, '\n')) {
        if (std::cmatch numbers;
            line.starts_with("@@") && std::regex_search(line.begin(), line.end(), numbers, heading)) {
            before_.hunks.push_back({std::stoi(numbers[1]), numbers[2].matched ? std::stoi(numbers[2]) : 1});
            after_.hunks.push_back({std::stoi(numbers[3]), numbers[4].matched ? std::stoi(numbers[4]) : 1});
        }
    }
    find_functions(before, before_);
    find_functions(after, after_);
}

void FileChange::find_functions(const std::string& text, Side& side) {
    for (const FunctionText& function : functions_in(text)) {
        if (std::any_of(side.hunks.begin(), side.hunks.end(), [&](Lines hunk) {
                return hunk.first < function.last_line &&
                       hunk.first + std::max(hunk.count - 1, 0) > function.first_line;
            })) {
            side.changed_functions.push_back({function.first_line, function.last_line - function.first_line + 1});
            changed_names_.insert(function.name);
        }
    }
}

bool FileChange::is_at_change(int line, bool after) const {
    const std::vector<Lines>& hunks = (after ? after_ : before_).hunks;
    return std::any_of(hunks.begin(), hunks.end(),
                       [line](Lines hunk) { return line >= hunk.first - 1 && line <= hunk.first + hunk.count + 1; });
}

std::set<int> FileChange::changed_lines() const {
    std::set<int> lines;
    for (const Lines& hunk : after_.hunks) {
        for (int line = hunk.first; line < hunk.first + std::max(hunk.count, 1); ++line) {
            lines.insert(line);
        }
    }
    return lines;
}

bool FileChange::is_in_changed_function(int line, bool after) const {
    const std::vector<Lines>& functions = (after ? after_ : before_).changed_functions;
    return std::any_of(functions.begin(), functions.end(), [line](Lines function) {
        return line >= function.first && line < function.first + function.count;
    });
}

int FileChange::moved(int line, bool to_after) const {
    const std::vector<Lines>& from = (to_after ? before_ : after_).hunks;
    const std::vector<Lines>& to = (to_after ? after_ : before_).hunks;
    int shift = 0;
    for (std::size_t index = 0; index < from.size() && line >= from[index].first + (from[index].count == 0 ? 1 : 0);
         ++index) {
        if (line < from[index].first + from[index].count) {
            return to[index].first + std::min(line - from[index].first, std::max(to[index].count - 1, 0));
        }
        shift += to[index].count - from[index].count;
    }
    return line + shift;
}

std::string Change::first_where(const std::function<bool(const std::vector<Diff>&)>& shows) const {
    if (series.size() < 2) {
        return "";
    }
    return std::partition_point(series.begin(), series.end() - 1,
                                [&](const auto& patch) {
                                    try {
                                        return !shows(patch.second());
                                    } catch (const InputError&) {
                                        // A patch that does not compile by itself cannot be blamed.
                                        return true;
                                    }
                                })
        ->first;
}

Change change_of(const std::filesystem::path& tree, std::span<const std::string> patches, const std::string& base) {
    Change change{{}, read_diffs(patches)};
    if (patches.empty()) {
        const std::string commit = commit_named(tree, base);
        change.before = undoing_since(tree, commit);
        list_commits(tree, commit, change);
    }
    for (auto end = change.after.begin(); end != change.after.end(); ++end) {
        change.series.emplace_back(end->title, [diffs = std::vector(change.after.begin(), end + 1)] { return diffs; });
    }
    const Cache cache;
    for (const auto& [name, patched] : apply_diffs(tree, patches.empty() ? change.before : change.after, cache)) {
        std::error_code error;
        const std::string own =
            std::filesystem::is_regular_file(tree / name, error) ? read_file(tree / name, most_source_bytes) : "";
        const std::string other = patched.value_or("");
        const std::string file = std::filesystem::path(name).filename();
        if (own == other) {
            continue;
        }
        if (name.ends_with(".c") || name.ends_with(".h")) {
            change.files.emplace(name, patches.empty() ? FileChange(other, own) : FileChange(own, other));
        } else if (!name.starts_with("Documentation/") &&
                   (file.starts_with("Makefile") || file.starts_with("Kbuild") || file.starts_with("Kconfig") ||
                    file.ends_with(".S") || file.ends_with(".rs"))) {
            change.build_files.push_back(name);
        }
    }
    return change;
}

}  // namespace verbsim::sim
