// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Calls to the simulator. A call borrows a free channel, so threads and signal
 * handlers never share one. These are raw system calls, at which no thread is
 * cancelled.
 */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "uapi/bridge/preload/preload.h"

enum { MOST_CHANNELS = 256, PAGE_BYTES = 4096 };

struct channel {
	atomic_bool busy;
	atomic_int descriptor;
	/* 0 if it is not connected. */
	_Atomic uint32_t inode;
	struct bridge_mailbox *mailbox;
};

static struct channel channels[MOST_CHANNELS];
static atomic_int channels_used;
/* The process whose channels these are, or 0. */
static _Atomic pid_t caller;
static _Atomic uintptr_t anchor;

static __thread struct {
	pid_t process;
	pid_t thread;
	const struct channel *last_channel;
} identity __attribute__((tls_model("initial-exec")));

union one_descriptor {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static bool is_connected(const struct channel *channel)
{
	return channel->inode &&
	       channel->inode == descriptor_inode(channel->descriptor);
}

bool is_channel(int descriptor)
{
	for (int index = 0; index < channels_used; index++)
		if (channels[index].descriptor == descriptor &&
		    is_connected(&channels[index]))
			return true;
	return false;
}

static void disconnect(struct channel *channel)
{
	if (is_connected(channel))
		syscall(SYS_close, channel->descriptor);
	if (channel->mailbox)
		syscall(SYS_munmap, channel->mailbox,
			sizeof(*channel->mailbox));
	channel->mailbox = NULL;
	channel->inode = 0;
}

void forget_channels(void)
{
	for (int index = 0; index < channels_used; index++) {
		/* It was not inherited. */
		channels[index].mailbox = NULL;
		disconnect(&channels[index]);
		channels[index].busy = false;
	}
	note_closing();
	anchor = 0;
	if (caller)
		caller = getpid();
}

/* The simulator tells this address space from all others by this page. */
static uintptr_t own_anchor(void)
{
	const uintptr_t lowest = 0x200000000000, span = 0x200000000000;
	uintptr_t known = anchor, random = 0;
	long page;

	if (known)
		return known;
	syscall(SYS_getrandom, &random, sizeof(random), 0);
	random ^= now_ns() * PAGE_BYTES;
	page = syscall(SYS_mmap, (lowest + random % span) & -PAGE_BYTES,
		       PAGE_BYTES, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == -1)
		return 0;
	syscall(SYS_madvise, page, PAGE_BYTES, MADV_DONTFORK);
	if (atomic_compare_exchange_strong(&anchor, &known, page))
		return page;
	syscall(SYS_munmap, page, PAGE_BYTES);
	return known;
}

static bool send_request(int socket, const struct bridge_request *request,
			 const void *data, size_t data_bytes, int attached)
{
	struct iovec pieces[] = { { (void *)request, sizeof(*request) },
				  { (void *)data, data_bytes } };
	union one_descriptor control = { 0 };
	struct msghdr message = { .msg_iov = pieces, .msg_iovlen = 2 };

	if (attached >= 0) {
		control.header = (struct cmsghdr){ CMSG_LEN(sizeof(int)),
						   SOL_SOCKET, SCM_RIGHTS };
		memcpy(CMSG_DATA(&control.header), &attached, sizeof(int));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	while (syscall(SYS_sendmsg, socket, &message, BRIDGE_OWN_SEND) < 0) {
		if (errno == EFAULT && pieces[1].iov_len)
			/* The file finds that out in its own time. */
			pieces[1].iov_len = 0;
		else if (errno == EBADF && message.msg_controllen)
			message.msg_controllen = 0;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

static bool receive_reply(int socket, struct bridge_reply *reply, int *attached)
{
	struct iovec piece = { reply, sizeof(*reply) };
	union one_descriptor control;
	struct msghdr message = { .msg_iov = &piece,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	long bytes;

	do
		bytes = syscall(SYS_recvmsg, socket, &message,
				MSG_CMSG_CLOEXEC);
	while (bytes < 0 && errno == EINTR);
	*attached = -1;
	if (bytes > 0 && message.msg_controllen >= CMSG_LEN(sizeof(int)))
		memcpy(attached, CMSG_DATA(&control.header), sizeof(int));
	return bytes == sizeof(*reply);
}

static long result_of(const struct bridge_reply *reply)
{
	if (reply->store.bytes)
		memcpy((void *)reply->store.address, reply->store.data,
		       reply->store.bytes);
	return reply->values[0];
}

/* Gives the result, or a negative errno. */
static long exchange(struct channel *channel, struct call *call)
{
	const int socket = channel->descriptor;
	bool connected = post_request(channel->mailbox, call);
	int attached;

	if (!connected) {
		withdraw_from_mailbox(channel->mailbox);
		connected = send_request(socket, &call->request, call->data,
					 call->data_bytes, -1);
	} else if (collect_reply(channel->mailbox, &call->reply)) {
		return result_of(&call->reply);
	}
	while (connected && receive_reply(socket, &call->reply, &attached)) {
		struct bridge_request answer = { .operation = BRIDGE_ANSWER };
		int shown = -1;

		if (call->reply.message <= BRIDGE_WAIT)
			return result_of(&call->reply);
		if (call->reply.message == BRIDGE_MAILBOX)
			channel->mailbox = map_mailbox(attached);
		else
			answer.arguments[0] =
				run_upcall(&call->reply, attached, &shown);
		connected = send_request(socket, &answer, NULL, 0, shown);
	}
	call->reply.message = BRIDGE_DONE;
	disconnect(channel);
	return -EIO;
}

/* Programs count on getting the lowest free descriptors themselves. */
static int out_of_the_way(int descriptor)
{
	const rlim_t usual_limit = 1024;
	struct rlimit limit = { usual_limit, usual_limit };
	long moved;

	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur > usual_limit)
		limit.rlim_cur = usual_limit;
	moved = syscall(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC,
			limit.rlim_cur * 5 / 8);
	if (moved < 0)
		return descriptor;
	syscall(SYS_close, descriptor);
	return (int)moved;
}

static long connect_channel(struct channel *channel)
{
	struct sockaddr_un address = { AF_UNIX };
	struct call hello = { .request = { .operation = BRIDGE_HELLO,
					   .arguments = { own_anchor() } } };
	long result =
		syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (result < 0)
		return -errno;
	/* The program may have closed the one before. */
	disconnect(channel);
	channel->descriptor = out_of_the_way((int)result);
	channel->inode = descriptor_inode(channel->descriptor);
	memcpy(stpcpy(address.sun_path, machine()->folder), BRIDGE_SOCKET,
	       sizeof(BRIDGE_SOCKET));
	do
		result = syscall(SYS_connect, channel->descriptor, &address,
				 sizeof(address));
	while (result < 0 && errno == EINTR);
	if (result < 0)
		result = errno == EACCES ? -EACCES : -EIO;
	else
		result = exchange(channel, &hello);
	if (result < 0)
		disconnect(channel);
	return result;
}

static struct channel *borrow_channel(void)
{
	for (int index = 0;; index = (index + 1) % MOST_CHANNELS) {
		if (!channels[index].busy &&
		    !atomic_exchange(&channels[index].busy, true)) {
			int used = channels_used;

			while (used <= index &&
			       !atomic_compare_exchange_weak(&channels_used,
							     &used, index + 1))
				;
			return &channels[index];
		}
		if (index == MOST_CHANNELS - 1)
			sched_yield();
	}
}

long call_simulator(struct call *call)
{
	const int saved = errno;
	const pid_t process = call->trusting ? caller : getpid();
	struct channel *channel;
	long result = 0;

	if (caller != process) {
		/* Not every way to fork runs the handlers. */
		if (caller)
			forget_channels();
		caller = process;
	}
	if (identity.process != process) {
		identity.thread = (pid_t)syscall(SYS_gettid);
		identity.process = process;
	}
	call->request.thread = identity.thread;
	call->request.frame = (uintptr_t)__builtin_frame_address(0);
	call->reply.message = BRIDGE_DONE;
	channel = borrow_channel();
	if (!(call->trusting && channel == identity.last_channel &&
	      channel->inode) &&
	    !is_connected(channel))
		result = connect_channel(channel);
	identity.last_channel = channel;
	if (result == 0)
		result = exchange(channel, call);
	channel->busy = false;
	errno = result < 0 ? (int)-result : saved;
	return result < 0 ? -1 : result;
}
