// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Socket calls: on simulated netlink sockets, and with simulated addresses. */
#include <errno.h>

#include "uapi/bridge/preload/preload.h"

STAND_IN(int, socket, int family, int type, int protocol)
{
	const int descriptor = NEXT(socket)(family, type, protocol);

	return family == AF_NETLINK && descriptor >= 0 ?
		       adopt_descriptor(descriptor) :
		       descriptor;
}

STAND_IN(int, bind, int socket, const struct sockaddr *address, socklen_t bytes)
{
	const uint32_t inode = file_inode(socket);
	const struct sockaddr *host = address;
	struct host_address room;

	if (inode)
		return (int)CALL_FILE(socket, inode, BRIDGE_BIND,
				      (uintptr_t)address, bytes);
	if (!to_host_address(machine(), socket, USE_AS_LOCAL, &host, bytes,
			     &room) ||
	    NEXT(bind)(socket, host, bytes) < 0)
		return -1;
	note_bound(machine(), socket, address, bytes);
	return 0;
}

STAND_IN(int, connect, int socket, const struct sockaddr *address,
	 socklen_t bytes)
{
	const uint32_t inode = file_inode(socket);
	struct host_address room;

	if (inode)
		return (int)CALL_FILE(socket, inode, BRIDGE_CONNECT,
				      (uintptr_t)address, bytes);
	if (!to_host_address(machine(), socket, USE_AS_PEER, &address, bytes,
			     &room))
		return -1;
	return NEXT(connect)(socket, address, bytes);
}

static socklen_t room_at(const void *address, const socklen_t *bytes)
{
	return address && bytes ? *bytes : 0;
}

/* Passes on the result of a call that filled in an address. */
static long named(long result, int socket, struct sockaddr *address,
		  socklen_t room, const socklen_t *bytes)
{
	if (result >= 0 && room)
		to_simulated_address(machine(), socket, address,
				     room < *bytes ? room : *bytes);
	return result;
}

STAND_IN(int, getsockname, int socket, struct sockaddr *address,
	 socklen_t *bytes)
{
	const uint32_t inode = file_inode(socket);
	socklen_t room;

	if (inode)
		return (int)CALL_FILE(socket, inode, BRIDGE_GETSOCKNAME,
				      (uintptr_t)address, (uintptr_t)bytes);
	room = room_at(address, bytes);
	return (int)named(NEXT(getsockname)(socket, address, bytes), socket,
			  address, room, bytes);
}

STAND_IN(int, getpeername, int socket, struct sockaddr *address,
	 socklen_t *bytes)
{
	const uint32_t inode = file_inode(socket);
	socklen_t room;

	if (inode)
		return (int)CALL_FILE(socket, inode, BRIDGE_GETPEERNAME,
				      (uintptr_t)address, (uintptr_t)bytes);
	room = room_at(address, bytes);
	return (int)named(NEXT(getpeername)(socket, address, bytes), socket,
			  address, room, bytes);
}

STAND_IN(int, accept, int socket, struct sockaddr *address, socklen_t *bytes)
{
	const socklen_t room = room_at(address, bytes);

	return (int)named(NEXT(accept)(socket, address, bytes), socket, address,
			  room, bytes);
}

STAND_IN(int, accept4, int socket, struct sockaddr *address, socklen_t *bytes,
	 int flags)
{
	const socklen_t room = room_at(address, bytes);

	return (int)named(NEXT(accept4)(socket, address, bytes, flags), socket,
			  address, room, bytes);
}

STAND_IN(int, shutdown, int socket, int how)
{
	const uint32_t inode = file_inode(socket);

	if (!inode)
		return NEXT(shutdown)(socket, how);
	/* Only the simulator knows whether it is a socket. */
	if (CALL_FILE(socket, inode, BRIDGE_GETSOCKNAME, 0, 0) >= 0 ||
	    errno != ENOTSOCK)
		errno = EOPNOTSUPP;
	return -1;
}

STAND_IN(int, setsockopt, int socket, int level, int option, const void *value,
	 socklen_t bytes)
{
	const uint32_t inode = file_inode(socket);

	if (!inode || bridge_is_host_option(level, option))
		return NEXT(setsockopt)(socket, level, option, value, bytes);
	return (int)CALL_FILE(socket, inode, BRIDGE_SETSOCKOPT, level, option,
			      (uintptr_t)value, bytes);
}

STAND_IN(int, getsockopt, int socket, int level, int option, void *value,
	 socklen_t *bytes)
{
	const uint32_t inode = file_inode(socket);

	if (!inode || bridge_is_host_option(level, option))
		return NEXT(getsockopt)(socket, level, option, value, bytes);
	return (int)CALL_FILE(socket, inode, BRIDGE_GETSOCKOPT, level, option,
			      (uintptr_t)value, (uintptr_t)bytes);
}

STAND_IN(ssize_t, sendmsg, int socket, const struct msghdr *message, int flags)
{
	const uint32_t inode = file_inode(socket);
	struct host_address room;
	struct msghdr copy;

	if (inode)
		return CALL_FILE(socket, inode, BRIDGE_SENDMSG,
				 (uintptr_t)message, flags);
	if (!message)
		return NEXT(sendmsg)(socket, message, flags);
	copy = *message;
	if (!to_host_message(machine(), socket, &copy, &room))
		return -1;
	return NEXT(sendmsg)(socket, &copy, flags);
}

