// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Simulated addresses on ordinary sockets. 192.0.2.N is 127.192.2.N to the
 * host. IPv6 has one loopback address only, so every fe80::ff:fe00:N is ::1,
 * and a symbolic link in the simulator's folder says which N a port stands for.
 */
#include <errno.h>
#include <netinet/in.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/bridge/loopback.h"

enum { V4_PREFIX_BYTES = 3, V6_PREFIX_BYTES = 15, LINK_PATH_BYTES = 128 };

static const uint8_t simulated_v4[] = { 192, 0, 2 };
static const uint8_t host_v4[] = { 127, 192, 2 };
static const uint8_t simulated_v6[V6_PREFIX_BYTES] = { 0xfe, 0x80, [11] = 0xff,
						       0xfe };

/* Its IPv6 address, or NULL. The scope need not be there. */
static uint8_t *v6_in(const struct sockaddr *address, socklen_t bytes)
{
	if (!address || bytes < offsetof(struct sockaddr_in6, sin6_scope_id) ||
	    address->sa_family != AF_INET6)
		return NULL;
	return ((struct sockaddr_in6 *)address)->sin6_addr.s6_addr;
}

/* Its IPv4 address, mapped or not, or NULL. */
static uint8_t *v4_in(const struct sockaddr *address, socklen_t bytes)
{
	static const uint8_t mapped[12] = { [10] = 0xff, 0xff };
	uint8_t *v6 = v6_in(address, bytes);

	if (v6)
		return memcmp(v6, mapped, sizeof(mapped)) ? NULL :
							    v6 + sizeof(mapped);
	if (!address || bytes < offsetof(struct sockaddr_in, sin_zero) ||
	    address->sa_family != AF_INET)
		return NULL;
	return (uint8_t *)&((struct sockaddr_in *)address)->sin_addr;
}

static bool starts_with(const uint8_t *address, const void *prefix,
			size_t bytes)
{
	return address && !memcmp(address, prefix, bytes);
}

static bool is_loopback_v6(const uint8_t *address)
{
	return starts_with(address, &in6addr_loopback,
			   sizeof(in6addr_loopback));
}

bool is_simulated_address(const struct sockaddr *address, socklen_t bytes)
{
	return starts_with(v4_in(address, bytes), simulated_v4,
			   V4_PREFIX_BYTES) ||
	       starts_with(v6_in(address, bytes), simulated_v6,
			   V6_PREFIX_BYTES);
}

bool concerns_machine(const struct sockaddr *address, socklen_t bytes)
{
	return is_simulated_address(address, bytes) ||
	       is_loopback_v6(v6_in(address, bytes));
}

static void link_path(const struct bridge_machine *machine, char *path,
		      int socket, in_port_t port)
{
	int type = 0;
	socklen_t bytes = sizeof(type);

	syscall(SYS_getsockopt, socket, SOL_SOCKET, SO_TYPE, &type, &bytes);
	path = stpcpy(stpcpy(path, machine->folder),
		      type == SOCK_STREAM ? "/tcp" : "/udp");
	for (int shift = 12; shift >= 0; shift -= 4)
		*path++ = "0123456789abcdef"[ntohs(port) >> shift & 0xf];
	*path = '\0';
}

/* The N that a port on ::1 stands for, or 0. */
static uint8_t interface_of_port(const struct bridge_machine *machine,
				 int socket, in_port_t port)
{
	char path[LINK_PATH_BYTES];
	uint8_t number = 0;

	link_path(machine, path, socket, port);
	syscall(SYS_readlink, path, &number, 1);
	return number;
}

static void assign_port(const struct bridge_machine *machine, int socket,
			in_port_t port, uint8_t number)
{
	const uint8_t target[] = { number, 0 };
	char path[LINK_PATH_BYTES];

	if (interface_of_port(machine, socket, port) == number)
		return;
	link_path(machine, path, socket, port);
	syscall(SYS_unlink, path);
	if (number)
		syscall(SYS_symlink, target, path);
}

/* Both families keep the port in the same place. */
static struct sockaddr_in6 own_address(int socket)
{
	struct sockaddr_in6 own = { 0 };
	socklen_t bytes = sizeof(own);

	syscall(SYS_getsockname, socket, &own, &bytes);
	return own;
}

static bool is_wildcard(const struct sockaddr_in6 *own)
{
	if (own->sin6_family == AF_INET)
		return !((const struct sockaddr_in *)own)->sin_addr.s_addr;
	return IN6_IS_ADDR_UNSPECIFIED(&own->sin6_addr);
}

/* Linux gives a socket that is aimed at a local address that address too. */
static void take_source(int socket, const struct host_address *peer,
			socklen_t bytes)
{
	struct sockaddr_in6 source;

	if (own_address(socket).sin6_port)
		return;
	memcpy(&source, &peer->storage, sizeof(source));
	source.sin6_port = 0;
	syscall(SYS_bind, socket, &source, bytes);
}

