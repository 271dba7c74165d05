// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/rdma/user_file.hpp"
#include "uapi/services.hpp"
#include "uapi/uverbs/device.hpp"
#include "uapi/uverbs/objects.hpp"

namespace verbsim::uapi::uverbs {

class EventFile;

/// An open uverbsN. Its event files keep it in memory after its last descriptor is closed.
///
/// Locks are taken in this order: `disassociate_srcu`, `hw_destroy_rwsem`, `ucontext_lock`, `disassociation_lock`,
/// `umap_lock`.
class UserFile final : public File, public ib_uverbs_file {
public:
    /// Takes over one of the device's users, unless it gives an ERR_PTR.
    static File* open(Device& device);
    explicit UserFile(Device& device);

    long write(UserAddress buffer, std::size_t bytes, bool nonblocking) override;
    long ioctl(unsigned request, UserAddress argument) override;
    int mmap(vm_area_struct& area) override;
    [[nodiscard]] bool can_be_mapped() const override { return true; }

    /// For the memory only; `get` and `put` count descriptors and mappings.
    void hold() { ++holders_; }
    void drop();

    /// -EIO once the device has gone, and -EINVAL before there is one.
    ib_ucontext* context();
    /// Destroys every object, and then the context.
    void destroy_hardware(Removal why);
    /// Takes away what `rdma_user_mmap_io` has mapped.
    void revoke_mappings();

    Device& device;
    /// Held for reading while an object is made or destroyed, and for writing by `destroy_hardware`.
    rw_semaphore hw_destroy_rwsem{};
    /// Guards the setting of `ucontext` and of `default_async_file`.
    mutex ucontext_lock{};
    std::atomic<ib_ucontext*> ucontext = nullptr;
    /// The first async file, with a reference. It gets the events of objects that name no other.
    std::atomic<EventFile*> default_async_file = nullptr;
    /// Keeps new mappings out while the old ones are taken away.
    mutex disassociation_lock{};
    ObjectTable objects;

private:
    /// Makes a file, under `lists_mutex`.
    static UserFile* join(Device& device);
    void release() override;
    void destroy_context(Removal why);

    /// Only the process that opened it may write to it.
    const std::uint64_t credentials_ = kernel::current_credentials();
    std::atomic<int> holders_ = 1;
    /// A driver that cannot disassociate stays loaded.
    module* pinned_driver_ = nullptr;
    char path_[40]{};
};

}  // namespace verbsim::uapi::uverbs
