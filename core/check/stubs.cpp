// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/check/stubs.hpp"

#include "core/base/arena.hpp"

namespace verbsim::check {
namespace {

/// In the host kernel's half of the address space, and far enough apart for any array.
constexpr std::uintptr_t first_stub = 0xffff'a000'0000'0000;
constexpr std::uintptr_t stub_bytes = std::uintptr_t{1} << 24U;

struct Stubs {
    arena::Vector<const char*> names;
};

}  // namespace

void* add_stub(const char* name) {
    auto& names = arena::part<Stubs>().names;
    names.push_back(name);
    return reinterpret_cast<void*>(first_stub + (names.size() - 1) * stub_bytes + stub_bytes / 2);
}

const char* stub_at(std::uintptr_t address) {
    const auto& names = arena::part<Stubs>().names;
    const std::uintptr_t index = (address - first_stub) / stub_bytes;
    return index < names.size() ? names[index] : nullptr;
}

}  // namespace verbsim::check
