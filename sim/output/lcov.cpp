// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/output/lcov.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "sim/module/coverage.hpp"
#include "sim/module/tool.hpp"
#include "sim/support/files.hpp"
#include "sim/support/output_file.hpp"

namespace verbsim::sim {
namespace {

const OutputKind coverage_file{"coverage that verbsim wrote",
                               [](std::string_view head) { return head.starts_with("TN:verbsim\n"); }};
const OutputKind coverage_index{"a page of coverage that verbsim wrote", [](std::string_view head) {
                                    return head.find("<title>LCOV - verbsim</title>") != std::string_view::npos;
                                }};

std::size_t lines_hit(const FileCoverage& file) {
    return static_cast<std::size_t>(std::count_if(file.runs_by_line.begin(), file.runs_by_line.end(),
                                                  [](const auto& line) { return line.second != 0; }));
}

std::string lcov_record(const std::string& path, const FileCoverage& file) {
    std::string text = fmt::format("TN:verbsim\nSF:{}\n", path);
    std::size_t functions_hit = 0;
    for (const auto& [name, function] : file.functions) {
        text += fmt::format("FN:{},{}\n", function.line, name);
    }
    for (const auto& [name, function] : file.functions) {
        text += fmt::format("FNDA:{},{}\n", function.calls, name);
        functions_hit += function.calls != 0 ? 1 : 0;
    }
    text += fmt::format("FNF:{}\nFNH:{}\n", file.functions.size(), functions_hit);
    for (const auto& [line, runs] : file.runs_by_line) {
        text += fmt::format("DA:{},{}\n", line, runs);
    }
    return text + fmt::format("LF:{}\nLH:{}\nend_of_record\n", file.runs_by_line.size(), lines_hit(file));
}

bool has_genhtml() {
    try {
        find_tool("genhtml");
        return true;
    } catch (const InputError&) {
        return false;
    }
}

}  // namespace

void refuse_to_replace_coverage(const std::filesystem::path& folder) {
    refuse_to_replace(folder / "coverage.info", coverage_file);
    std::error_code error;
    const std::filesystem::path pages = folder / "coverage";
    if (std::filesystem::exists(pages, error) && !std::filesystem::is_empty(pages, error) &&
        !(std::filesystem::exists(pages / "index.html", error) && may_replace(pages / "index.html", coverage_index))) {
        throw InputError(
            "{} exists and is not the pages that verbsim wrote, so it is left as it is; remove it, or choose another "
            "folder with --out",
            pages.string());
    }
}

std::string save_coverage(const std::filesystem::path& folder) {
    refuse_to_replace_coverage(folder);
    std::string text;
    std::size_t lines = 0;
    std::size_t hit = 0;
    for (const auto& [path, file] : coverage_so_far()) {
        text += lcov_record(path, file);
        lines += file.runs_by_line.size();
        hit += lines_hit(file);
    }
    if (lines == 0) {
        throw InputError("--coverage measures your own modules and drivers, and none was loaded");
    }
    write_file_atomically(folder / "coverage.info", text);
    const std::string summary =
        fmt::format("Coverage: {} of {} ({:.1f}%), in {}", counted(hit, "line"), counted(lines, "line"),
                    100.0 * static_cast<double>(hit) / static_cast<double>(lines), (folder / "coverage.info").string());
    if (!has_genhtml()) {
        return summary + "; install lcov to get pages too.";
    }
    Tool({"genhtml", "--quiet", "--title", "verbsim", "coverage.info", "--output-directory", "coverage"}, folder)
        .output_or_throw("genhtml cannot make the coverage pages");
    return fmt::format("{} and {}.", summary, (folder / "coverage/index.html").string());
}

}  // namespace verbsim::sim
