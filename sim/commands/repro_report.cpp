// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/commands/repro_report.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <set>

#include "core/base/descriptor.hpp"
#include "core/base/text.hpp"
#include "sim/commands/repro_in_linux.hpp"
#include "sim/module/digest.hpp"
#include "sim/output/page.hpp"
#include "sim/output/reproducer_file.hpp"
#include "sim/reader/reader.hpp"
#include "sim/reader/source/tree.hpp"
#include "sim/workloads/scenarios/catalog.hpp"

namespace verbsim::sim {
namespace {

namespace fs = std::filesystem;

/// Unlike `read_file`, it takes pipes, as in `repro <(dmesg)`.
std::string read_input(const std::string& path) {
    const std::string name = path == "-" ? "standard input" : path;
    const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (file.get() < 0) {
        throw InputError("cannot read {}: {}", name, std::strerror(errno));
    }
    std::string text;
    std::array<char, 1 << 16> block{};
    for (ssize_t count = 0; (count = read(file.get(), block.data(), block.size())) != 0;) {
        if (count < 0) {
            throw InputError("cannot read {}: {}", name, std::strerror(errno));
        }
        if (text.size() + static_cast<std::size_t>(count) > reader::input_limit_bytes) {
            throw InputError("{} is longer than the limit of {} MiB; cut out the part with the report", name,
                             reader::input_limit_bytes >> 20);
        }
        text.append(block.data(), static_cast<std::size_t>(count));
    }
    if (text.starts_with("\x1f\x8b") ||
        text.starts_with("\xfd"
                         "7zXZ") ||
        text.starts_with("\x28\xb5\x2f\xfd")) {
        throw InputError("{} is compressed; unpack it into `verbsim repro -`", name);
    }
    return text;
}

reader::Explanation read_explanation(const Request& request, std::optional<reader::Program>& program) {
    const std::string& path = request.setup.targets.front();
    const std::string text = read_input(path);
    if (const Setup& setup = request.setup; !setup.linux_tree.empty()) {
        program.emplace(reader::supplier_for_tree(setup.linux_tree, setup.patches, request.binaries));
    }
    try {
        return reader::read_report(text, request.report_number, program ? &*program : nullptr);
    } catch (const InputError& error) {
        throw InputError("{}: {}", path == "-" ? "standard input" : path, error.what());
    }
}

/// For the kinds that predict a hang, nothing less than the hang will do.
bool shows(Kind claimed, const Finding& finding) {
    return finding.kind == (predicts_hang(claimed) ? Kind::deadlock : claimed);
}

Verdict search_model(const reader::Explanation& report, const Request& request, SessionSlot& slot) {
    // Schedules refer to this copy. It is named after its contents, so neither an edit nor another report spoils them.
    const fs::path module = fs::path(request.out) / fmt::format("report_{}.c", digest_of(report.source).substr(0, 8));
    try {
        save_reproducer(module, report.source);
    } catch (const InputError& error) {
        throw InputError("{}; choose another folder for the module with --out", error.what());
    }

    Request search = request;
    search.setup.targets = {module.string()};
    if (!search.setup.linux_tree.empty()) {
        // The module uses nothing of a tree's, and the tree may be one that cannot be run.
        search.setup.linux_tree.clear();
        search.setup.patches.clear();
        search.setup.devices.clear();
    }
    search.search.jobs = 1;
    if (!request.keep_going) {
        search.search.ends_search = [&](const Finding& finding) { return shows(report.kind, finding); };
    }
    // One warning comes again from each path that can be the last, and a freed lock cannot be released.
    std::set<Kind> shown;
    if (report.kind == Kind::held_lock_freed) {
        shown.insert(Kind::lock_held_at_exit);
    }
    Verdict verdict = search_and_record(search, search.search, slot,
                                        [&](Kind kind) { return !shown.insert(kind).second && !request.keep_going; });
    verdict.reproduced = std::any_of(verdict.findings.begin(), verdict.findings.end(),
                                     [&](const Reported& entry) { return shows(report.kind, entry.finding()); });

    const std::string& kept = verdict.report_module = request.emit.empty() ? module.string() : request.emit;
    verdict.notes.push_back(fmt::format("The module is {}; try a fix on {} with `verbsim explore`.", shell_quoted(kept),
                                        request.emit.empty() ? "a copy" : "it"));
    if (report.has_distinct) {
        verdict.notes.emplace_back(
            "With `--param distinct=1` its objects differ and are taken in one order, as in a false alarm.");
    }
    return verdict;
}

}  // namespace

bool names_report(const std::string& argument) {
    std::error_code error;
    return find_scenario(argument) == nullptr &&
           (argument == "-" || argument.find_first_of("./") != std::string::npos || fs::exists(argument, error));
}

Verdict repro_report_command(const Request& request, SessionSlot& slot) {
    std::optional<reader::Program> program;
    reader::Explanation report = read_explanation(request, program);
    if (!request.emit.empty() && !report.source.empty()) {
        save_reproducer(request.emit, report.source);
    }
    const std::vector<std::string> devices = program && !report.key_functions.empty()
                                                 ? program->devices_to_run(report.key_functions, report.functions)
                                                 : std::vector<std::string>{};
    Verdict verdict = devices.empty() ? Verdict{} : search_in_linux(report, devices, request, slot);
    verdict.reproduced = verdict.is_in_linux = !verdict.findings.empty();
    if (!verdict.is_in_linux) {
        slot.reset();
    }
    if (!verdict.is_in_linux && !verdict.interrupted && !report.source.empty()) {
        const std::vector<std::string> notes = std::move(verdict.notes);
        verdict = search_model(report, request, slot);
        verdict.notes.insert(verdict.notes.begin(), notes.begin(), notes.end());
    }
    if (report.source.empty() && !verdict.is_in_linux &&
        !(request.emit + request.html + request.trace + request.pcap).empty()) {
        verdict.notes.emplace_back("No circle closes, so there is no module to run and no file was written.");
    }
    if (report.report_count > 1) {
        verdict.notes.push_back(fmt::format("This is report {} of {} in the text; choose another with --report N.",
                                            report.number, report.report_count));
    }
    verdict.report = std::move(report);
    return verdict;
}

}  // namespace verbsim::sim
