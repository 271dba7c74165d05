// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace verbsim::engine {

inline constexpr std::size_t stack_bytes = std::size_t{256} << 10;

/// The fibers' stacks, each above a guard gap. They are host memory, mapped once and reused by every run.
class Stacks {
public:
    Stacks();
    Stacks(const Stacks&) = delete;
    Stacks& operator=(const Stacks&) = delete;
    ~Stacks();

    /// Empty if the host refuses another.
    std::span<std::byte> take();
    void give_back(std::span<std::byte> stack) { free_.push_back(stack); }
    /// Takes back every stack, whatever was running on it.
    void reset();

private:
    std::byte* base_;
    std::size_t mapped_ = 0;
    std::size_t handed_out_ = 0;
    std::vector<std::span<std::byte>> free_;
};

/// Where every fiber starts; the engine defines it.
[[noreturn]] void fiber_main();

}  // namespace verbsim::engine
