// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/machine.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "core/base/arena.hpp"
#include "core/base/call.hpp"
#include "core/base/call_as.hpp"
#include "core/base/saved_range.hpp"

namespace verbsim {
namespace {

constexpr std::size_t gibibyte = std::size_t{1} << 30;
constexpr std::size_t heap_page_bytes = 4096;
constexpr std::size_t struct_page_bytes = 64;
// Free under the address layouts of AddressSanitizer and ThreadSanitizer too.
constexpr std::uintptr_t first_address = 0x7e90'0000'0000;

/// `usual`, or under `ulimit -v` or `-d` one of so many parts of what that allows.
std::size_t capacity(std::size_t usual, std::size_t parts) {
    for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
        rlimit limit{};
        getrlimit(resource, &limit);
        usual = std::min(usual, std::bit_floor(limit.rlim_cur / parts));
    }
    return usual;
}

}  // namespace

Machine::Machine(Sink& sink, bool with_checks)
    : arena(first_address, capacity(2 * gibibyte, 8)),
      heap(first_address + 4 * gibibyte, capacity(4 * gibibyte, 4)),
      shadow(first_address + 12 * gibibyte, heap.capacity() / 8),
      pages(first_address + 13 * gibibyte, heap.capacity() / heap_page_bytes * struct_page_bytes),
      sink(sink) {
    if (detail::active_machine != nullptr) {
        throw std::logic_error("a process runs one machine at a time");
    }
    detail::active_machine = this;
    detail::glue_start = reinterpret_cast<Site>(&detail::verbsim_call_as_return);
    detail::glue_bytes = 1;
    checks_are_on = with_checks;
    new (arena.take(sizeof(arena::detail::Root), alignof(arena::detail::Root))) arena::detail::Root{};
    snapshot();
}

Machine::~Machine() {
    detail::active_machine = nullptr;
    detail::glue_bytes = 0;
}

int Machine::add_image(const Image& image) {
    if (!image.glue.empty()) {
        detail::glue_start = reinterpret_cast<Site>(image.glue.data());
        detail::glue_bytes = image.glue.size();
    }
    return images_.add(image);
}

void Machine::cover_heap() {
    const auto extend = [](Area& area, std::size_t bytes) {
        const std::size_t missing = bytes - area.used();
        std::memset(area.take(missing, 1), 0, missing);
    };
    extend(shadow, heap.used() / 8);
    if (has_pages) {
        extend(pages, (heap.used() + heap_page_bytes - 1) / heap_page_bytes * struct_page_bytes);
    }
}

void Machine::snapshot() {
    saved_.clear();
    for (const Area* area : {&arena, &heap, &shadow, &pages}) {
        saved_.emplace_back(area->in_use());
    }
    for (const Image& image : images()) {
        saved_.emplace_back(image.data);
    }
}

void Machine::reset() {
    arena.truncate(saved_[0].size());
    heap.truncate(saved_[1].size());
    shadow.truncate(saved_[2].size());
    pages.truncate(saved_[3].size());
    for (SavedRange& range : saved_) {
        range.restore();
    }
}

void Machine::visit_changes(const std::byte* start,
                            const std::function<void(std::span<const std::byte>)>& visit) const {
    for (const SavedRange& range : saved_) {
        if (range.start() == start) {
            range.visit_changes(visit);
        }
    }
}

bool Machine::allow_write(const void* address) {
    return std::any_of(saved_.begin(), saved_.end(), [&](SavedRange& range) { return range.allow_write(address); });
}

}  // namespace verbsim
