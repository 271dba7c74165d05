// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <type_traits>

#include "core/abi/locks.h"
#include "core/abi/refcount.h"
#include "core/abi/semaphore.h"
#include "core/base/guard.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/lock_guards.hpp"
#include "core/kernel/named_locks.hpp"
#include "core/rdma/iwpm/iwpm.hpp"
#include "core/rdma/netlink.hpp"

/// What the files of this folder share.
namespace verbsim::rdma::iwpm {

inline bool fixed(Fix fix) {
    return machine().fixes.applied(fix);
}

/// Linux keeps these in variables that no lock guards, so each visit is a switch point.
struct Globals {
    unsigned guard = 0;
    IwpmDaemon daemon;
    /// Of the kernel's last message.
    u32 sequence = 0;
};

template <class Change>
[[gnu::always_inline]] inline auto change_globals(Change change, const char* function = "WRITE_ONCE") {
    Globals& globals = arena::part<Globals>();
    engine::switch_point(engine::Action::write, &globals, caller(function));
    const Guard guard(globals.guard);
    return change(globals);
}

/// One message for the daemon, under the next sequence number. Any of them fits.
class Message {
public:
    explicit Message(unsigned operation);

    template <class T>
    void put(u16 type, const T& value) {
        kernel::nla_put(*skb_, type, kernel::bytes_of(value));
    }
    [[nodiscard]] u32 sequence() const { return header_->nlmsg_seq; }
    /// The packet, which the caller sends or frees.
    sk_buff* finish();

private:
    sk_buff* skb_;
    nlmsghdr* header_;
};

/// A message that waits for its answer.
struct Request {
    /// What Linux's `req_buffer` points to: nothing yet, the asker's stack, or a stack frame that has gone.
    enum class Buffer : u8 { unset, live, dead };

    kref references;
    Request* next;
    u32 sequence;
    semaphore answered;
    Origin asked_at;

    /// Guards the rest.
    unsigned guard;
    Buffer buffer;
    u16 error;
    /// Copies of the asker's buffer; the one that it did not ask with stays zero.
    IwpmNames names;
    IwpmAddresses addresses;
};
static_assert(std::is_standard_layout_v<Request>);

Request& iwpm_get_nlmsg_request(u32 sequence);
/// With a reference; null if there is none of that number.
Request* iwpm_find_nlmsg_request(u32 sequence);
/// Linux's assignment to `req_buffer`.
void lend_buffer(Request& request, const IwpmNames& names, const IwpmAddresses& addresses);
/// An answer's handler is about to use the asker's buffer. False, after a report, if that is gone.
bool reach_buffer(Request& request);
/// Wakes the asker, and drops the reference that finding the request gave.
void finish_request(Request& request, u16 error);
/// Waits, copies the answer into `addresses` unless that is null, and drops the asker's reference.
int iwpm_wait_complete_req(Request& request, IwpmAddresses* addresses);
/// For a request whose message could not be sent.
void abandon_request(Request& request);
/// At unloading: reports the requests that are still there.
void forget_requests(Call call);

/// Its bucket in a table of Linux's, before masking, which decides the order of a replay.
u32 hash_pair(const sockaddr_storage& first, const sockaddr_storage& second);
bool is_internet(const sockaddr_storage& address);

void iwpm_add_remote_info(const IwpmAddresses& addresses);
bool iwpm_mapinfo_available();
int iwpm_send_mapinfo(u32 port);
void empty_tables();

/// The handlers of the daemon's messages, by operation.
std::span<const NetlinkOperation> operations();
/// Forgets the daemon, the requests and the mappings.
void iwpm_exit();

}  // namespace verbsim::rdma::iwpm