STAND_IN(ssize_t, sendto, int socket, const void *buffer, size_t bytes,
	 int flags, const struct sockaddr *address, socklen_t address_bytes)
{
	const uint32_t inode = file_inode(socket);
	struct iovec piece = { (void *)buffer, bytes };
	const struct msghdr message = { .msg_name = (void *)address,
					.msg_namelen = address_bytes,
					.msg_iov = &piece,
					.msg_iovlen = 1 };

	if (inode)
		return CALL_FILE(socket, inode, BRIDGE_SENDTO,
				 (uintptr_t)buffer, bytes, flags,
				 (uintptr_t)address, address_bytes);
	if (concerns_machine(address, address_bytes))
		return our_sendmsg(socket, &message, flags);
	return NEXT(sendto)(socket, buffer, bytes, flags, address,
			    address_bytes);
}

STAND_IN(ssize_t, send, int socket, const void *buffer, size_t bytes, int flags)
{
	if (!file_inode(socket))
		return NEXT(send)(socket, buffer, bytes, flags);
	return our_sendto(socket, buffer, bytes, flags, NULL, 0);
}

STAND_IN(int, sendmmsg, int socket, struct mmsghdr *messages,
	 unsigned int count, int flags)
{
	bool ours = file_inode(socket);
	unsigned int done;

	for (unsigned int index = 0; messages && index < count; index++)
		ours |= concerns_machine(messages[index].msg_hdr.msg_name,
					 messages[index].msg_hdr.msg_namelen);
	if (!ours || !messages)
		return NEXT(sendmmsg)(socket, messages, count, flags);
	for (done = 0; done < count; done++) {
		const ssize_t bytes =
			our_sendmsg(socket, &messages[done].msg_hdr, flags);

		if (bytes < 0)
			return done ? (int)done : -1;
		messages[done].msg_len = bytes;
	}
	return (int)done;
}

STAND_IN(ssize_t, recvfrom, int socket, void *buffer, size_t bytes, int flags,
	 struct sockaddr *address, socklen_t *address_bytes)
{
	const uint32_t inode = file_inode(socket);
	socklen_t room;

	if (inode)
		return CALL_FILE(socket, inode, BRIDGE_RECVFROM,
				 (uintptr_t)buffer, bytes, flags,
				 (uintptr_t)address, (uintptr_t)address_bytes);
	room = room_at(address, address_bytes);
	return named(NEXT(recvfrom)(socket, buffer, bytes, flags, address,
				    address_bytes),
		     socket, address, room, address_bytes);
}

STAND_IN(ssize_t, __recvfrom_chk, int socket, void *buffer, size_t bytes,
	 size_t room, int flags, struct sockaddr *address,
	 socklen_t *address_bytes)
{
	if (bytes > room)
		return NEXT(__recvfrom_chk)(socket, buffer, bytes, room, flags,
					    address, address_bytes);
	return our_recvfrom(socket, buffer, bytes, flags, address,
			    address_bytes);
}

STAND_IN(ssize_t, recv, int socket, void *buffer, size_t bytes, int flags)
{
	if (!file_inode(socket))
		return NEXT(recv)(socket, buffer, bytes, flags);
	return our_recvfrom(socket, buffer, bytes, flags, NULL, NULL);
}

STAND_IN(ssize_t, __recv_chk, int socket, void *buffer, size_t bytes,
	 size_t room, int flags)
{
	if (bytes > room)
		return NEXT(__recv_chk)(socket, buffer, bytes, room, flags);
	return our_recv(socket, buffer, bytes, flags);
}

static void received(int socket, struct msghdr *message, socklen_t room)
{
	named(0, socket, message->msg_name, room, &message->msg_namelen);
	for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header;
	     header = CMSG_NXTHDR(message, header)) {
		const int *descriptors = (const void *)CMSG_DATA(header);

		if (header->cmsg_level != SOL_SOCKET ||
		    header->cmsg_type != SCM_RIGHTS)
			continue;
		for (size_t index = 0;
		     CMSG_LEN((index + 1) * sizeof(int)) <= header->cmsg_len;
		     index++)
			notice_descriptor(descriptors[index]);
	}
}

STAND_IN(ssize_t, recvmsg, int socket, struct msghdr *message, int flags)
{
	const uint32_t inode = file_inode(socket);
	socklen_t room;
	ssize_t bytes;

	if (inode)
		return CALL_FILE(socket, inode, BRIDGE_RECVMSG,
				 (uintptr_t)message, flags);
	room = message ? room_at(message->msg_name, &message->msg_namelen) : 0;
	bytes = NEXT(recvmsg)(socket, message, flags);
	if (bytes >= 0 && message)
		received(socket, message, room);
	return bytes;
}

static int receive_each(int socket, struct mmsghdr *messages,
			unsigned int count, int flags)
{
	unsigned int done;

	for (done = 0; done < count; done++) {
		const ssize_t bytes =
			our_recvmsg(socket, &messages[done].msg_hdr,
				    flags & ~MSG_WAITFORONE);

		if (bytes < 0)
			return done ? (int)done : -1;
		messages[done].msg_len = bytes;
		if (flags & MSG_WAITFORONE)
			flags |= MSG_DONTWAIT;
	}
	return (int)done;
}

STAND_IN(int, recvmmsg, int socket, struct mmsghdr *messages,
	 unsigned int count, int flags, struct timespec *limit)
{
	/* Linux takes no more at once either. */
	socklen_t rooms[1024];
	const unsigned int most = sizeof(rooms) / sizeof(rooms[0]);
	int done;

	if (!messages)
		return NEXT(recvmmsg)(socket, messages, count, flags, limit);
	if (file_inode(socket))
		return receive_each(socket, messages, count, flags);
	count = count < most ? count : most;
	for (unsigned int index = 0; index < count; index++)
		rooms[index] = room_at(messages[index].msg_hdr.msg_name,
				       &messages[index].msg_hdr.msg_namelen);
	done = NEXT(recvmmsg)(socket, messages, count, flags, limit);
	for (int index = 0; index < done; index++)
		received(socket, &messages[index].msg_hdr, rooms[index]);
	return done;
}
