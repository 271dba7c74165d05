// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/diff.hpp"

#include <algorithm>
#include <regex>
#include <set>

#include "core/base/text.hpp"
#include "sim/module/cache.hpp"
#include "sim/module/tool.hpp"
#include "sim/support/files.hpp"
#include "sim/support/strings.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_patch_bytes = std::size_t{64} << 20U;

/// The files directly in a folder, by name.
std::set<fs::path> files_in(const fs::path& folder) {
    std::set<fs::path> files;
    for (const fs::directory_entry& each : fs::directory_iterator(folder)) {
        if (each.is_regular_file()) {
            files.insert(each.path());
        }
    }
    return files;
}

/// Without what precedes it, in which `patch` would take a quoted or indented diff for one to apply. Empty if there is
/// none.
std::string diff_in(const std::string& text) {
    const std::string lines = "\n" + text + (text.ends_with('\n') ? "" : "\n");
    const std::size_t new_name = lines.find("\n+++ ");
    const std::size_t start = std::min(lines.find("\ndiff --git "),
                                       new_name == std::string::npos ? new_name : lines.rfind("\n--- ", new_name));
    return start == std::string::npos ? "" : lines.substr(start + 1);
}

bool is_mail(const std::string& text) {
    const std::string head = "\n" + text.substr(0, text.find("\n\n"));
    return head.starts_with("\nFrom ") || head.find("\nSubject:") != std::string::npos;
}

/// git undoes each mail's encoding. A cover letter gives a Diff with no text.
std::vector<Diff> diffs_in_mails(const fs::path& file, const std::string& text) {
    const Cache cache;
    const ScratchFolder scratch = cache.scratch();
    const std::string failure = "git cannot read the mail in " + file.string();
    write_file_atomically(scratch.path() / "mailbox", text);
    fs::create_directory(scratch.path() / "mails");
    Tool({"git", "mailsplit", "-b", "-omails", "mailbox"}, scratch.path()).output_or_throw(failure);

    // A reply or a cover letter may show a diff too.
    const std::regex is_reply("^(re|aw):", std::regex::icase);
    const std::regex is_cover_letter(R"(^\[[^\]]*\b0+/\d+[^\]]*\])");
    std::vector<Diff> diffs;
    const std::set<fs::path> mails = files_in(scratch.path() / "mails");
    for (const fs::path& mail : mails) {
        const std::string headers =
            "\n" + Tool({"git", "mailinfo", "-k", "message", "diff"}, scratch.path(), {.input = mail})
                       .output_or_throw(failure);
        constexpr std::string_view lead = "\nSubject: ";
        constexpr std::size_t longest_subject = 200;
        std::string subject = headers.substr(std::min(headers.find(lead), headers.size() - 1) + 1);
        subject = subject.substr(0, std::min(subject.find('\n'), longest_subject)).erase(0, lead.size() - 1);
        const std::string diff = diff_in(with_plain_line_ends(read_file(scratch.path() / "diff", most_patch_bytes)));
        if (std::regex_search(subject, is_cover_letter)) {
            diffs.emplace_back();
        } else if (!diff.empty() && (mails.size() == 1 || !std::regex_search(subject, is_reply))) {
            diffs.push_back({fmt::format("\"{}\" in {}", subject, file.string()), diff});
        }
    }
    return diffs;
}

std::vector<Diff> diffs_in(const fs::path& path) {
    std::vector<Diff> diffs;
    const bool is_folder = fs::is_directory(path);
    for (const fs::path& file : is_folder ? files_in(path) : std::set{path}) {
        if (is_folder && file.extension() != ".patch" && file.extension() != ".diff") {
            continue;
        }
        const std::string text = with_plain_line_ends(read_file(file, most_patch_bytes));
        if (is_mail(text)) {
            const std::vector<Diff> more = diffs_in_mails(file, text);
            diffs.insert(diffs.end(), more.begin(), more.end());
        } else if (std::string diff = diff_in(text); !diff.empty()) {
            diffs.push_back({file, std::move(diff)});
        }
    }
    if (diffs.empty()) {
        throw InputError("{} holds no unified diff. With --linux, --patch takes a diff or a mailed patch{}",
                         path.string(), path.extension() == ".c" ? "; a .c file patches the built-in core" : "");
    }
    return diffs;
}

