// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/module/block_counters.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/base/export.hpp"
#include "core/base/random.hpp"
#include "core/base/text.hpp"

namespace verbsim::sim {
namespace {

std::vector<CountedModule> all_counted;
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
    return (image < positions_by_image.size() && count_in(all_counted[positions_by_image[image]], site)) ||
           std::any_of(all_counted.rbegin(), all_counted.rend(),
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

}  // namespace

VERBSIM_EXPORT_AS(__sanitizer_cov_trace_pc, count_block);
VERBSIM_EXPORT_AS(__tsan_func_entry, count_block);
VERBSIM_EXPORT_AS(__tsan_func_exit, leave_function);

void forget_coverage() {
    all_counted.clear();
    positions_by_image.clear();
}

void count_blocks_of(const Module& module) {
    const std::size_t bytes = (module.image.mapping.size() / CountedModule::call_bytes + 1) * sizeof(std::uint64_t);
    void* counters = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (counters == MAP_FAILED) {
        throw InputError("there is no memory for the coverage counters of {}", module.name);
    }
    // A copy, which outlasts the mapping.
    const auto object = loaded_object_at(reinterpret_cast<Site>(module.image.mapping.data()));
    all_counted.push_back(
        {std::make_shared<LoadedObject>(*object), module.image.mapping, static_cast<std::uint64_t*>(counters)});
    if (module.image_index >= 0) {
        positions_by_image.resize(static_cast<std::size_t>(module.image_index) + 1, all_counted.size() - 1);
        positions_by_image.back() = all_counted.size() - 1;
    }
}

std::span<const CountedModule> counted_modules() {
    return all_counted;
}

}  // namespace verbsim::sim
