// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/engine/task.hpp"

namespace verbsim::engine {

inline constexpr std::size_t stack_bytes = std::size_t{256} << 10;

/// The fibers' stacks, each above a guard gap. They are host memory, mapped at first need and reused by every run.
class Stacks {
public:
    Stacks() = default;
    Stacks(const Stacks&) = delete;
    Stacks& operator=(const Stacks&) = delete;
    ~Stacks();

    /// Empty if the host refuses another.
    std::span<std::byte> take();
    void give_back(std::span<std::byte> stack) { free_.push_back(stack); }
    /// Makes the present state, with what is on the stacks of these fibers, the one that `reset` returns to.
    void save(std::span<Task* const> tasks);
    /// Takes back every other stack, whatever was running on it.
    void reset();

private:
    struct Saved {
        std::span<std::byte> stack;
        /// The part that is in use.
        std::vector<std::byte> top;
    };

    std::vector<std::byte*> slots_;
    std::size_t handed_out_ = 0;
    std::vector<std::span<std::byte>> free_;

    std::vector<Saved> saved_;
    std::size_t saved_handed_out_ = 0;
    std::vector<std::span<std::byte>> saved_free_;
};

/// Where every fiber starts; the engine defines it.
[[noreturn]] void fiber_main();

}  // namespace verbsim::engine
