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

Diff undoing_since(const std::filesystem::path& tree, const std::string& base) {
    const auto git = [&](std::vector<std::string> words) {
        words.insert(words.begin(),
                     {"git", "--no-optional-locks", "-c", "safe.directory=*", "-c", "diff.autoRefreshIndex=false"});
        return Tool(words, tree).wait();
    };
    if (!git({"rev-parse", "--verify", "--quiet", "--end-of-options", "HEAD"}).succeeded) {
        throw InputError("{} is no git checkout, so check cannot tell what has changed; name the patches",
                         tree.string());
    }
    const Tool::Result commit = git({"rev-parse", "--verify", "--quiet", "--end-of-options", base + "^{commit}"});
    if (!commit.succeeded) {
        throw InputError("--base {} names no commit of {}", base, tree.string());
    }
    // Reversed, a diff has its prefixes the other way round.
    const Tool::Result diff = git({"diff", "-R", "--relative", "--no-color", "--no-ext-diff", "--no-renames",
                                   "--src-prefix=b/", "--dst-prefix=a/", std::string(trimmed(commit.output)), "--"});
    if (!diff.succeeded) {
        throw InputError("git cannot compare {} with {}: {}", tree.string(), base, diff.output);
    }
    return {fmt::format("that goes back to {}", base), diff.output};
}

}  // namespace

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

/// In the kernel's style, a function runs from the blank line before it to the first brace that ends a line of its own.
/// This only steers a search, so another style does no harm.
void FileChange::find_functions(const std::string& text, Side& side) {
    int number = 0;
    int start = 1;
    bool is_inside = false;
    for (const std::string_view line : split(text, '\n')) {
        ++number;
        is_inside = is_inside || line.starts_with('{');
        start = line.empty() && !is_inside ? number : start;
        if (line.starts_with('}') && std::exchange(is_inside, false) &&
            std::any_of(side.hunks.begin(), side.hunks.end(), [&](Lines hunk) {
                return hunk.first < number && hunk.first + std::max(hunk.count - 1, 0) > start;
            })) {
            side.changed_functions.push_back({start, number - start + 1});
        }
    }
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

Change change_of(const std::filesystem::path& tree, std::span<const std::string> patches, const std::string& base) {
    Change change{{}, read_diffs(patches)};
    if (patches.empty()) {
        if (Diff undoing = undoing_since(tree, base); !undoing.text.empty()) {
            change.before.push_back(std::move(undoing));
        }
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
