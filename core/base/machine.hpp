// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/area.hpp"
#include "core/base/fixes.hpp"
#include "core/base/image.hpp"

namespace verbsim {

struct Finding;
class History;
class SavedRange;

/// Where a machine's results go. It lives outside the machine, so a reset leaves it alone.
class Sink {
public:
    virtual ~Sink() = default;
    /// Returns the finding's position among those of this run.
    virtual int on_finding(Finding&& finding) = 0;
    /// One line of the kernel log, with no newline. `level` is the kernel's, 0 to 7.
    virtual void on_log(int level, std::uint64_t time_ns, std::string_view line) = 0;
    /// The machine's own bookkeeping no longer fits the arena. Does not return.
    [[noreturn]] virtual void on_arena_full() = 0;
};

/// False for a machine that is being timed: it has no lock validator, no memory checker and no stacks in its findings,
/// and its modules are built without hooks. Only real threads can run such a machine.
inline bool checks_are_on = true;

/// One simulated computer's memory and settings. A process has one at a time.
///
/// All simulated state is in the areas or in an image's data, so `reset()` is a copy. Code under core/ and
/// drivers/ therefore has no mutable statics and owns no host memory: see arena.hpp for what it uses instead.
class Machine {
public:
    explicit Machine(Sink& sink, bool with_checks = true);
    Machine(const Machine&) = delete;
    Machine& operator=(const Machine&) = delete;
    ~Machine();

    /// Gives its position: images count in order of addition.
    int add_image(const Image& image);
    /// The position of the image that holds `address`; -1 if none does.
    [[nodiscard]] int image_of(std::uintptr_t address) const { return images_.find(address); }
    [[nodiscard]] Owner owner_of(std::uintptr_t address) const { return images_.owner_of(address); }
    [[nodiscard]] const Image& image(int index) const { return images_[index]; }
    [[nodiscard]] std::span<const Image> images() const { return images_.all(); }

    /// Makes the present state the one that `reset()` returns to. Call it between runs. Tasks may be alive only if
    /// an engine's boot has left them.
    void snapshot();
    void reset();
    /// For the handler of SIGSEGV. True if the fault was only the first write to a page since the snapshot.
    bool allow_write(const void* address);

    /// Gives `visit` parts of the snapshot's memory that cover all that has been written since. `start` is that of an
    /// area, or of an image's data.
    void visit_changes(const std::byte* start, const std::function<void(std::span<const std::byte>)>& visit) const;

    /// verbsim's own state.
    Area arena;
    /// What kmalloc hands out, and the memory checker's map of it.
    Area heap;
    Area shadow;
    /// A Linux tree's `struct page` for each page of the heap. It stays empty unless `has_pages`.
    Area pages;
    bool has_pages = false;
    /// Extends `shadow` and `pages`, with zeroes, over what the heap has taken.
    void cover_heap();

    Sink& sink;
    /// Null in a search, which records almost nothing.
    History* history = nullptr;
    /// Has the few stacks that are kept while there is no `history`.
    History* search_stacks = nullptr;
    /// False when nobody reads the kernel log, so printk need not format.
    bool logging = true;
    Fixes fixes;
    /// From 1 to 64. A core may lower it before anything runs.
    int cpu_count = 64;

private:
    Images images_;
    /// The four areas, then the data of each image that there was at the snapshot.
    std::vector<SavedRange> saved_;
};

namespace detail {
inline Machine* active_machine = nullptr;
}

inline Machine& machine() {
    return *detail::active_machine;
}

}  // namespace verbsim
