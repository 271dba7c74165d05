// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/kernel/fs/attribute_file.hpp"

#include <fcntl.h>

#include <algorithm>

#include "core/abi/locks.h"
#include "core/base/arena_containers.hpp"
#include "core/check/lockdep.hpp"
#include "core/kernel/fs/nodes.hpp"
#include "core/kernel/fs/user_copy.hpp"

namespace verbsim::kernel {
namespace {

struct AttributeKeys {
    lock_class_key file{};
};

class AttributeFile final : public File {
public:
    AttributeFile(std::string_view path, int access) : File("sysfs"), path_(path), access_(access) {
        check::init_lock(lock_.dep_map, "&of->mutex", &arena::part<AttributeKeys>().file, LD_WAIT_SLEEP);
        set_readiness({.readable = true});
    }

    long read(UserAddress buffer, std::size_t bytes, bool /*nonblocking*/) override {
        if (access_ == O_WRONLY) {
            return -EBADF;
        }
        mutex_lock(&lock_);
        const long result = read_locked(buffer, bytes);
        mutex_unlock(&lock_);
        return result;
    }

    long write(UserAddress buffer, std::size_t bytes, bool /*nonblocking*/) override {
        if (access_ == O_RDONLY) {
            return -EBADF;
        }
        arena::String text(std::min(bytes, attribute_bytes), '\0');
        if (const int error = fetch(text.data(), buffer, text.size())) {
            return error;
        }
        mutex_lock(&lock_);
        const long result = write_node(path_, text);
        mutex_unlock(&lock_);
        return as_open_file(result);
    }

private:
    long read_locked(UserAddress buffer, std::size_t bytes) {
        if (offset_ == 0) {
            text_.resize(attribute_bytes);
            const long length = read_node(path_, std::span<char, attribute_bytes>(text_));
            text_.resize(static_cast<std::size_t>(std::max(length, 0L)));
            if (length < 0) {
                return as_open_file(length);
            }
        }
        bytes = std::min(bytes, text_.size() - offset_);
        if (const int error = deliver(buffer, text_.data() + offset_, bytes)) {
            return error;
        }
        offset_ += bytes;
        return static_cast<long>(bytes);
    }

    static long as_open_file(long result) { return result == -ENOENT ? -ENODEV : result; }

    void release() override { arena::destroy(this); }

    const arena::String path_;
    const int access_;
    /// Guards the two below.
    mutex lock_{};
    arena::Vector<char> text_;
    std::size_t offset_ = 0;
};

}  // namespace

File* open_attribute(std::string_view path, int access) {
    return arena::create<AttributeFile>(path, access);
}

}  // namespace verbsim::kernel
