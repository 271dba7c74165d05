// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "core/check/memory.hpp"
#include "core/check/memory/layout.hpp"

/// The modules' static variables: the red zone after each, and what the end of a module's init does to them.
namespace verbsim::check {

/// The static variables of one mapped module, which are checked for as long as this lives. It is host memory.
class GuardedStatics {
public:
    /// `table` is the module's `statics_section`, and `bias` what the mapping adds to the file's addresses.
    GuardedStatics(std::span<const std::byte> mapping, std::string_view table, std::uintptr_t bias);
    GuardedStatics(const GuardedStatics&) = delete;
    GuardedStatics& operator=(const GuardedStatics&) = delete;
    ~GuardedStatics();

    /// True for nearly every short access to a module's mapping that is in order, and for no other access.
    [[gnu::always_inline]] static bool plainly_allow(const void* address, std::size_t bytes) {
        const auto first = reinterpret_cast<std::uintptr_t>(address);
        const std::uintptr_t last = first + bytes - 1;
        const Slot& slot = slot_of(last / page_bytes);
        if (slot.inverse_page != ~(last / page_bytes) || !slot.allows(last)) {
            return false;
        }
        if (bytes <= variable_red_zone_bytes) {
            return true;
        }
        // A range that leaves its variable crosses a red zone, and these steps are too short to pass over one.
        for (std::uintptr_t byte = first; byte < last; byte += variable_red_zone_bytes) {
            if (byte / page_bytes != last / page_bytes || !slot.allows(byte)) {
                return false;
            }
        }
        return true;
    }

    /// The variable that holds the address, or in whose red zone it lies. Null if there is none.
    static const StaticVariable* find(std::uintptr_t address);

private:
    static constexpr std::size_t granule_bytes = 8;
    static constexpr std::size_t page_bytes = 4096;
    static constexpr unsigned slot_bits = 14;

    /// For each granule of a page, a bit for each byte that needs a closer look.
    using Doubts = std::array<std::uint8_t, page_bytes / granule_bytes>;

    struct Slot {
        /// Inverted, so that an empty slot matches no page.
        std::uintptr_t inverse_page;
        const Doubts* doubts;

        [[nodiscard, gnu::always_inline]] bool allows(std::uintptr_t byte) const {
            return ((*doubts)[byte % page_bytes / granule_bytes] >> byte % granule_bytes & 1U) == 0;
        }
    };

    static Slot& slot_of(std::uintptr_t page) {
        return slots_[static_cast<std::uint32_t>(page) * 0x61c8'8647U >> (32 - slot_bits)];
    }

    void doubt(std::uintptr_t first, std::uintptr_t end);

    std::uintptr_t first_page_;
    std::uintptr_t end_page_;
    /// By address.
    std::vector<StaticVariable> variables_;
    std::map<std::uintptr_t, Doubts> doubts_by_page_;

    static inline std::vector<const GuardedStatics*> mapped_;
    /// Of two pages with one slot, the other takes the slow way.
    static inline std::array<Slot, std::size_t{1} << slot_bits> slots_;
};

/// `use` for an address in an image.
bool check_static_access(const void* address, std::size_t bytes, Access access, Call call);
/// For a write that is certain to happen, as one through `use` is not.
void expect_writable_static(const void* address, Call call);

/// The module's init function has returned: its __init code and data are freed, and __ro_after_init is read-only.
void free_init_memory(int image);

}  // namespace verbsim::check
