// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/area.hpp"
#include "core/base/fixes.hpp"

namespace verbsim {

struct Finding;
class History;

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

/// A loaded module's memory.
struct Image {
    std::span<const std::byte> mapping;
    /// The writable part, which a reset restores.
    std::span<std::byte> data;
};

/// False for a machine that is being timed: it has no lock validator, no memory checker and no stacks in its findings,
/// and its modules are built without hooks. Only real threads can run such a machine.
inline bool checks_are_on = true;

/// One simulated computer's memory and settings. A process has one at a time.
///
/// All simulated state is in the three areas or in an image's data, so `reset()` is a copy. Code under core/ and
/// drivers/ therefore has no mutable statics and owns no host memory: see arena.hpp for what it uses instead.
class Machine {
public:
    explicit Machine(Sink& sink, bool with_checks = true);
    Machine(const Machine&) = delete;
    Machine& operator=(const Machine&) = delete;
    ~Machine();

    void add_image(Image image) { images_.push_back({image, {}}); }
    /// The position, in order of addition, of the image that holds `address`; -1 if none does.
    [[nodiscard]] int image_of(std::uintptr_t address) const {
        for (std::size_t index = 0; index < images_.size(); ++index) {
            const auto mapping = images_[index].image.mapping;
            if (address - reinterpret_cast<std::uintptr_t>(mapping.data()) < mapping.size()) {
                return static_cast<int>(index);
            }
        }
        return -1;
    }
    [[nodiscard]] const Image& image(int index) const { return images_[static_cast<std::size_t>(index)].image; }

    /// Makes the present state the one that `reset()` returns to. No task may be alive.
    void snapshot();
    void reset();

    /// verbsim's own state.
    Area arena;
    /// What kmalloc hands out, and the memory checker's map of it.
    Area heap;
    Area shadow;

    Sink& sink;
    /// Null in a search, which records almost nothing.
    History* history = nullptr;
    /// False when nobody reads the kernel log, so printk need not format.
    bool logging = true;
    Fixes fixes;

private:
    struct SavedImage {
        Image image;
        std::vector<std::byte> data;
    };
    std::vector<SavedImage> images_;
};

namespace detail {
inline Machine* active_machine = nullptr;
}

inline Machine& machine() {
    return *detail::active_machine;
}

}  // namespace verbsim
