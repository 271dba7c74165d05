// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/core.hpp"

#include "core/base/export.hpp"

namespace verbsim::kernel {
namespace {

struct RegisteredCore {
    const verbsim_core* operations = nullptr;
};

template <class Entry>
arena::Vector<Entry> whole_list(int (*fill)(Entry* entries, int room)) {
    for (std::size_t room = 4;; room *= 4) {
        arena::Vector<Entry> entries(room);
        if (const auto count = static_cast<std::size_t>(fill(entries.data(), static_cast<int>(room))); count < room) {
            entries.resize(count);
            return entries;
        }
    }
}

}  // namespace

const verbsim_core& core() {
    return *arena::part<RegisteredCore>().operations;
}

arena::Vector<verbsim_device> list_devices() {
    return whole_list(core().list_devices);
}

arena::Vector<verbsim_interface> list_interfaces() {
    return whole_list(core().list_interfaces);
}

extern "C" void verbsim_register_core(const verbsim_core* core) {
    arena::part<RegisteredCore>().operations = core;
}

VERBSIM_EXPORT(verbsim_register_core);

}  // namespace verbsim::kernel
