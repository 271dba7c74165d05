// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/init/cards.hpp"

#include <algorithm>

#include "drivers/hardware/slot.hpp"
#include "sim/module/model.hpp"
#include "sim/workloads/init/driver_calls.hpp"

namespace verbsim::sim {
namespace {

/// Only a run's first task uses it.
struct Cards {
    arena::Vector<hardware::Slot*> slots;
};

constexpr Call power_call{"the power switch", 0};

/// The first choice with the same model as `choice`, which is one of them.
const DeviceChoice& first_of_its_kind(std::span<const DeviceChoice> choices, const DeviceChoice& choice) {
    return *std::find_if(choices.begin(), choices.end(),
                         [&](const DeviceChoice& other) { return other.model_folder == choice.model_folder; });
}

}  // namespace

void load_models(std::span<DeviceChoice> choices) {
    for (DeviceChoice& choice : choices) {
        if (!choice.model_folder.empty()) {
            const DeviceChoice& first = first_of_its_kind(choices, choice);
            choice.model = &first != &choice ? first.model : std::make_shared<Model>(load_model(choice.model_folder));
        }
    }
}

void construct_model_statics(std::span<const DeviceChoice> choices) {
    for (const DeviceChoice& choice : choices) {
        if (choice.model != nullptr && &first_of_its_kind(choices, choice) == &choice) {
            for (const auto construct : choice.model->constructors) {
                construct();
            }
        }
    }
}

void power_cards_on(std::span<const DeviceChoice> choices) {
    for (unsigned number = 0; number < choices.size(); ++number) {
        if (const auto& model = choices[number].model) {
            arena::part<Cards>()
                .slots.emplace_back(arena::create<hardware::Slot>(number))
                ->power_on(model->make, power_call);
        }
    }
}

void power_cards_off() {
    if (const Cards* cards = arena::part_if_started<Cards>()) {
        for (hardware::Slot* slot : cards->slots) {
            slot->power_off(power_call);
        }
    }
}

void configure_card_interfaces(engine::DrivenEngine& engine) {
    constexpr engine::Nanoseconds link_up_ns = 100'000'000;
    constexpr std::uint64_t link_up_steps = 10'000;
    if (arena::part_if_started<Cards>() != nullptr && driver_calls().configure_interfaces() != 0) {
        engine.settle(link_up_ns, link_up_steps);
        driver_calls().flush_gids();
    }
}

}  // namespace verbsim::sim
