// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

struct vm_area_struct;

/// A `File`, to C.
struct verbsim_file {};

/// What a process can have open. Files live in the arena and work in both engines.
///
/// Each call runs in a task that acts for the calling process, so `copy_to_user` reaches its memory, and a signal for
/// it ends an interruptible sleep. Results are the system call's: a count, or a negative errno.
namespace verbsim::kernel {

using UserAddress = std::uintptr_t;

/// What poll says of a file. All are always writable.
struct Readiness {
    bool readable = false;
    bool hung_up = false;

    friend bool operator==(const Readiness&, const Readiness&) = default;
};

class Socket;

class File : public verbsim_file {
public:
    /// Told of each change of readiness, under the lock that the file's queue has. It must not sleep.
    using Watcher = void (*)(void* context, Readiness readiness);

    /// `name` is what /proc/PID/fd shows, such as "anon_inode:[infinibandevent]".
    explicit File(const char* name) : name(name) {}
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    /// `nonblocking` is O_NONBLOCK as it stands at the call.
    virtual long read(UserAddress buffer, std::size_t bytes, bool nonblocking);
    virtual long write(UserAddress buffer, std::size_t bytes, bool nonblocking);
    virtual long ioctl(unsigned command, UserAddress argument);
    /// The caller keeps a reference to the file for as long as the area exists, and calls the area's `vm_ops`.
    virtual int mmap(vm_area_struct& area);

    /// Whether it has `mmap`. Such a file is always readable.
    [[nodiscard]] virtual bool can_be_mapped() const { return false; }
    /// Null if it is no socket.
    virtual Socket* as_socket() { return nullptr; }

    /// A new file has one reference. The last `put` calls `release`, and so may sleep.
    void get() { ++references_; }
    void put();

    /// Calls `watcher` at once, too, and may sleep. Null ends the watch: when that returns, no call is under way.
    void watch(Watcher watcher, void* context);

    /// Brings the readiness up to date, and may sleep. A tree's file tells when it becomes readable, but not when it
    /// stops being so.
    virtual void poll() {}

    const char* const name;

protected:
    ~File() = default;

    /// Ends the file's life and frees it.
    virtual void release() = 0;
    void set_readiness(Readiness readiness);

private:
    std::atomic<int> references_ = 1;
    /// Guards the three below.
    unsigned guard_ = 0;
    Readiness readiness_;
    Watcher watcher_ = nullptr;
    void* context_ = nullptr;
};

}  // namespace verbsim::kernel
