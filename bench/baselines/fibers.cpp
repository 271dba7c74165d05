// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The floor under a search of modules/three_threads.c: three new fibers are switched to thirty times, in a random
// order, and do nothing else. It prints how many such schedules it runs in a second.
#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <chrono>
#include <cstdint>
#include <cstdio>

namespace {

namespace fibers = boost::context::detail;

constexpr std::size_t fiber_count = 3;
constexpr int turns_per_fiber = 10;
constexpr std::size_t stack_bytes = std::size_t{64} << 10;

struct Fiber {
    fibers::fcontext_t context;
    int turns_left;
};

void take_turns(fibers::transfer_t scheduler) {
    for (;;) {
        --static_cast<Fiber*>(scheduler.data)->turns_left;
        scheduler = fibers::jump_fcontext(scheduler.fctx, nullptr);
    }
}

void run_schedule(std::uint64_t& random) {
    static std::array<std::array<char, stack_bytes>, fiber_count> stacks;
    std::array<Fiber, fiber_count> live{};
    for (std::size_t index = 0; index < fiber_count; ++index) {
        live[index] = {fibers::make_fcontext(stacks[index].data() + stack_bytes, stack_bytes, take_turns),
                       turns_per_fiber};
    }
    for (std::size_t count = fiber_count; count != 0;) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        Fiber& chosen = live[(random >> 32U) * count >> 32U];
        chosen.context = fibers::jump_fcontext(chosen.context, &chosen).fctx;
        if (chosen.turns_left == 0) {
            chosen = live[--count];
        }
    }
}

}  // namespace

int main() {
    constexpr int schedules = 1'000'000;
    std::uint64_t random = 1;
    const auto start = std::chrono::steady_clock::now();
    for (int done = 0; done < schedules; ++done) {
        run_schedule(random);
    }
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    std::printf("%.0f\n", schedules / seconds.count());
}
