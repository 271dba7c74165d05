// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <optional>

#include "core/abi/xarray.h"
#include "core/base/arena_containers.hpp"
#include "core/base/guard.hpp"
#include "core/engine/task.hpp"

namespace verbsim::kernel {

inline void* zero_entry() {
    return reinterpret_cast<void*>(VERBSIM_XA_ZERO);  // NOLINT(performance-no-int-to-ptr)
}

/// An entry as the normal API shows it.
inline void* visible(void* entry) {
    return entry == zero_entry() ? nullptr : entry;
}

enum class IdAllocator : std::uint8_t { idr, ida };

/// One step on an xarray's contents: it passes a switch point, then holds the array's Guard for as long as it lives.
/// Each operation takes logarithmic time.
class Entries {
public:
    using Index = unsigned long;

    Entries(const xarray* array, engine::Action action, Call call);

    [[nodiscard]] bool empty() const { return contents() == nullptr; }
    [[nodiscard]] void* get(Index index) const;
    /// Returns the entry from before. Null frees the index and clears its marks.
    void* set(Index index, void* entry);
    /// The same for the kinds of array that Linux lays out otherwise.
    void* set_id(Index id, void* entry, IdAllocator allocator);
    void clear();

    /// The lowest index in the range that has the mark, or for XA_PRESENT any entry.
    [[nodiscard]] std::optional<Index> first_used(Index least, Index most, xa_mark_t mark) const;
    [[nodiscard]] std::optional<Index> first_free(Index least, Index most) const;
    /// An index with no entry takes no mark.
    void set_mark(Index index, xa_mark_t mark, bool marked);

    /// Whether Linux's tree would need another node for this index.
    [[nodiscard]] bool needs_node(Index index) const;

private:
    struct Contents;
    [[nodiscard]] Contents* contents() const { return static_cast<Contents*>(array_.xa_head); }

    void* store(Index index, void* entry);
    /// Keeps a block on the heap for as long as Linux's array would have memory of its own, so that a module that
    /// does not empty the array leaks.
    void keep_node(std::size_t bytes);
    void drop_node();

    xarray& array_;
    Call call_;
    Guard guard_;
};

}  // namespace verbsim::kernel
