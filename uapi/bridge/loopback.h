/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Simulated addresses on the host's sockets, for the preloaded library and for
 * the simulator. Each function leaves errno alone unless it fails.
 */

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

#include "uapi/bridge/protocol.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How an ordinary socket is about to use an address. */
enum address_use { USE_AS_LOCAL, USE_AS_PEER, USE_FOR_DATAGRAM };

struct host_address {
	struct sockaddr_storage storage;
	/* For a datagram: the IPv4 source that it needs to be given, or 0. */
	uint32_t source;
	/* The control message that says so. */
	uint64_t control[CMSG_SPACE(sizeof(struct in_pktinfo)) / 8];
};

/* Whether it is in a range that must never reach the host's network. */
bool is_simulated_address(const struct sockaddr *address, socklen_t bytes);
/* Whether to_host_address() has anything to do. */
bool concerns_machine(const struct sockaddr *address, socklen_t bytes);

/*
 * Replaces *address, if it is simulated, with its stand-in on the loopback
 * interface. False, with errno set, if no interface has it.
 */
bool to_host_address(const struct bridge_machine *machine, int socket,
		     enum address_use use, const struct sockaddr **address,
		     socklen_t bytes, struct host_address *room);
/* The same for a datagram's header. */
bool to_host_message(const struct bridge_machine *machine, int socket,
		     struct msghdr *message, struct host_address *room);
/* After a bind() to an address that to_host_address() was given. */
void note_bound(const struct bridge_machine *machine, int socket,
		const struct sockaddr *address, socklen_t bytes);
/* The reverse, in place. */
void to_simulated_address(const struct bridge_machine *machine, int socket,
			  struct sockaddr *address, socklen_t bytes);

#ifdef __cplusplus
}
#endif
