// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A process's netlink sockets. */
#include <linux/net.h>
#include <linux/netlink.h>
#include <linux/socket.h>

#include "user.h"

typedef long entry_t(const struct pt_regs *registers);
entry_t __x64_sys_bind, __x64_sys_connect, __x64_sys_getsockname,
	__x64_sys_getpeername, __x64_sys_setsockopt, __x64_sys_getsockopt,
	__x64_sys_sendto, __x64_sys_sendmsg, __x64_sys_recvfrom,
	__x64_sys_recvmsg;

long call_socket(struct file *file, enum verbsim_socket_call which,
		 const unsigned long *arguments)
{
	static entry_t *const entries[] = {
		[VERBSIM_BIND] = __x64_sys_bind,
		[VERBSIM_CONNECT] = __x64_sys_connect,
		[VERBSIM_GETSOCKNAME] = __x64_sys_getsockname,
		[VERBSIM_GETPEERNAME] = __x64_sys_getpeername,
		[VERBSIM_SETSOCKOPT] = __x64_sys_setsockopt,
		[VERBSIM_GETSOCKOPT] = __x64_sys_getsockopt,
		[VERBSIM_SENDTO] = __x64_sys_sendto,
		[VERBSIM_SENDMSG] = __x64_sys_sendmsg,
		[VERBSIM_RECVFROM] = __x64_sys_recvfrom,
		[VERBSIM_RECVMSG] = __x64_sys_recvmsg,
	};
	struct socket *socket = sock_from_file(file);
	struct sockaddr_nl own = { .nl_family = AF_NETLINK,
				   .nl_pid = arguments[0],
				   .nl_groups = arguments[1] };
	struct kvec bytes = { (void *)arguments[0], arguments[1] };
	struct msghdr message = {};

	switch (which) {
	case VERBSIM_KERNEL_BIND:
		return kernel_bind(socket, (void *)&own, sizeof(own));
	case VERBSIM_KERNEL_SEND:
		return kernel_sendmsg(socket, &message, &bytes, 1,
				      bytes.iov_len);
	case VERBSIM_KERNEL_RECEIVE:
		return kernel_recvmsg(socket, &message, &bytes, 1,
				      bytes.iov_len,
				      arguments[2] ? 0 : MSG_DONTWAIT);
	default:
		return run_entry(entries[which], arguments);
	}
}

static struct verbsim_file *open_netlink(int protocol, int type)
{
	struct system_call call;
	struct file *file;

	begin_call(&call, NULL);
	file = __sys_socket_file(AF_NETLINK, type, protocol);
	end_call(&call);
	return offer_file(file);
}

void start_sockets(void)
{
	verbsim_register_netlink(NETLINK_RDMA, open_netlink);
	/* For simulated processes. The bridge puts its own in front of real ones. */
	verbsim_register_netlink(NETLINK_ROUTE, open_netlink);
}
