// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace verbsim {

/// A range of memory and a copy of it, to which it can go back at a cost in proportion to what was written.
///
/// A small range is simply copied. A large one is compared page by page until it has been restored often enough to be
/// part of a search. From then on it is write-protected, and the first write to a page faults and lists that page.
/// Schedules mostly write the same pages, so a listed page stays writable, and is copied each time, until the list is
/// started afresh. A system call cannot write to a protected page, and only one thread may.
class SavedRange {
public:
    explicit SavedRange(std::span<std::byte> memory);
    SavedRange(SavedRange&&) = default;
    SavedRange& operator=(SavedRange&&) = delete;
    ~SavedRange();

    void restore();
    /// For the handler of SIGSEGV. True if the address was protected by this range, and can now be written.
    bool allow_write(const void* address);

    /// Gives `visit` parts that cover all that the next `restore()` may change.
    void visit_changes(const std::function<void(std::span<const std::byte>)>& visit) const;

    [[nodiscard]] const std::byte* start() const { return memory_.data(); }
    [[nodiscard]] std::size_t size() const { return memory_.size(); }

private:
    void restore_pages();
    void protect(bool read_only);

    std::span<std::byte> memory_;
    /// The whole pages within a large range; empty for a small one.
    std::span<std::byte> pages_;
    /// From calloc, so that pages of zeroes take no memory.
    std::unique_ptr<std::byte, decltype(&std::free)> copy_;
    std::uint64_t restores_ = 0;
    bool protected_ = false;
    /// Offsets in `pages_`. It has room for all, since a signal handler adds to it.
    std::vector<std::size_t> written_;
};

}  // namespace verbsim
