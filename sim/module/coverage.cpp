// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/coverage.hpp"

#include <elf.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "core/base/call.hpp"
#include "core/base/export.hpp"
#include "core/base/random.hpp"
#include "core/base/text.hpp"
#include "sim/module/debug_info.hpp"
#include "sim/module/loaded_objects.hpp"

namespace verbsim::sim {
namespace {

/// A block starts with `call *counter(%rip)`, whose last four bytes are relocated.
constexpr std::uint64_t call_bytes = 6;
constexpr std::uint64_t operand_bytes = 4;

struct CountedModule {
    std::shared_ptr<const LoadedObject> object;
    std::span<const std::byte> mapping;
    std::uint64_t* counters;

    /// For the call that returns to this offset in the mapping.
    [[nodiscard]] std::uint64_t& counter(std::uint64_t offset) const { return counters[offset / call_bytes]; }
};

/// A later one may be mapped where an earlier one was.
std::vector<CountedModule> counted_modules;
std::vector<std::size_t> positions_by_image;

bool count_in(const CountedModule& module, Site site) {
    const Site offset = site - reinterpret_cast<Site>(module.mapping.data());
    if (offset >= module.mapping.size()) {
        return false;
    }
    const std::atomic_ref counter(module.counter(offset));
    if (block_observer == nullptr) {
        counter.fetch_add(1, std::memory_order_relaxed);
    } else if (counter.load(std::memory_order_relaxed) == 0) {
        // Exact counts would have the jobs fight over each line of the cache.
        counter.store(1, std::memory_order_relaxed);
    }
    return true;
}

/// False if the block is in no module that is counted.
[[gnu::noinline]] bool count_at(Site site) {
    const auto image = static_cast<std::size_t>(machine().image_of(site));
    return (image < positions_by_image.size() && count_in(counted_modules[positions_by_image[image]], site)) ||
           std::any_of(counted_modules.rbegin(), counted_modules.rend(),
                       [site](const CountedModule& module) { return count_in(module, site); });
}

void count_block() {
    const Site site = caller().site;
    BlockObserver* observer = block_observer;
    if (observer == nullptr) {
        count_at(site);
        return;
    }
    const std::uint64_t edge = fold(std::exchange(observer->last_block, site) << 20U ^ site);
    if ((observer->known_edges == nullptr || !observer->known_edges->holds(edge)) && count_at(site)) {
        observer->on_block(site, edge);
    }
}

void leave_function() {}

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
            blocks[next - call_bytes] = module.counter(next - first_address);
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

VERBSIM_EXPORT_AS(__sanitizer_cov_trace_pc, count_block);
VERBSIM_EXPORT_AS(__tsan_func_entry, count_block);
VERBSIM_EXPORT_AS(__tsan_func_exit, leave_function);

void forget_coverage() {
    counted_modules.clear();
    positions_by_image.clear();
}

void count_blocks_of(const Module& module) {
    const std::size_t bytes = (module.image.mapping.size() / call_bytes + 1) * sizeof(std::uint64_t);
    void* counters = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (counters == MAP_FAILED) {
        throw InputError("there is no memory for the coverage counters of {}", module.name);
    }
    // A copy, which outlasts the mapping.
    const auto object = loaded_object_at(reinterpret_cast<Site>(module.image.mapping.data()));
    counted_modules.push_back(
        {std::make_shared<LoadedObject>(*object), module.image.mapping, static_cast<std::uint64_t*>(counters)});
    if (module.image_index >= 0) {
        positions_by_image.resize(static_cast<std::size_t>(module.image_index) + 1, counted_modules.size() - 1);
        positions_by_image.back() = counted_modules.size() - 1;
    }
}

std::map<std::string, FileCoverage> coverage_so_far(const std::set<std::string>& headers) {
    std::map<std::string, FileCoverage> files;
    for (const CountedModule& module : counted_modules) {
        add_coverage(module, headers, files);
    }
    return files;
}

}  // namespace verbsim::sim
