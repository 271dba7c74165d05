// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/bridge/filter.hpp"

#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <vector>

#include "core/base/text.hpp"
#include "uapi/bridge/envelope.hpp"
#include "uapi/bridge/protocol.h"

namespace verbsim::uapi::bridge {
namespace {

using Rules = std::unique_ptr<void, decltype(&seccomp_release)>;
using Conditions = std::initializer_list<scmp_arg_cmp>;

constexpr std::uint32_t all_bits = ~0U;

/// Of an `int` argument only the lower half counts.
scmp_arg_cmp bits_are(unsigned argument, std::uint32_t mask, std::uint32_t value) {
    return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

scmp_arg_cmp is_not(unsigned argument, std::uint64_t value) {
    return {argument, SCMP_CMP_NE, value, 0};
}

void add(const Rules& rules, std::uint32_t action, std::initializer_list<int> calls, Conditions conditions = {}) {
    for (const int call : calls) {
        seccomp_rule_add_array(rules.get(), action, call, static_cast<unsigned>(conditions.size()), conditions.begin());
    }
}

Rules native_rules() {
    Rules rules(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
    const auto trap = [&](std::initializer_list<int> calls, Conditions conditions = {}) {
        add(rules, SCMP_ACT_NOTIFY, calls, conditions);
    };
    // Paths.
    trap({SYS_open, SYS_openat, SYS_openat2, SYS_creat, SYS_stat, SYS_lstat, SYS_fstat, SYS_newfstatat, SYS_access,
          SYS_faccessat, SYS_faccessat2, SYS_readlink, SYS_readlinkat, SYS_getxattr, SYS_lgetxattr, SYS_getcwd});
    trap({SYS_statx}, {is_not(2, BRIDGE_OWN_STATX)});
    // Files.
    trap({SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_ioctl, SYS_dup, SYS_fcntl, SYS_sendto, SYS_recvfrom,
          SYS_recvmsg, SYS_setsockopt, SYS_getsockopt},
         {bits_are(0, all_bits - (BRIDGE_FILTERED_COUNT - 1), BRIDGE_FIRST_FILTERED)});
    for (const std::uint32_t type : {BRIDGE_RDMA_IOCTLS, BRIDGE_INTERFACE_IOCTLS}) {
        trap({SYS_ioctl}, {bits_are(1, 0xff00, type << 8U)});
    }
    trap({SYS_socket}, {bits_are(0, all_bits, AF_NETLINK)});
    // Addresses. A ring's requests could not be seen.
    trap({SYS_bind, SYS_connect, SYS_getsockname, SYS_getpeername, SYS_sendmmsg});
    trap({SYS_sendto}, {is_not(4, 0)});
    trap({SYS_sendmsg}, {is_not(2, BRIDGE_OWN_SEND)});
    add(rules, SCMP_ACT_ERRNO(ENOSYS), {SYS_io_uring_setup});
    // Memory.
    trap({SYS_munmap, SYS_mremap, SYS_madvise, SYS_shmdt, SYS_shmat, SYS_execve, SYS_execveat, SYS_exit_group});
    trap({SYS_brk}, {is_not(0, 0)});
    trap({SYS_mprotect, SYS_pkey_mprotect}, {bits_are(2, PROT_WRITE, 0)});
    trap({SYS_mmap}, {bits_are(3, MAP_FIXED, MAP_FIXED)});
    trap({SYS_mmap}, {bits_are(3, MAP_SHARED | MAP_ANONYMOUS, MAP_SHARED)});
    return rules;
}

/// We do not follow a 32-bit program's calls, so it gets no socket.
Rules foreign_rules() {
    Rules rules(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
    seccomp_arch_add(rules.get(), SCMP_ARCH_X86);
    seccomp_arch_add(rules.get(), SCMP_ARCH_X32);
    seccomp_arch_remove(rules.get(), SCMP_ARCH_NATIVE);
    add(rules, SCMP_ACT_ERRNO(EAFNOSUPPORT), {SYS_socket});
    add(rules, SCMP_ACT_ERRNO(ENOSYS), {SYS_io_uring_setup});
    return rules;
}

/// Empty on failure.
std::vector<sock_filter> filter_code() {
    const Rules rules = native_rules();
    const Descriptor text(memfd_create("filter", MFD_CLOEXEC));
    if (seccomp_merge(rules.get(), foreign_rules().release()) != 0 ||
        seccomp_export_bpf(rules.get(), text.get()) != 0) {
        return {};
    }
    std::vector<sock_filter> code(BPF_MAXINSNS);
    const ssize_t bytes = pread(text.get(), code.data(), code.size() * sizeof(sock_filter), 0);
    code.resize(static_cast<std::size_t>(std::max(bytes, ssize_t{0})) / sizeof(sock_filter));
    return code;
}

/// The listener, or -1 with errno set. libseccomp's own loader cannot ask for a wait that only SIGKILL ends, without
/// which a signal would have a verb carried out twice.
int load_filter(std::vector<sock_filter>& code) {
    const sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
    const auto load = [&] {
        return static_cast<int>(syscall(
            SYS_seccomp, SECCOMP_SET_MODE_FILTER,
            SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
            &program));
    };
    // An ordinary user has to give up set-user-ID programs for it.
    const int listener = load();
    return listener < 0 && errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 ? load() : listener;
}

}  // namespace

bool install_filter(std::initializer_list<int> sockets) {
    // Nothing may be freed until the listener has been sent: nobody could answer the `brk` or `munmap`.
    std::vector<sock_filter> code = filter_code();
    const Descriptor listener(load_filter(code));
    int error = listener.get() < 0 ? errno : 0;
    Envelope envelope(&error, sizeof(error));
    envelope.attach(listener.get());
    const auto send_to = [&](int socket) { return sendmsg(socket, &envelope, BRIDGE_OWN_SEND) > 0; };
    return std::all_of(sockets.begin(), sockets.end(), send_to) && error == 0;
}

Descriptor receive_filter(int socket) {
    int error = ECONNRESET;
    Envelope envelope(&error, sizeof(error));
    recvmsg(socket, &envelope, MSG_CMSG_CLOEXEC);
    Descriptor listener = envelope.attached();
    if (listener.get() < 0) {
        throw InputError(
            "the host forbids a seccomp filter with user notification ({}), without which exec could neither pin "
            "registered memory nor keep packets for the simulated addresses off the network. It needs Linux 5.19 or "
            "later, and cannot run under another such filter, such as that of another exec",
            std::strerror(error));
    }
    return listener;
}

}  // namespace verbsim::uapi::bridge
