// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/coverage.hpp"

#include <elf.h>

#include <algorithm>
#include <set>

#include "sim/module/block_counters.hpp"
#include "sim/module/debug_info.hpp"
#include "sim/module/loaded_objects.hpp"

namespace verbsim::sim {
namespace {

/// The end of a block's call, which is relocated.
constexpr std::uint64_t operand_bytes = 4;

/// How often each block ran, by the file's address of its start.
std::map<std::uint64_t, std::uint64_t> runs_by_block(const CountedModule& module, const ElfFile& file) {
    std::uint64_t first_address = UINT64_MAX;
    for (const ElfFile::Segment& segment : file.segments()) {
        first_address = segment.type == PT_LOAD ? std::min(first_address, segment.start) : first_address;
    }
    std::map<std::uint64_t, std::uint64_t> blocks;
    for (const ElfFile::Relocation& relocation : file.relocations()) {
        if (!relocation.dynamic && (relocation.symbol.ends_with("__sanitizer_cov_trace_pc") ||
                                    relocation.symbol.ends_with("__tsan_func_entry"))) {
            const std::uint64_t next = relocation.address + operand_bytes;
            blocks[next - CountedModule::call_bytes] = module.counter(next - first_address);
        }
    }
    return blocks;
}

/// The absolute paths of the files that count, by their names in the debug information; empty for the others.
class CountedFiles {
public:
    CountedFiles(const LoadedObject& object, const std::set<std::string>& headers)
        : object_(object), headers_(headers) {}

    const std::string& path_of(Frame frame) {
        const auto [known, is_new] = paths_.try_emplace(frame.file);
        if (is_new && !frame.file.empty()) {
            attribute(frame, &object_, 0);
            known->second = frame.in_header && !headers_.contains(frame.file) ? "" : source_path(frame.file);
        }
        return known->second;
    }

private:
    const LoadedObject& object_;
    const std::set<std::string>& headers_;
    std::map<std::string, std::string> paths_;
};

void add_coverage(const CountedModule& module, const std::set<std::string>& headers,
                  std::map<std::string, FileCoverage>& files) {
    const ElfFile& file = module.object->file;
    const DebugInfo info(file);
    CountedFiles counted(*module.object, headers);
    const auto is_users = [&](const Frame& frame) { return frame.line != 0 && !counted.path_of(frame).empty(); };
    std::map<std::uint64_t, std::uint64_t> blocks = runs_by_block(module, file);
    std::vector<std::pair<std::uint64_t, Frame>> statements = info.statements();
    std::set<std::uint64_t> entries;
    for (const ElfFile::Symbol& symbol : file.symbols()) {
        // The constructor that gcc adds for ThreadSanitizer is none of the user's code.
        if (symbol.name.starts_with("_sub_I_")) {
            std::erase_if(statements, [&](const auto& one) { return one.first - symbol.address < symbol.bytes; });
            continue;
        }
        const auto first = blocks.lower_bound(symbol.address);
        if (!symbol.defined || first == blocks.end() || first->first >= symbol.address + symbol.bytes ||
            !entries.insert(symbol.address).second) {
            continue;
        }
        // The prologue comes before the first block's counter.
        const std::uint64_t calls = blocks[symbol.address] = first->second;
        if (const auto frames = info.frames(symbol.address); !frames.empty() && is_users(frames.back())) {
            FileCoverage::Function& function = files[counted.path_of(frames.back())].functions[frames.back().function];
            function = {frames.back().line, function.calls + calls};
        }
    }
    for (const auto& [address, frame] : statements) {
        if (const auto after = blocks.upper_bound(address); after != blocks.begin() && is_users(frame)) {
            std::uint64_t& runs = files[counted.path_of(frame)].runs_by_line[frame.line];
            runs = std::max(runs, std::prev(after)->second);
        }
    }
}

}  // namespace

std::map<std::string, FileCoverage> coverage_so_far(const std::set<std::string>& headers) {
    std::map<std::string, FileCoverage> files;
    for (const CountedModule& module : counted_modules()) {
        add_coverage(module, headers, files);
    }
    return files;
}

}  // namespace verbsim::sim
