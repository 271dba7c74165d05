// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/statics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/export.hpp"
#include "core/base/finding.hpp"
#include "core/check/memory/describe.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::check {
namespace {

struct FinishedInits {
    unsigned guard = 0;
    arena::Vector<int> images;
};

[[gnu::noinline]] bool has_image_of(FinishedInits& finished, std::uintptr_t address) {
    const Guard guard(finished.guard);
    return std::ranges::find(finished.images, machine().image_of(address)) != finished.images.end();
}

inline bool init_has_returned(std::uintptr_t address) {
    auto* finished = arena::part_if_started<FinishedInits>();
    return finished != nullptr && has_image_of(*finished, address);
}

[[gnu::cold]] void report_on_static(Kind kind, std::string summary, const StaticVariable& variable, Call call) {
    const Origin origin = engine::origin_of(call);
    const auto* start = reinterpret_cast<const void*>(variable.address);
    report({.kind = kind,
            .summary = std::move(summary),
            .origin = origin,
            .evidence = {{"The access{}", origin, true, start}},
            .object = start,
            .object_bytes = variable.bytes});
}

[[noreturn, gnu::cold, gnu::noinline]] void report_freed_text(Call call) {
    report_fatal(Kind::use_after_free,
                 fmt::format("{} runs an __init function, whose code was freed when the module's init returned.",
                             engine::current().name.data()),
                 call);
}

void in_init_text() {
    if (const Call call = caller("__init code"); init_has_returned(call.site)) [[unlikely]] {
        report_freed_text(call);
    }
}

}  // namespace

GuardedStatics::GuardedStatics(std::span<const std::byte> mapping, std::string_view table, std::uintptr_t bias)
    : first_page_(reinterpret_cast<std::uintptr_t>(mapping.data()) / page_bytes),
      end_page_((reinterpret_cast<std::uintptr_t>(mapping.data()) + mapping.size() + page_bytes - 1) / page_bytes),
      variables_(table.size() / sizeof(StaticVariable)) {
    std::copy_n(table.data(), variables_.size() * sizeof(StaticVariable), reinterpret_cast<char*>(variables_.data()));
    // The linker gives the address 0 to what it has dropped.
    std::erase_if(variables_, [](const StaticVariable& variable) { return variable.address == 0; });
    for (StaticVariable& variable : variables_) {
        variable.address += bias;
    }
    std::sort(variables_.begin(), variables_.end(),
              [](const StaticVariable& left, const StaticVariable& right) { return left.address < right.address; });
    mapped_.push_back(this);
    for (const StaticVariable& variable : variables_) {
        const std::uintptr_t end = variable.address + variable.bytes;
        doubt(variable.use == StaticUse::always ? end : variable.address, end + variable_red_zone_bytes);
    }
    static constexpr Doubts none{};
    for (std::uintptr_t page = first_page_; page < end_page_; ++page) {
        const auto doubts = doubts_by_page_.find(page);
        slot_of(page) = {~page, doubts != doubts_by_page_.end() ? &doubts->second : &none};
    }
}

GuardedStatics::~GuardedStatics() {
    std::erase(mapped_, this);
    for (std::uintptr_t page = first_page_; page < end_page_; ++page) {
        if (slot_of(page).inverse_page == ~page) {
            slot_of(page) = {};
        }
    }
}

void GuardedStatics::doubt(std::uintptr_t first, std::uintptr_t end) {
    for (std::uintptr_t byte = first; byte < end;) {
        Doubts& doubts = doubts_by_page_[byte / page_bytes];
        do {
            doubts[byte % page_bytes / granule_bytes] |= 1U << byte % granule_bytes;
        } while (++byte < end && byte % page_bytes != 0);
    }
}

const StaticVariable* GuardedStatics::find(std::uintptr_t address) {
    for (const GuardedStatics* statics : mapped_) {
        const auto& variables = statics->variables_;
        if (variables.empty() || address < variables.front().address ||
            address >= variables.back().address + variables.back().bytes + variable_red_zone_bytes) {
            continue;
        }
        const StaticVariable& before =
            *(std::partition_point(variables.begin(), variables.end(),
                                   [&](const StaticVariable& variable) { return variable.address <= address; }) -
              1);
        return address - before.address < before.bytes + variable_red_zone_bytes ? &before : nullptr;
    }
    return nullptr;
}

bool check_static_access(const void* address, std::size_t bytes, Access access, Call call) {
    const auto first = reinterpret_cast<std::uintptr_t>(address);
    const StaticVariable* variable = bytes != 0 ? GuardedStatics::find(first) : nullptr;
    if (variable == nullptr) {
        return true;
    }
    const std::size_t offset = first - variable->address;
    const std::size_t size = variable->bytes;
    if (offset >= size || bytes > size - offset) {
        report_on_static(Kind::out_of_bounds,
                         fmt::format("{} at offset {} of a {}-byte static variable, which is out of its bounds.",
                                     describe_access(bytes, access, call), offset, size),
                         *variable, call);
        return false;
    }
    if (variable->use == StaticUse::until_init_returns && init_has_returned(first)) {
        report_on_static(
            Kind::use_after_free,
            fmt::format("{} of __initdata or __initconst, which was freed when the module's init returned.",
                        describe_access(bytes, access, call)),
            *variable, call);
        return false;
    }
    return true;
}

void expect_writable_static(const void* address, Call call) {
    const auto first = reinterpret_cast<std::uintptr_t>(address);
    const StaticVariable* variable = GuardedStatics::find(first);
    if (variable != nullptr && variable->use == StaticUse::read_only_after_init && init_has_returned(first)) {
        report_on_static(
            Kind::crash,
            fmt::format("{} writes to a variable that is __ro_after_init, after the module's init returned.",
                        engine::current().name.data()),
            *variable, call);
    }
}

void free_init_memory(int image) {
    auto& finished = arena::part<FinishedInits>();
    const Guard guard(finished.guard);
    finished.images.push_back(image);
}

VERBSIM_EXPORT_AS(__verbsim_in_init_text, in_init_text);

}  // namespace verbsim::check
