// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/faults.hpp"

#include <fmt/core.h>

#include "core/abi/printk.h"
#include "core/base/export.hpp"
#include "core/base/random.hpp"
#include "core/engine/engine.hpp"
#include "core/engine/frames.hpp"

namespace verbsim::kernel::faults {
namespace {

std::string story_of(Type type, std::string_view name) {
    switch (type) {
        case Type::command:
            return fmt::format("--faults made the firmware command {} fail", name);
        case Type::removal:
            return fmt::format("--faults pulled the device out just before {}()", name);
        case Type::lost_interrupt:
            return fmt::format("--faults lost an interrupt on {}", name);
        case Type::spurious_interrupt:
            return fmt::format("--faults raised a spurious interrupt at {}()", name);
        default:
            return fmt::format("--faults made {}() fail", name);
    }
}

std::vector<Site> module_frames() {
    std::vector<Site> sites;
    engine::walk_frames(__builtin_frame_address(0), engine::current().stack, [&](const engine::FrameRecord& frame) {
        if (machine().image_of(frame.return_address) >= 0) {
            sites.push_back(frame.return_address);
        }
        return true;
    });
    return sites;
}

}  // namespace

std::uint64_t present_stack() {
    if (plan == nullptr || !engine::in_task()) {
        return 0;
    }
    std::uint64_t hash = 0;
    engine::walk_frames(__builtin_frame_address(0), engine::current().stack, [&](const engine::FrameRecord& frame) {
        const int image = machine().image_of(frame.return_address);
        if (image >= 0) {
            const auto start = reinterpret_cast<Site>(machine().image(image).mapping.data());
            hash = mix(mix(hash, static_cast<std::uint64_t>(image)), frame.return_address - start);
        }
        return image < 0 || image != plan->shallow_image;
    });
    return hash;
}

bool strikes(Type type, std::string_view name, std::uint64_t stack, const Origin& origin) {
    if (plan == nullptr ||
        (plan->fault ? plan->fault->type != type : type == Type::user_copy && !plan->is_for_workload)) {
        return false;
    }
    std::uint64_t point = mix(stack, static_cast<std::uint64_t>(type));
    for (const char letter : name) {
        point = mix(point, static_cast<unsigned char>(letter));
    }
    if (!plan->fault) {
        const auto [position, is_new] = plan->positions.try_emplace(point, plan->points.size());
        if (is_new) {
            plan->points.push_back({type, point, 0});
            if (plan->is_for_workload) {
                plan->stacks.push_back(engine::in_task() ? module_frames() : std::vector<Site>{});
            }
        }
        ++plan->points[position->second].visit;
        return false;
    }
    if (point != plan->fault->point || ++plan->visits != plan->fault->visit) {
        return false;
    }
    plan->strike = origin;
    plan->story = story_of(type, name);
    if (plan->visits > 1) {
        plan->story += fmt::format(", on visit {}", plan->visits);
    }
    printk("\0015verbsim: %s\n", plan->story.c_str());
    engine::get().note_progress();
    return true;
}

bool detail::strikes_here(Type type, std::string_view name, Call call) {
    if (plan->fault && (plan->fault->type != type || plan->strike)) {
        return false;
    }
    const std::uint64_t stack = present_stack();
    return stack != 0 && strikes(type, name, stack, engine::origin_of(call));
}

VERBSIM_EXPORT_AS(verbsim_fault_struck, struck);

}  // namespace verbsim::kernel::faults
