// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The files of a core that is written in C.
#include <array>

#include "core/abi/mm.h"
#include "core/abi/services.h"
#include "core/base/arena.hpp"
#include "core/base/export.hpp"
#include "core/kernel/fs/process.hpp"
#include "core/kernel/fs/socket.hpp"

namespace verbsim::kernel {
namespace {

class CoreFile final : public Socket {
public:
    static constexpr char file_name[] = "anon_inode";  // NOLINT(modernize-avoid-c-arrays): one address.

    CoreFile(const verbsim_file_operations& operations, void* file, verbsim_file_kind kind)
        : Socket(file_name), own(file), operations_(operations), kind_(kind) {}

    long read(UserAddress buffer, std::size_t bytes, bool nonblocking) override {
        return operations_.read(own, buffer, bytes, nonblocking ? 1 : 0);
    }
    long write(UserAddress buffer, std::size_t bytes, bool nonblocking) override {
        return operations_.write(own, buffer, bytes, nonblocking ? 1 : 0);
    }
    long ioctl(unsigned command, UserAddress argument) override { return operations_.ioctl(own, command, argument); }
    int mmap(vm_area_struct& area) override;
    void poll() override { operations_.poll(own); }
    [[nodiscard]] bool can_be_mapped() const override { return kind_ == VERBSIM_MAPPED_FILE; }
    Socket* as_socket() override { return kind_ == VERBSIM_SOCKET_FILE ? this : nullptr; }

    int bind(UserAddress address, int bytes) override { return small(VERBSIM_BIND, address, bytes); }
    int connect(UserAddress address, int bytes) override { return small(VERBSIM_CONNECT, address, bytes); }
    int getsockname(UserAddress address, UserAddress bytes) override {
        return small(VERBSIM_GETSOCKNAME, address, bytes);
    }
    int getpeername(UserAddress address, UserAddress bytes) override {
        return small(VERBSIM_GETPEERNAME, address, bytes);
    }
    int setsockopt(int level, int option, UserAddress value, int bytes) override {
        return small(VERBSIM_SETSOCKOPT, level, option, value, bytes);
    }
    int getsockopt(int level, int option, UserAddress value, UserAddress bytes) override {
        return small(VERBSIM_GETSOCKOPT, level, option, value, bytes);
    }
    long sendto(UserAddress buffer, std::size_t bytes, int flags, UserAddress to, int to_bytes) override {
        return call(VERBSIM_SENDTO, buffer, bytes, flags, to, to_bytes);
    }
    long sendmsg(UserAddress message, int flags) override { return call(VERBSIM_SENDMSG, message, flags); }
    long recvfrom(UserAddress buffer, std::size_t bytes, int flags, UserAddress from, UserAddress from_bytes) override {
        return call(VERBSIM_RECVFROM, buffer, bytes, flags, from, from_bytes);
    }
    long recvmsg(UserAddress message, int flags) override { return call(VERBSIM_RECVMSG, message, flags); }

    int kernel_bind(std::uint32_t port, std::uint32_t groups) override {
        return small(VERBSIM_KERNEL_BIND, port, groups);
    }
    int kernel_send(std::span<const unsigned char> datagram) override {
        return small(VERBSIM_KERNEL_SEND, reinterpret_cast<std::uintptr_t>(datagram.data()), datagram.size());
    }
    int kernel_receive(std::span<unsigned char> buffer, bool waits) override {
        return small(VERBSIM_KERNEL_RECEIVE, reinterpret_cast<std::uintptr_t>(buffer.data()), buffer.size(), waits);
    }

    using File::set_readiness;

    void* const own;

private:
    /// What a mapping has as its `vm_private_data`.
    struct Area {
        void (*munmap)(void* core_data);
        void* core_data;
    };

    template <class... Arguments>
    long call(verbsim_socket_call which, Arguments... arguments) {
        const std::array<unsigned long, 5> all{static_cast<unsigned long>(arguments)...};
        return operations_.socket_call(own, which, all.data());
    }
    template <class... Arguments>
    int small(verbsim_socket_call which, Arguments... arguments) {
        return static_cast<int>(call(which, arguments...));
    }

    void release() override {
        operations_.release(own);
        arena::destroy(this);
    }

    const verbsim_file_operations& operations_;
    const verbsim_file_kind kind_;
};

int CoreFile::mmap(vm_area_struct& area) {
    static constexpr vm_operations_struct closing{.close = [](vm_area_struct* closed) {
        auto* record = static_cast<Area*>(closed->vm_private_data);
        record->munmap(record->core_data);
        arena::destroy(record);
    }};
    verbsim_area request{reinterpret_cast<verbsim_mapping*>(&area), area.vm_start, area.vm_end, area.vm_pgoff,
                         area.vm_flags};
    if (const int error = operations_.mmap(own, &request)) {
        return error;
    }
    area.vm_flags = request.flags;
    area.vm_ops = &closing;
    area.vm_private_data = arena::create<Area>(operations_.munmap, request.core_data);
    return 0;
}

}  // namespace

extern "C" {

verbsim_file* verbsim_create_file(const verbsim_file_operations* operations, void* file, verbsim_file_kind kind) {
    return arena::create<CoreFile>(*operations, file, kind);
}

void verbsim_put_file(verbsim_file* file) {
    static_cast<File*>(file)->put();
}

void verbsim_set_readiness(verbsim_file* file, int readable, int hung_up) {
    static_cast<CoreFile*>(file)->set_readiness({readable != 0, hung_up != 0});
}

int verbsim_install_file(verbsim_file* file) {
    return current_process().install(*static_cast<File*>(file));
}

void verbsim_uninstall_file(int descriptor) {
    current_process().uninstall(descriptor);
}

verbsim_file* verbsim_find_file(int descriptor, void** core_file) {
    File* file = current_process().find(descriptor);
    if (file != nullptr && file->name != CoreFile::file_name) {
        std::exchange(file, nullptr)->put();
    }
    *core_file = file != nullptr ? static_cast<CoreFile*>(file)->own : nullptr;
    return file;
}

}  // extern "C"

VERBSIM_EXPORT(verbsim_create_file);
VERBSIM_EXPORT(verbsim_put_file);
VERBSIM_EXPORT(verbsim_set_readiness);
VERBSIM_EXPORT(verbsim_install_file);
VERBSIM_EXPORT(verbsim_uninstall_file);
VERBSIM_EXPORT(verbsim_find_file);

}  // namespace verbsim::kernel
