// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <unordered_map>

#include "core/engine/strategy.hpp"
#include "sim/search/knowledge.hpp"

namespace verbsim::sim {

/// Lets another strategy decide, and counts the steps that it picks.
class Profiler final : public engine::Strategy {
public:
    explicit Profiler(engine::Strategy& inner) : inner_(inner) {
        fuses_unlocks = inner.fuses_unlocks;
        deviations = inner.deviations;
    }

    void begin(std::uint64_t seed) override { inner_.begin(seed); }
    engine::Task* pick(const engine::Choice& choice) override;
    std::uint32_t number(std::uint32_t count) override { return inner_.number(count); }
    std::uint32_t deviate(engine::Deviation::Kind kind, std::uint32_t occasion, std::uint32_t count) override {
        return inner_.deviate(kind, occasion, count);
    }

    Profile finish() &&;

    Stops stops;

private:
    engine::Strategy& inner_;
    Profile profile_;
    std::unordered_map<const void*, std::size_t> positions_;
};

}  // namespace verbsim::sim