/// The files that the diff may be about, each without its first `strip` folders.
std::set<std::string> files_named_in(std::string_view diff, int strip) {
    std::set<std::string> names;
    const auto add = [&](std::string_view name, int folders) {
        for (; folders > 0 && name.find('/') != std::string_view::npos; --folders) {
            name.remove_prefix(name.find('/') + 1);
        }
        const std::string path = fs::path(name.substr(0, name.find('\t'))).lexically_normal();
        if (!path.starts_with('/') && !path.starts_with("..")) {
            names.insert(path);
        }
    };
    for (const std::string_view line : split(diff, '\n')) {
        if (line.starts_with("--- ") || line.starts_with("+++ ") || line.starts_with("diff --git ")) {
            const std::vector<std::string_view> words = split(line, ' ');
            std::for_each(words.begin() + 1, words.end(), [&](std::string_view word) { add(word, strip); });
        }
    }
    return names;
}

/// Patches copies of the files.
class Patcher {
public:
    Patcher(fs::path tree, const Cache& cache)
        : tree_(std::move(tree)), scratch_(cache.scratch()), copies_(scratch_.path() / "files") {
        fs::create_directory(copies_);
    }

    void apply(const Diff& diff) {
        const int strip = folders_to_strip(diff);
        for (const std::string& name : files_named_in(diff.text, strip)) {
            if (is_file(tree_ / name) && copied_.insert(name).second) {
                write_file_atomically(copies_ / name, read_file(tree_ / name, most_patch_bytes));
            }
        }
        write_file_atomically(scratch_.path() / "diff", diff.text);
        const Tool::Result result = Tool({"patch", "--batch", "--forward", "--fuzz=0", "--no-backup-if-mismatch",
                                          "--unified", fmt::format("--strip={}", strip), "--input=../diff"},
                                         copies_)
                                        .wait();
        if (!result.succeeded) {
            throw InputError("the patch {} does not apply to {}:{}", diff.title, tree_.string(), causes(result.output));
        }
    }

    [[nodiscard]] PatchedFiles result() const {
        PatchedFiles files;
        for (const std::string& name : copied_) {
            files[name] = std::nullopt;
        }
        for (const fs::directory_entry& each : fs::recursive_directory_iterator(copies_)) {
            if (each.is_regular_file()) {
                files[each.path().lexically_relative(copies_)] = read_file(each.path(), most_patch_bytes);
            }
        }
        return files;
    }

private:
    static bool is_file(const fs::path& path) {
        std::error_code error;
        return fs::is_regular_file(path, error);
    }

    /// git's a/ and b/ are one, but not every diff has them.
    [[nodiscard]] int folders_to_strip(const Diff& diff) const {
        if (diff.text.find("\n+++ b/") != std::string::npos) {
            return 1;
        }
        for (const int strip : {0, 1, 2, 3}) {
            const std::set<std::string> names = files_named_in(diff.text, strip);
            if (std::any_of(names.begin(), names.end(), [&](const std::string& name) {
                    return is_file(tree_ / name) || is_file(copies_ / name);
                })) {
                return strip;
            }
        }
        return 1;
    }

    /// What `patch` said, and the start of the hunks that it rejected.
    [[nodiscard]] std::string causes(const std::string& output) const {
        constexpr std::size_t most_lines = 60;
        std::string text = output;
        for (const fs::directory_entry& each : fs::recursive_directory_iterator(copies_)) {
            text += each.path().extension() == ".rej" ? read_file(each.path(), most_patch_bytes) : "";
        }
        std::string shown;
        std::size_t count = 0;
        for (const std::string_view line : split(text, '\n')) {
            if (!line.empty() && !line.starts_with("Perhaps you") && ++count <= most_lines) {
                shown.append("\n  ").append(line.substr(0, line.find(" -- saving rejects")));
            }
        }
        return shown;
    }

    fs::path tree_;
    ScratchFolder scratch_;
    fs::path copies_;
    std::set<std::string> copied_;
};

}  // namespace

std::vector<Diff> read_diffs(std::span<const std::string> paths) {
    std::vector<Diff> diffs;
    for (const std::string& path : paths) {
        const std::vector<Diff> more = diffs_in(path);
        diffs.insert(diffs.end(), more.begin(), more.end());
    }
    if (std::erase_if(diffs, [](const Diff& diff) { return diff.text.empty(); }) != 0 && diffs.empty()) {
        throw InputError("{} has only a cover letter; give the patches of its series too", paths.front());
    }
    return diffs;
}

PatchedFiles apply_diffs(const fs::path& tree, std::span<const Diff> diffs, const Cache& cache) {
    if (diffs.empty()) {
        return {};
    }
    Patcher patcher(tree, cache);
    for (const Diff& diff : diffs) {
        patcher.apply(diff);
    }
    return patcher.result();
}

}  // namespace verbsim::sim
