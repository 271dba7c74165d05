// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/uninitialised.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/finding.hpp"
#include "core/base/machine.hpp"
#include "core/check/report.hpp"

namespace verbsim::check {

void expect_initialised(const void* address, std::size_t bytes, std::string_view receiver, const Origin& origin) {
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(address) % sizeof(wchar_t);
    if (!checks_are_on || bytes < skipped || machine().owner_of(origin.call.site) == Owner::verbsim) {
        return;
    }
    const auto* words = reinterpret_cast<const wchar_t*>(static_cast<const std::byte*>(address) + skipped);
    const wchar_t* end = words + (bytes - skipped) / sizeof(wchar_t);
    const wchar_t* first = std::find(words, end, fresh_word);
    if (first == end) {
        return;
    }
    const wchar_t* last = std::find_if(first, end, [](wchar_t word) { return word != fresh_word; });
    report({.kind = Kind::contract,
            .summary =
                fmt::format("{} uninitialised bytes, at offset {} of {}, reach {}.", (last - first) * sizeof(wchar_t),
                            skipped + (first - words) * sizeof(wchar_t), bytes, receiver),
            .origin = origin,
            .evidence = {{"They are handed over", origin}},
            .advice = "They hold whatever the kernel last kept there. Set every field and all padding, or allocate the "
                      "memory zeroed.",
            .object = first});
}

}  // namespace verbsim::check
