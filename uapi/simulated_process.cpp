// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/simulated_process.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "core/base/guard.hpp"
#include "core/check/lockdep.hpp"
#include "core/engine/engine.hpp"
#include "core/engine/lockup.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/memory/user_mapping.hpp"
#include "core/kernel/task.hpp"

namespace verbsim::uapi {
namespace {

/// The standard streams have the numbers below.
constexpr std::size_t first_descriptor = 3;

/// Linux's references to a file are switch points; a `File`'s are not.
void put_file(File& file) {
    engine::switch_point(engine::Action::write, &file, caller("fput"));
    file.put();
}

}  // namespace

SimulatedProcess::SimulatedProcess(int pid, const char* name) : files_(first_descriptor) {
    this->pid = pid;
    std::memcpy(comm.data(), name, std::min(std::strlen(name), comm.size() - 1));
}

void SimulatedProcess::enter() {
    kernel::use_user_memory(this);
    task_struct& task = kernel::current_task_struct();
    task.tgid = pid;
    std::memcpy(task.comm, comm.data(), comm.size());
}

void SimulatedProcess::exit() {
    while (!mappings_.empty()) {
        munmap(mappings_.front().area->vm_start);
    }
    memory_.unmap_all(caller());
    release_core_data();
    for (std::size_t descriptor = first_descriptor; descriptor < files_.size(); ++descriptor) {
        close(static_cast<int>(descriptor));
    }
    kernel::use_user_memory(nullptr);
}

int SimulatedProcess::install(File& file) {
    engine::switch_point(engine::Action::write, &files_, caller());
    const Guard guard(guard_);
    const auto descriptor =
        static_cast<std::size_t>(std::find(files_.begin() + first_descriptor, files_.end(), nullptr) - files_.begin());
    if (descriptor >= most_descriptors) {
        return -EMFILE;
    }
    files_.resize(std::max(files_.size(), descriptor + 1));
    files_[descriptor] = &file;
    file.get();
    return static_cast<int>(descriptor);
}

File* SimulatedProcess::find(int descriptor) {
    engine::switch_point(engine::Action::read, &files_, caller());
    const auto index = static_cast<std::size_t>(descriptor);
    const Guard guard(guard_);
    File* file = index < files_.size() ? files_[index] : nullptr;
    if (file != nullptr) {
        file->get();
    }
    return file;
}

int SimulatedProcess::close(int descriptor) {
    engine::switch_point(engine::Action::write, &files_, caller());
    const auto index = static_cast<std::size_t>(descriptor);
    File* file = nullptr;
    if (const Guard guard(guard_); index < files_.size()) {
        file = std::exchange(files_[index], nullptr);
    }
    if (file == nullptr) {
        return -EBADF;
    }
    put_file(*file);
    return 0;
}

int SimulatedProcess::adopt(File* opened) {
    if (IS_ERR(opened)) {
        return PTR_ERR(opened);
    }
    const int descriptor = install(*opened);
    put_file(*opened);
    return descriptor;
}

template <class Use>
long SimulatedProcess::with_file(int descriptor, Use use) {
    File* file = find(descriptor);
    if (file == nullptr) {
        return -EBADF;
    }
    const long result = use(*file);
    put_file(*file);
    engine::touch_watchdog();
    check::expect_no_locks("returns to user space", caller());
    return result == -ERESTARTSYS ? -EINTR : result;
}

int SimulatedProcess::dup(int descriptor) {
    return static_cast<int>(with_file(descriptor, [this](File& file) { return install(file); }));
}

long SimulatedProcess::read(int descriptor, UserAddress buffer, std::size_t bytes, bool nonblocking) {
    return with_file(descriptor, [&](File& file) { return file.read(buffer, bytes, nonblocking); });
}

long SimulatedProcess::write(int descriptor, UserAddress buffer, std::size_t bytes, bool nonblocking) {
    return with_file(descriptor, [&](File& file) { return file.write(buffer, bytes, nonblocking); });
}

long SimulatedProcess::ioctl(int descriptor, unsigned command, UserAddress argument) {
    return with_file(descriptor, [&](File& file) { return file.ioctl(command, argument); });
}

Readiness SimulatedProcess::poll(int descriptor) {
    Readiness seen;
    with_file(descriptor, [&](File& file) {
        file.watch([](void* result, Readiness readiness) { *static_cast<Readiness*>(result) = readiness; }, &seen);
        file.watch(nullptr, nullptr);
        return 0;
    });
    return seen;
}

long SimulatedProcess::mmap(int descriptor, std::size_t bytes, std::uint64_t offset) {
    constexpr std::size_t most_bytes = std::size_t{1} << 32U;
    if (bytes == 0 || offset % kernel::page_size != 0) {
        return -EINVAL;
    }
    if (bytes > most_bytes) {
        return -ENOMEM;
    }
    const std::size_t whole_bytes = (bytes + kernel::page_size - 1) & ~(kernel::page_size - 1);
    return with_file(descriptor, [&](File& file) -> long {
        auto* area = arena::create<kernel::UserMapping>(memory_.reserve(whole_bytes), whole_bytes,
                                                        PROT_READ | PROT_WRITE, MAP_SHARED, offset);
        if (const int error = file.mmap(*area)) {
            arena::destroy(area);
            return error;
        }
        file.get();
        const Guard guard(guard_);
        mappings_.push_back({area, &file});
        return static_cast<long>(area->vm_start);
    });
}

int SimulatedProcess::munmap(UserAddress address) {
    engine::switch_point(engine::Action::write, &mappings_, caller());
    Mapping mapping{};
    {
        const Guard guard(guard_);
        const auto found = std::find_if(mappings_.begin(), mappings_.end(),
                                        [address](const Mapping& one) { return one.area->vm_start == address; });
        if (found == mappings_.end()) {
            return -EINVAL;
        }
        mapping = *found;
        mappings_.erase(found);
    }
    mapping.area->close();
    arena::destroy(mapping.area);
    put_file(*mapping.file);
    return 0;
}

kernel::UserMapping* SimulatedProcess::mapping_at(UserAddress address) {
    const auto found = std::find_if(mappings_.begin(), mappings_.end(), [address](const Mapping& one) {
        return one.area->vm_start <= address && address < one.area->vm_end;
    });
    return found != mappings_.end() ? found->area : nullptr;
}

std::size_t SimulatedProcess::read(std::uintptr_t address, std::span<std::byte> into) {
    const Guard guard(guard_);
    kernel::UserMapping* area = mapping_at(address);
    return area != nullptr ? area->read(address, into) : memory_.read(address, into);
}

std::size_t SimulatedProcess::write(std::uintptr_t address, std::span<const std::byte> from) {
    const Guard guard(guard_);
    kernel::UserMapping* area = mapping_at(address);
    return area != nullptr ? area->write(address, from) : memory_.write(address, from);
}

}  // namespace verbsim::uapi
