// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/bus/bus_addresses.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "core/kernel/bus/pci_state.hpp"
#include "core/kernel/dma.hpp"

namespace verbsim::kernel::pci {
namespace {

constexpr Call process_call{"a process's access to registers", 0};

struct BarPlace {
    Function* function;
    unsigned bar;
    std::uint32_t offset;
};

std::optional<BarPlace> bar_place(std::uint64_t address, std::uint64_t bytes) {
    if (arena::part_if_started<Functions>() == nullptr) {
        return std::nullopt;
    }
    const Guard guard(functions().guard);
    for (Function* function : functions().all) {
        for (unsigned bar = 0; bar < PCI_STD_NUM_BARS; ++bar) {
            const std::uint64_t offset = address - function->resource[bar].start;
            const std::uint64_t room = whole_pages(bytes_in(function->resource[bar]));
            if (offset < room && bytes <= room - offset) {
                return BarPlace{function, bar, static_cast<std::uint32_t>(offset)};
            }
        }
    }
    return std::nullopt;
}

bool answers(const BarPlace& place, engine::Action action) {
    const FunctionStep step(*place.function, process_call, action);
    return place.function->present && (command_of(*place.function) & command_memory) != 0 &&
           place.offset < bytes_in(place.function->resource[place.bar]);
}

/// Calls `access(place, done, bytes)` for each piece that reaches a card.
template <class Access>
void each_register(std::uint64_t address, std::size_t total, engine::Action action, Access access) {
    for (std::size_t done = 0; done < total;) {
        const unsigned bytes = 1U << std::countr_zero((address + done) | std::bit_floor(total - done) | 8U);
        if (const auto place = bar_place(address + done, bytes); place && answers(*place, action)) {
            access(*place, done, bytes);
        }
        done += bytes;
    }
}

}  // namespace

bool is_in_bar(std::uint64_t address, std::uint64_t bytes) {
    return bar_place(address, bytes).has_value();
}

void read_bar(std::uint64_t address, std::span<std::byte> into) {
    std::ranges::fill(into, std::byte{0xff});
    each_register(address, into.size(), engine::Action::lock, [&](BarPlace place, std::size_t done, unsigned bytes) {
        const std::uint64_t value = place.function->endpoint.read(place.bar, place.offset, bytes, process_call);
        std::memcpy(&into[done], &value, bytes);
    });
}

void write_bar(std::uint64_t address, std::span<const std::byte> from) {
    each_register(address, from.size(), engine::Action::write, [&](BarPlace place, std::size_t done, unsigned bytes) {
        std::uint64_t value = 0;
        std::memcpy(&value, &from[done], bytes);
        place.function->endpoint.write(place.bar, place.offset, bytes, value, process_call);
    });
}

}  // namespace verbsim::kernel::pci
