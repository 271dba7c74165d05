// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/saved_range.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace verbsim {
namespace {

constexpr std::size_t saved_page_bytes = 4096;
/// Copying this much takes about a microsecond.
constexpr std::size_t largest_copied_bytes = std::size_t{32} << 10;
/// A single run, a replay and a debugger never get this far, and so see no faults.
constexpr std::uint64_t restores_before_protection = 16;
/// A fault costs as much as some fifty copies of its page.
constexpr std::uint64_t restores_per_list = 2048;

void copy_differences(const std::byte* from, std::byte* to, std::size_t bytes) {
    for (std::size_t offset = 0; offset < bytes; offset += saved_page_bytes) {
        const std::size_t length = std::min(saved_page_bytes, bytes - offset);
        if (std::memcmp(to + offset, from + offset, length) != 0) {
            std::memcpy(to + offset, from + offset, length);
        }
    }
}

}  // namespace

SavedRange::SavedRange(std::span<std::byte> memory)
    : memory_(memory), copy_(static_cast<std::byte*>(std::calloc(memory.size() + 1, 1)), &std::free) {
    if (!copy_) {
        throw std::bad_alloc();
    }
    copy_differences(memory.data(), copy_.get(), memory.size());
    if (memory.size() > largest_copied_bytes) {
        pages_ = memory.subspan(-reinterpret_cast<std::uintptr_t>(memory.data()) % saved_page_bytes);
        pages_ = pages_.first(pages_.size() / saved_page_bytes * saved_page_bytes);
        written_.reserve(pages_.size() / saved_page_bytes);
    }
}

SavedRange::~SavedRange() {
    if (copy_ && protected_) {
        protect(false);
    }
}

void SavedRange::restore() {
    if (pages_.empty()) {
        std::copy_n(copy_.get(), memory_.size(), memory_.data());
        return;
    }
    if (protected_) {
        restore_pages();
    } else {
        copy_differences(copy_.get(), memory_.data(), memory_.size());
    }
    if (++restores_ % restores_per_list == restores_before_protection) {
        protect(true);
    }
}

void SavedRange::restore_pages() {
    const auto head = static_cast<std::size_t>(pages_.data() - memory_.data());
    const std::size_t tail = head + pages_.size();
    std::memcpy(memory_.data(), copy_.get(), head);
    std::memcpy(memory_.data() + tail, copy_.get() + tail, memory_.size() - tail);
    for (const std::size_t offset : written_) {
        std::memcpy(pages_.data() + offset, copy_.get() + head + offset, saved_page_bytes);
    }
}

void SavedRange::visit_changes(const std::function<void(std::span<const std::byte>)>& visit) const {
    if (!protected_) {
        visit(memory_);
        return;
    }
    visit({memory_.data(), pages_.data()});
    visit({pages_.data() + pages_.size(), memory_.data() + memory_.size()});
    for (const std::size_t offset : written_) {
        visit(pages_.subspan(offset, saved_page_bytes));
    }
}

void SavedRange::protect(bool read_only) {
    written_.clear();
    protected_ = read_only && mprotect(pages_.data(), pages_.size(), PROT_READ) == 0;
    if (!protected_) {
        mprotect(pages_.data(), pages_.size(), PROT_READ | PROT_WRITE);
    }
}

bool SavedRange::allow_write(const void* address) {
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(pages_.data());
    const std::size_t page = offset / saved_page_bytes * saved_page_bytes;
    // A fault on a page that is writable already is a jump into data.
    if (!protected_ || offset >= pages_.size() || std::find(written_.begin(), written_.end(), page) != written_.end()) {
        return false;
    }
    written_.push_back(page);
    // Each lone page is a mapping, and a process may have only so many.
    constexpr std::size_t most_listed_pages = 8192;
    if (written_.size() > most_listed_pages ||
        mprotect(pages_.data() + page, saved_page_bytes, PROT_READ | PROT_WRITE) != 0) {
        protect(false);
    }
    return true;
}

}  // namespace verbsim