static void aim_v6(const struct bridge_machine *machine, int socket,
		   const struct host_address *peer, socklen_t bytes,
		   uint8_t number)
{
	struct sockaddr_in6 own;

	if (number)
		take_source(socket, peer, bytes);
	own = own_address(socket);
	if (!own.sin6_port) {
		/* Whichever port it gets must not keep an old meaning. */
		const struct sockaddr_in6 any = { AF_INET6 };

		if (own.sin6_family == AF_INET6)
			syscall(SYS_bind, socket, &any, sizeof(any));
		own = own_address(socket);
	}
	if (is_wildcard(&own) ||
	    (number && !interface_of_port(machine, socket, own.sin6_port)))
		assign_port(machine, socket, own.sin6_port, number);
	assign_port(machine, socket,
		    ((const struct sockaddr_in6 *)&peer->storage)->sin6_port,
		    number);
}

bool to_host_address(const struct bridge_machine *machine, int socket,
		     enum address_use use, const struct sockaddr **address,
		     socklen_t bytes, struct host_address *room)
{
	struct sockaddr *host = (struct sockaddr *)&room->storage;
	const int saved = errno;
	uint8_t *v4, *v6, number;
	bool simulated;

	if (!machine->pid || bytes > sizeof(room->storage) ||
	    !concerns_machine(*address, bytes))
		return true;
	memset(room, 0, sizeof(*room));
	memcpy(host, *address, bytes);
	v4 = v4_in(host, bytes);
	v6 = v6_in(host, bytes);
	simulated = v4 || !is_loopback_v6(v6);
	number = v4 ? v4[V4_PREFIX_BYTES] : simulated ? v6[V6_PREFIX_BYTES] : 0;
	if (simulated && (!number || number > machine->interfaces)) {
		errno = use == USE_AS_LOCAL ? EADDRNOTAVAIL : EHOSTUNREACH;
		return false;
	}
	if (v4) {
		const struct sockaddr_in6 own = own_address(socket);

		memcpy(v4, host_v4, V4_PREFIX_BYTES);
		if (use == USE_AS_PEER)
			take_source(socket, room, bytes);
		if (use == USE_FOR_DATAGRAM && is_wildcard(&own))
			memcpy(&room->source, v4, sizeof(room->source));
	} else {
		memcpy(v6, &in6addr_loopback, sizeof(in6addr_loopback));
		((struct sockaddr_in6 *)host)->sin6_scope_id = 0;
		if (use != USE_AS_LOCAL)
			aim_v6(machine, socket, room, bytes, number);
	}
	if (simulated)
		*address = host;
	errno = saved;
	return true;
}

bool to_host_message(const struct bridge_machine *machine, int socket,
		     struct msghdr *message, struct host_address *room)
{
	const struct sockaddr *address = message->msg_name;

	if (!to_host_address(machine, socket, USE_FOR_DATAGRAM, &address,
			     message->msg_namelen, room))
		return false;
	if (address == message->msg_name)
		return true;
	message->msg_name = &room->storage;
	if (room->source && !message->msg_controllen) {
		const struct in_pktinfo source = { .ipi_spec_dst = {
							   room->source } };
		struct cmsghdr *header = (struct cmsghdr *)room->control;

		*header = (struct cmsghdr){ CMSG_LEN(sizeof(source)),
					    IPPROTO_IP, IP_PKTINFO };
		memcpy(CMSG_DATA(header), &source, sizeof(source));
		message->msg_control = header;
		message->msg_controllen = sizeof(room->control);
	}
	return true;
}

void note_bound(const struct bridge_machine *machine, int socket,
		const struct sockaddr *address, socklen_t bytes)
{
	const uint8_t *v6 = v6_in(address, bytes);
	const int saved = errno;

	if (!machine->pid)
		return;
	if (starts_with(v6, simulated_v6, V6_PREFIX_BYTES))
		assign_port(machine, socket, own_address(socket).sin6_port,
			    v6[V6_PREFIX_BYTES]);
	else if (is_loopback_v6(v6))
		assign_port(machine, socket, own_address(socket).sin6_port, 0);
	errno = saved;
}

void to_simulated_address(const struct bridge_machine *machine, int socket,
			  struct sockaddr *address, socklen_t bytes)
{
	struct sockaddr_in6 *whole = (struct sockaddr_in6 *)address;
	uint8_t *v4 = v4_in(address, bytes), *v6 = v6_in(address, bytes);
	const int saved = errno;
	uint8_t number;

	if (!machine->pid)
		return;
	if (starts_with(v4, host_v4, V4_PREFIX_BYTES)) {
		memcpy(v4, simulated_v4, V4_PREFIX_BYTES);
	} else if (is_loopback_v6(v6) &&
		   (number = interface_of_port(machine, socket,
					       whole->sin6_port))) {
		memcpy(v6, simulated_v6, V6_PREFIX_BYTES);
		v6[V6_PREFIX_BYTES] = number;
		/* The loopback interface comes first. */
		if (bytes >= sizeof(*whole))
			whole->sin6_scope_id = number + 1;
	}
	errno = saved;
}
