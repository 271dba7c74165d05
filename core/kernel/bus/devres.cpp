// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/bus/devres.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/abi/bus.h"
#include "core/base/arena_containers.hpp"
#include "core/base/export.hpp"
#include "core/base/guard.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/lib/format.hpp"
#include "core/kernel/slab.hpp"

namespace verbsim::kernel {
namespace {

struct ManagedResources {
    unsigned guard = 0;
    arena::HashMap<const device*, arena::Vector<Resource>> lists;
};

template <class Predicate>
std::optional<Resource> take_last(device& dev, Predicate matches) {
    auto* managed = arena::part_if_started<ManagedResources>();
    if (managed == nullptr) {
        return std::nullopt;
    }
    const Guard guard(managed->guard);
    const auto list = managed->lists.find(&dev);
    if (list == managed->lists.end()) {
        return std::nullopt;
    }
    const auto found = std::find_if(list->second.rbegin(), list->second.rend(), matches);
    if (found == list->second.rend()) {
        return std::nullopt;
    }
    const Resource taken = *found;
    list->second.erase(std::next(found).base());
    if (list->second.empty()) {
        managed->lists.erase(list);
    }
    return taken;
}

std::optional<Resource> take_like(device& dev, const Resource& like) {
    return take_last(dev, [&](const Resource& other) {
        return other.release == like.release && other.object == like.object && other.number == like.number;
    });
}

void warn_of_unmanaged(Call call) {
    check::report(Kind::warning,
                  fmt::format("{}() is given something that this device does not manage.", call.function), call);
}

void free_managed_memory(device& /*dev*/, const Resource& self) {
    release(self.object, self.call);
}

void* allocate_managed(device* dev, std::size_t bytes, gfp_t flags, Call call) {
    void* memory = try_allocate(bytes, flags, call);
    if (memory != nullptr && bytes != 0) {
        add_resource(*dev, {.release = free_managed_memory, .object = memory, .call = call});
    }
    return memory;
}

void* duplicate_managed(device* dev, const void* source, std::size_t bytes, gfp_t flags, Call call) {
    void* copy = allocate_managed(dev, bytes, flags, call);
    if (copy != nullptr && bytes != 0) {
        check::module_access(source, bytes, check::Access::read, call);
        std::memcpy(copy, source, bytes);
    }
    return copy;
}

using ManagedAction = void (*)(void*);

void run_action(device& /*dev*/, const Resource& self) {
    reinterpret_cast<ManagedAction>(self.number)(self.object);
}

Resource as_resource(ManagedAction action, void* data, Call call) {
    return {.release = run_action, .object = data, .number = reinterpret_cast<std::uintptr_t>(action), .call = call};
}

int add_action(device* dev, ManagedAction action, void* data, Call call) {
    allocate(0, GFP_KERNEL, call);
    if (allocation_fails(GFP_KERNEL, call)) {
        return -ENOMEM;
    }
    add_resource(*dev, as_resource(action, data, call));
    return 0;
}

}  // namespace

void add_resource(device& dev, const Resource& resource) {
    check::use(&dev, resource.call);
    auto& managed = arena::part<ManagedResources>();
    const Guard guard(managed.guard);
    managed.lists[&dev].push_back(resource);
}

bool forget_resource(device& dev, const Resource& like) {
    return take_like(dev, like).has_value();
}

void release_resource(device& dev, const Resource& like) {
    if (std::optional<Resource> resource = take_like(dev, like)) {
        resource->call = like.call;
        resource->release(dev, *resource);
    } else {
        warn_of_unmanaged(like.call);
    }
}

void release_resources(device& dev) {
    while (std::optional<Resource> resource = take_last(dev, [](const Resource& /*any*/) { return true; })) {
        resource->call.function = "devres_release_all";
        resource->release(dev, *resource);
    }
}

extern "C" {

void* devm_kmalloc(device* dev, size_t size, gfp_t flags) {
    return allocate_managed(dev, size, flags, caller());
}

void* devm_kzalloc(device* dev, size_t size, gfp_t flags) {
    return allocate_managed(dev, size, flags | __GFP_ZERO, caller());
}

void* devm_kmemdup(device* dev, const void* source, size_t size, gfp_t flags) {
    return duplicate_managed(dev, source, size, flags, caller());
}

char* devm_kstrdup(device* dev, const char* source, gfp_t flags) {
    return source == nullptr
               ? nullptr
               : static_cast<char*>(duplicate_managed(dev, source, std::strlen(source) + 1, flags, caller()));
}

char* devm_kasprintf(device* dev, gfp_t flags, const char* pattern, ...) {
    const Call call = caller();
    va_list arguments;
    va_start(arguments, pattern);
    const auto bytes = static_cast<std::size_t>(format({}, pattern, arguments, call)) + 1;
    va_end(arguments);
    auto* text = static_cast<char*>(allocate_managed(dev, bytes, flags, call));
    if (text != nullptr) {
        va_start(arguments, pattern);
        format({text, bytes}, pattern, arguments, call);
        va_end(arguments);
    }
    return text;
}

void devm_kfree(device* dev, const void* memory) {
    constexpr std::uintptr_t zero_size_pointer = 16;
    if (reinterpret_cast<std::uintptr_t>(memory) > zero_size_pointer) {
        release_resource(*dev, {.release = free_managed_memory, .object = const_cast<void*>(memory), .call = caller()});
    }
}

int devm_add_action(device* dev, ManagedAction action, void* data) {
    return add_action(dev, action, data, caller());
}

int devm_add_action_or_reset(device* dev, ManagedAction action, void* data) {
    const int error = add_action(dev, action, data, caller());
    if (error != 0) {
        action(data);
    }
    return error;
}

void devm_remove_action(device* dev, ManagedAction action, void* data) {
    const Call call = caller();
    if (!forget_resource(*dev, as_resource(action, data, call))) {
        warn_of_unmanaged(call);
    }
}

void devm_release_action(device* dev, ManagedAction action, void* data) {
    release_resource(*dev, as_resource(action, data, caller()));
}

}  // extern "C"

VERBSIM_EXPORT(devm_kmalloc);
VERBSIM_EXPORT(devm_kzalloc);
VERBSIM_EXPORT(devm_kmemdup);
VERBSIM_EXPORT(devm_kstrdup);
VERBSIM_EXPORT(devm_kasprintf);
VERBSIM_EXPORT(devm_kfree);
VERBSIM_EXPORT(devm_add_action);
VERBSIM_EXPORT(devm_add_action_or_reset);
VERBSIM_EXPORT(devm_remove_action);
VERBSIM_EXPORT(devm_release_action);

}  // namespace verbsim::kernel
