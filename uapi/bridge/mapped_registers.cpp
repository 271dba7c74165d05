// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/mapped_registers.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "core/engine/engine.hpp"
#include "core/kernel/lock_guards.hpp"
#include "core/kernel/named_locks.hpp"

namespace verbsim::uapi::bridge {
namespace {

struct RegisterRings {
    /// Read without the mutex.
    std::atomic<bool> any = false;
    kernel::NamedMutex mutex{"mapped_registers"};
    arena::Vector<MappedRegisters*> all;
    bool is_polled = false;
};

RegisterRings& register_rings() {
    return arena::part<RegisterRings>();
}

}  // namespace

MappedRegisters::MappedRegisters(kernel::UserMapping& mapping, std::uintptr_t start)
    : mapping_(mapping), start_(start), file_(memfd_create("verbsim-registers", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
    const bool sized =
        ftruncate(file_.get(), sizeof(*ring_)) == 0 && fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK) == 0;
    void* memory =
        sized ? mmap(nullptr, sizeof(*ring_), PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0) : MAP_FAILED;
    if (memory == MAP_FAILED) {
        file_ = Descriptor(-1);
        return;
    }
    ring_ = static_cast<bridge_register_ring*>(memory);
    RegisterRings& rings = register_rings();
    const kernel::MutexGuard locked(rings.mutex);
    rings.all.push_back(this);
    rings.any = true;
    if (!std::exchange(rings.is_polled, true)) {
        engine::get().spawn({"pci-bus", poll, nullptr});
    }
}

MappedRegisters::~MappedRegisters() {
    // After a run that has halted, the machine is dropped as it stands.
    if (ring_ == nullptr || !engine::in_task()) {
        return;
    }
    deliver_all();
    RegisterRings& rings = register_rings();
    const kernel::MutexGuard locked(rings.mutex);
    std::erase(rings.all, this);
    rings.any = !rings.all.empty();
    std::atomic_ref(ring_->closed) = 1;
    munmap(ring_, sizeof(*ring_));
}

void MappedRegisters::poll(void* /*unused*/) {
    constexpr std::chrono::microseconds shortest_pause(5);
    constexpr std::chrono::microseconds longest_pause(1000);
    RegisterRings& rings = register_rings();
    for (auto pause = shortest_pause;; std::this_thread::sleep_for(pause)) {
        pause = deliver_all() ? shortest_pause : std::min(pause + pause / 4, longest_pause);
        if (const kernel::MutexGuard locked(rings.mutex); rings.all.empty()) {
            rings.is_polled = false;
            return;
        }
    }
}

bool MappedRegisters::deliver_all() {
    RegisterRings& rings = register_rings();
    if (!rings.any) {
        return false;
    }
    struct Posted {
        std::uint64_t time_ns;
        MappedRegisters* owner;
        bridge_access* access;
    };
    std::vector<Posted> posted;
    const kernel::MutexGuard locked(rings.mutex);
    // Whatever came before an access that is this old has been posted by now, in whichever ring.
    const auto now_ns = static_cast<std::uint64_t>(
        std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
    for (MappedRegisters* one : rings.all) {
        const std::uint64_t count =
            std::min<std::uint64_t>(std::atomic_ref(one->ring_->claimed) - one->freed_, BRIDGE_RING_ACCESSES);
        for (std::uint64_t place = one->freed_; place != one->freed_ + count; ++place) {
            bridge_access& access = one->ring_->accesses[place % BRIDGE_RING_ACCESSES];
            if (std::atomic_ref(access.state) == BRIDGE_ACCESS_POSTED && access.time_ns <= now_ns) {
                posted.push_back({access.time_ns, one, &access});
            }
        }
    }
    std::ranges::stable_sort(posted, {}, &Posted::time_ns);
    for (const Posted& next : posted) {
        next.owner->carry_out(*next.access);
    }
    std::ranges::for_each(rings.all, &MappedRegisters::free_finished);
    return !posted.empty();
}

void MappedRegisters::carry_out(bridge_access& access) {
    bridge_access copy = access;
    const auto bytes =
        std::as_writable_bytes(std::span(&copy.value, 1)).first(std::min<std::size_t>(copy.bytes, sizeof(copy.value)));
    if (copy.writes != 0) {
        mapping_.write(start_ + copy.offset, bytes);
    } else {
        mapping_.read(start_ + copy.offset, bytes);
        access.value = copy.value;
    }
    std::atomic_ref(access.state) = copy.writes != 0 ? BRIDGE_ACCESS_OVER : BRIDGE_ACCESS_ANSWERED;
}

void MappedRegisters::free_finished() {
    for (unsigned count = 0; count < BRIDGE_RING_ACCESSES; ++count, ++freed_) {
        const std::atomic_ref state(ring_->accesses[freed_ % BRIDGE_RING_ACCESSES].state);
        if (state != BRIDGE_ACCESS_OVER) {
            break;
        }
        state = BRIDGE_ACCESS_FREE;
    }
    std::atomic_ref(ring_->freed) = freed_;
}

}  // namespace verbsim::uapi::bridge
