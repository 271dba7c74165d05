// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/open_file.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "core/base/guard.hpp"
#include "core/engine/engine.hpp"
#include "uapi/bridge/caller.hpp"
#include "uapi/services.hpp"

namespace verbsim::uapi::bridge {

namespace {

/// The other side's lock lasts as long as its open file does.
flock first_byte(short type) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_len = 1};
}

/// A read or write that reaches the memfd finds it at its end, and sealed there.
bool make_memfd(Descriptor& ours, Descriptor& theirs) {
    ours = Descriptor(memfd_create("verbsim-device", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    theirs = Descriptor(open(fmt::format("/proc/self/fd/{}", ours.get()).c_str(), O_RDWR | O_CLOEXEC));
    flock lock = first_byte(F_RDLCK);
    return ftruncate(ours.get(), BRIDGE_MEMFD_BYTES) == 0 &&
           fcntl(ours.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
           lseek(theirs.get(), 0, SEEK_END) > 0 && fcntl(theirs.get(), F_OFD_SETLK, &lock) == 0;
}

bool make_sockets(Descriptor& ours, Descriptor& theirs) {
    std::array ends{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    ours = Descriptor(ends[0]);
    theirs = Descriptor(ends[1]);
    return ends[0] >= 0;
}

}  // namespace

std::uint32_t inode_of(int descriptor) {
    struct stat status {};
    fstat(descriptor, &status);
    return bridge_inode(status.st_mode, status.st_ino, static_cast<std::uint64_t>(status.st_size));
}

void ReadableFiles::set(std::uint32_t inode, bool readable) {
    const std::lock_guard lock(mutex_);
    if (readable) {
        inodes_.insert(inode);
    } else {
        inodes_.erase(inode);
    }
}

std::vector<std::uint32_t> ReadableFiles::all() {
    const std::lock_guard lock(mutex_);
    return {inodes_.begin(), inodes_.end()};
}

std::shared_ptr<OpenFile> OpenFile::create(ReadableFiles& readable, File& file, const kernel::NodeStatus& node,
                                           std::string path, Descriptor& theirs) {
    Descriptor ours(-1);
    if (!(file.can_be_mapped() ? make_memfd(ours, theirs) : make_sockets(ours, theirs))) {
        return nullptr;
    }
    return std::make_shared<OpenFile>(readable, file, std::move(ours), inode_of(theirs.get()), node, std::move(path));
}

OpenFile::OpenFile(ReadableFiles& readable, File& file, Descriptor ours, std::uint32_t inode,
                   const kernel::NodeStatus& node, std::string path)
    : file(file), inode(inode), node(node), path(std::move(path)), readable_files_(readable), ours_(std::move(ours)) {
    file.get();
    if (!is_memfd()) {
        file.watch(on_readiness, this);
    }
}

OpenFile::~OpenFile() {
    // After a run that has halted, the machine is dropped as it stands.
    if (engine::in_task()) {
        write_leftovers();
        file.watch(nullptr, nullptr);
        readable_files_.set(inode, false);
        file.put();
    }
}

/// What stdio writes, as in a shell's `echo text > attribute`, passes no function that the library can replace.
void OpenFile::write_leftovers() {
    std::array<char, attribute_bytes> text{};
    const ssize_t bytes = S_ISREG(node.mode) ? recv(descriptor(), text.data(), text.size(), MSG_DONTWAIT) : 0;
    if (bytes > 0) {
        kernel::write_node(path, {text.data(), static_cast<std::size_t>(bytes)});
    }
}

bool OpenFile::abandoned() const {
    if (flock lock = first_byte(F_WRLCK); is_memfd()) {
        return fcntl(descriptor(), F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
    }
    pollfd state{descriptor(), 0, 0};
    return poll(&state, 1, 0) == 1;
}

void OpenFile::signal() {
    send(descriptor(), "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    signalled_ = true;
}

void OpenFile::on_readiness(void* context, Readiness readiness) {
    auto& self = *static_cast<OpenFile*>(context);
    const Guard guard(self.guard_);
    self.readable_ = readiness.readable || readiness.hung_up;
    self.readable_files_.set(self.inode, self.readable_);
    if (self.readable_) {
        self.signal();
    } else if (Caller* caller = Caller::current(); caller != nullptr && self.signalled_) {
        caller->note_emptied(self.inode);
    }
}

void OpenFile::retract_readiness(const std::function<bool()>& drain) {
    Guard guard(guard_);
    if (readable_ || !signalled_) {
        return;
    }
    signalled_ = false;
    guard.unlock();
    const bool drained = drain();
    guard.lock();
    if (readable_) {
        // The byte that says so may have been drained with the rest.
        signal();
    }
    signalled_ = signalled_ || !drained;
}

}  // namespace verbsim::uapi::bridge
