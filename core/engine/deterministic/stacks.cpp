// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/engine/deterministic/stacks.hpp"

#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <boost/context/detail/fcontext.hpp>
#include <cerrno>
#include <system_error>

#include "core/engine/engine.hpp"

namespace verbsim::engine {
namespace {

namespace context = boost::context::detail;

constexpr std::size_t guard_bytes = std::size_t{64} << 10;
constexpr std::size_t slot_bytes = guard_bytes + stack_bytes;
constexpr std::uintptr_t preferred_address = 0x7e98'0000'0000;

#if defined(__SANITIZE_ADDRESS__)
std::span<std::byte> host_stack() {
    static const std::span<std::byte> stack = [] {
        pthread_attr_t attributes;
        void* start = nullptr;
        std::size_t bytes = 0;
        pthread_getattr_np(pthread_self(), &attributes);
        pthread_attr_getstack(&attributes, &start, &bytes);
        pthread_attr_destroy(&attributes);
        return std::span(static_cast<std::byte*>(start), bytes);
    }();
    return stack;
}

void announce_departure(void** fake_stack, std::span<std::byte> target) {
    target = target.empty() ? host_stack() : target;
    __sanitizer_start_switch_fiber(fake_stack, target.data(), target.size());
}

void announce_arrival(void* fake_stack) {
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}
#else
void announce_departure(void** /*fake_stack*/, std::span<std::byte> /*target*/) {}
void announce_arrival(void* /*fake_stack*/) {}
#endif

void save_departed(context::transfer_t from) {
    if (from.data != nullptr) {
        *static_cast<void**>(from.data) = from.fctx;
    }
}

}  // namespace

Stacks::Stacks()
    : base_(static_cast<std::byte*>(mmap(reinterpret_cast<void*>(preferred_address), most_tasks * slot_bytes, PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (base_ == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "cannot reserve address space for stacks");
    }
}

Stacks::~Stacks() {
    ASAN_UNPOISON_MEMORY_REGION(base_, mapped_ * slot_bytes);
    munmap(base_, most_tasks * slot_bytes);
}

std::span<std::byte> Stacks::take() {
    std::span<std::byte> stack;
    if (!free_.empty()) {
        stack = free_.back();
        free_.pop_back();
    } else {
        std::byte* start = base_ + handed_out_ * slot_bytes + guard_bytes;
        if (handed_out_ == mapped_) {
            if (mapped_ == most_tasks || mprotect(start, stack_bytes, PROT_READ | PROT_WRITE) != 0) {
                return {};
            }
            ++mapped_;
        }
        // Tops at the same offset in a page would fight over the same cache sets.
        const std::size_t stagger_bytes = handed_out_ % 7 * 576;
        stack = {start, stack_bytes - stagger_bytes};
        ++handed_out_;
    }
    ASAN_UNPOISON_MEMORY_REGION(stack.data(), stack.size());
    return stack;
}

void Stacks::reset() {
    handed_out_ = 0;
    free_.clear();
}

void* make_context(std::span<std::byte> stack) {
    const auto start = [](context::transfer_t from) {
        announce_arrival(nullptr);
        save_departed(from);
        fiber_main();
    };
    return context::make_fcontext(stack.data() + stack.size(), stack.size(), start);
}

void switch_context(void** save, void* target, std::span<std::byte> target_stack) {
    void* fake_stack = nullptr;
    announce_departure(save != nullptr ? &fake_stack : nullptr, target_stack);
    const context::transfer_t from = context::jump_fcontext(target, save);
    announce_arrival(fake_stack);
    save_departed(from);
}

}  // namespace verbsim::engine
