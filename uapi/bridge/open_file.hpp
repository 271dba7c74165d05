// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "core/base/descriptor.hpp"
#include "uapi/bridge/protocol.h"
#include "uapi/services.hpp"

namespace verbsim::uapi::bridge {

/// `bridge_inode` of one of our own descriptors.
std::uint32_t inode_of(int descriptor);

/// The inodes of the files that are readable. Its members may be called under a Guard.
class ReadableFiles {
public:
    void set(std::uint32_t inode, bool readable);
    std::vector<std::uint32_t> all();

private:
    std::mutex mutex_;
    std::set<std::uint32_t> inodes_;
};

/// A file that real processes have open: our side of the socket or memfd that stands for it. Destroying it may sleep.
class OpenFile {
public:
    /// Takes a reference of its own, and sets `theirs` to what a process is to be given. `path` is empty unless the
    /// file is a node. Null if the host has no descriptor left.
    static std::shared_ptr<OpenFile> create(ReadableFiles& readable, File& file, const kernel::NodeStatus& node,
                                            std::string path, Descriptor& theirs);
    OpenFile(ReadableFiles& readable, File& file, Descriptor ours, std::uint32_t inode, const kernel::NodeStatus& node,
             std::string path);
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;
    ~OpenFile();

    [[nodiscard]] int descriptor() const { return ours_.get(); }
    /// A socket hangs up when it is abandoned, but a memfd has to be asked.
    [[nodiscard]] bool is_memfd() const { return (inode & BRIDGE_MEMFD_INODE) != 0; }
    /// Whether the last descriptor for the other side has been closed, and the last mapping of it has gone.
    [[nodiscard]] bool abandoned() const;

    /// Only a process can take the byte out of its end. If the file has stopped being readable, this calls `drain`,
    /// which says whether that was done.
    void retract_readiness(const std::function<bool()>& drain);

    File& file;
    const std::uint32_t inode;
    const kernel::NodeStatus node;
    const std::string path;
    /// Calls of `close` under way, which will release the file themselves. Under the server's mutex.
    int closers = 0;

private:
    static void on_readiness(void* context, Readiness readiness);
    void signal();
    void write_leftovers();

    ReadableFiles& readable_files_;
    const Descriptor ours_;
    unsigned guard_ = 0;
    bool readable_ = false;
    /// The other end may hold a byte.
    bool signalled_ = false;
};

}  // namespace verbsim::uapi::bridge
