// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/memory/active.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/arena_containers.hpp"
#include "core/base/finding.hpp"
#include "core/base/guard.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/heap.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"

namespace verbsim::check {
namespace {

struct Active {
    const char* what;
    const void* function;
    Origin origin;
};

struct ActiveObjects {
    unsigned guard = 0;
    arena::Map<const void*, Active> objects;
    arena::Vector<int> unloaded_images;
    /// How many of the objects may be on a stack. Every return from a function with variables reads it.
    std::atomic<std::size_t> on_stacks = 0;
};

int image_of(const void* address) {
    return machine().image_of(reinterpret_cast<std::uintptr_t>(address));
}

bool may_be_on_stack(const void* object) {
    return machine().heap.offset_of(object) >= machine().heap.capacity() &&
           machine().arena.offset_of(object) >= machine().arena.capacity() && image_of(object) < 0;
}

/// A pair of words is a `list_head` on a list of the tree's if its successor is the tree's, and points back.
bool is_on_list_of_core(const void* const* pair) {
    const auto* next = static_cast<const void* const*>(pair[0]);
    const auto address = reinterpret_cast<std::uintptr_t>(next);
    if (address % sizeof(void*) != 0) {
        return false;
    }
    if (machine().heap.offset_of(next) < machine().heap.used()) {
        return is_usable(next, 2 * sizeof(void*)) && next[1] == pair &&
               machine().owner_of(find_block(next)->allocated_at.call.site) == Owner::core;
    }
    if (machine().owner_of(address) != Owner::core) {
        return false;
    }
    const std::span<std::byte> data = machine().image(image_of(next)).data;
    return address - reinterpret_cast<std::uintptr_t>(data.data()) < data.size() - sizeof(void*) && next[1] == pair;
}

/// A tree's code does not tell what it has linked, so this looks at the module's variables.
void report_listed_statics(int image) {
    machine().visit_changes(machine().image(image).data.data(), [](std::span<const std::byte> part) {
        const std::span words(reinterpret_cast<const void* const*>(part.data()), part.size() / sizeof(void*));
        for (const void* const& word : words) {
            if (word != nullptr && is_on_list_of_core(&word)) {
                report({.kind = Kind::use_after_free,
                        .summary = "The module is unloaded while one of its variables is on a list of the kernel's, so "
                                   "the kernel goes on to use data that is no longer there.",
                        .evidence = {{.text = "The entry of that list{} was never taken off", .object = &word}},
                        .advice = "Unregister it in the module's exit function."});
            }
        }
    });
}

}  // namespace

void activate(const void* object, const char* what, const void* function, Call call) {
    if (!checks_are_on) {
        return;
    }
    auto& active = arena::part<ActiveObjects>();
    // Only a tree's own races need to be told apart by who left something pending.
    const Origin origin =
        machine().owner_of(call.site) == Owner::core ? engine::origin_with_stack(call) : engine::origin_of(call);
    const Guard guard(active.guard);
    if (active.objects.insert_or_assign(object, Active{what, function, origin}).second && may_be_on_stack(object)) {
        ++active.on_stacks;
    }
}

std::vector<Origin> origins_of_active() {
    std::vector<Origin> origins;
    if (auto* active = arena::part_if_started<ActiveObjects>()) {
        const Guard guard(active->guard);
        for (const auto& [object, entry] : active->objects) {
            origins.push_back(entry.origin);
        }
    }
    return origins;
}

void deactivate(const void* object) {
    if (!checks_are_on) {
        return;
    }
    auto& active = arena::part<ActiveObjects>();
    const Guard guard(active.guard);
    if (active.objects.erase(object) != 0 && may_be_on_stack(object)) {
        --active.on_stacks;
    }
}

bool is_gone(const void* address) {
    if (machine().heap.offset_of(address) < machine().heap.capacity()) {
        return !is_usable(address, 1);
    }
    auto* active = arena::part_if_started<ActiveObjects>();
    if (active == nullptr || !checks_are_on) {
        return false;
    }
    const Guard guard(active->guard);
    const auto& images = active->unloaded_images;
    return !images.empty() && std::find(images.begin(), images.end(), image_of(address)) != images.end();
}

bool has_active_within(const void* start, std::size_t bytes) {
    auto& active = arena::part<ActiveObjects>();
    const Guard guard(active.guard);
    const auto entry = active.objects.lower_bound(start);
    return entry != active.objects.end() && entry->first < static_cast<const std::byte*>(start) + bytes;
}

void expect_nothing_active_within(const void* start, std::size_t bytes, Call call) {
    auto* active = arena::part_if_started<ActiveObjects>();
    if (active == nullptr) {
        return;
    }
    const Guard guard(active->guard);
    const void* end = static_cast<const std::byte*>(start) + bytes;
    for (auto entry = active->objects.lower_bound(start); entry != active->objects.end() && entry->first < end;
         entry = active->objects.erase(entry)) {
        const Origin origin = engine::origin_of(call);
        report({.kind = Kind::use_after_free,
                .summary = fmt::format("{} frees a {}-byte object that holds {}, which the kernel goes on to use.",
                                       engine::current().name.data(), bytes, entry->second.what),
                .origin = origin,
                .evidence = {{"The object is freed", origin}, {"It was handed to the kernel", entry->second.origin}},
                .object = start});
    }
}

void expect_nothing_active_on_stack(const void* start, std::size_t bytes, Call call) {
    auto* active = arena::part_if_started<ActiveObjects>();
    if (active == nullptr || active->on_stacks == 0) {
        return;
    }
    {
        const Guard guard(active->guard);
        const auto entry = active->objects.lower_bound(start);
        if (entry == active->objects.end() || entry->first >= static_cast<const std::byte*>(start) + bytes) {
            return;
        }
        const Origin origin = engine::origin_of(call);
        report({.kind = Kind::use_after_free,
                .summary = fmt::format("{} ends the life of a variable on its stack that holds {}, which the kernel "
                                       "goes on to use.",
                                       engine::current().name.data(), entry->second.what),
                .origin = origin,
                .evidence = {{"The variable ends", origin}, {"It was handed to the kernel", entry->second.origin}},
                .advice = "Wait for it or cancel it first, on every path, or keep it on the heap.",
                .object = entry->first});
    }
    engine::get().halt();
}

void mark_unloaded(int image) {
    if (machine().has_pages && checks_are_on) {
        report_listed_statics(image);
    }
    auto& active = arena::part<ActiveObjects>();
    const Guard guard(active.guard);
    active.unloaded_images.push_back(image);
    std::erase_if(active.objects, [&](const auto& entry) {
        const auto& [object, details] = entry;
        if (image_of(object) != image && image_of(details.function) != image) {
            return false;
        }
        report({.kind = Kind::use_after_free,
                .summary = fmt::format("The module is unloaded and leaves behind {}, so the kernel goes on to use "
                                       "code or data that is no longer there.",
                                       details.what),
                .origin = details.origin,
                .evidence = {{"It was handed to the kernel", details.origin}}});
        return true;
    });
}

}  // namespace verbsim::check
