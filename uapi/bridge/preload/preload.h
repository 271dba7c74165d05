/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * The library that `verbsim exec` preloads. It uses libc alone, allocates
 * nothing on its way to the simulator, takes no lock, and leaves every call
 * that is not about RDMA to the function that it stands in for.
 */

#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "uapi/bridge/protocol.h"

/* The function that one of ours hides. */
struct next_function {
	const char *name;
	void *address;
};

void *resolve_next(struct next_function *next);

/*
 * Starts the definition of a stand-in. It has another name in C, so that it
 * need not match libc's declaration.
 */
#define STAND_IN(type, name, ...)                                           \
	static struct next_function next_##name __attribute__((             \
		used, section("next_functions"), aligned(16))) = { #name }; \
	ENTRY(type, name, __VA_ARGS__)
/* The same for one that only calls other stand-ins. */
#define ENTRY(type, name, ...)                       \
	__attribute__((visibility("default")))       \
	type our_##name(__VA_ARGS__) __asm__(#name); \
	type our_##name(__VA_ARGS__)
#define NEXT(name)                                                                            \
	((__typeof__(&our_##name))(__atomic_load_n(&next_##name.address, __ATOMIC_RELAXED) ?: \
					   resolve_next(&next_##name)))
/* On x86-64 the large-file functions are the plain ones. */
#define ALIAS(other, name)                                        \
	extern __typeof__(our_##name) our_##other __asm__(#other) \
		__attribute__((visibility("default"), alias(#name)))

/* machine.c */

struct machine {
	/* Empty outside `verbsim exec`, where nothing is simulated. */
	char folder[108];
	pid_t pid;
	unsigned int interfaces;
};

const struct machine *machine(void);

/* The inode of the simulated file that a descriptor is, or 0. */
uint32_t file_inode(int descriptor);
/* The same unchecked: if this is 0, so is that. */
uint32_t inode_hint(int descriptor);
/* A descriptor of the file with that inode, or -1. */
int file_descriptor(uint32_t inode);
/* Takes note of a new descriptor, if it is a simulated file. */
void notice_descriptor(int descriptor);
/* False if its number is too high. */
bool remember_file(int descriptor);
/* 0 unless it is a socket. */
uint32_t socket_inode(int descriptor);
/* False in the child of a vfork(), whose memory is its parent's. */
bool owns_memory(void);

/* channel.c */

struct call {
	struct bridge_request request;
	const void *data;
	size_t data_bytes;
	/* The process and its channel were checked a moment ago. */
	bool trusting;
	struct bridge_reply reply;
};

/* Returns as a system call does, with errno set for -1. */
long call_simulator(struct call *call);

bool has_called_simulator(void);
bool is_channel(int descriptor);
void forget_channels(void);

/* file_calls.c */

/* `inode` is file_inode()'s. It waits as the file's flags say. */
long call_file(int descriptor, uint32_t inode, enum bridge_operation operation,
	       const uint64_t arguments[5]);
#define CALL_FILE(descriptor, inode, operation, ...) \
	call_file(descriptor, inode, operation,      \
		  (const uint64_t[5]){ __VA_ARGS__ })

/*
 * write(), which is how a doorbell is rung. False if the descriptor is none of
 * ours. `stack` is the caller's frame.
 */
bool write_file(int descriptor, const void *buffer, size_t bytes,
		const void *stack, ssize_t *result);
/* Comes before any descriptor is closed or replaced. */
void distrust_descriptors(void);

/* mailbox.c */

uint64_t now_ns(void);
/* Closes the descriptor. NULL on failure. */
struct bridge_mailbox *map_mailbox(int descriptor);
/* False if the message has to take the socket. */
bool post_request(struct bridge_mailbox *mailbox, const struct call *call);
bool collect_reply(struct bridge_mailbox *mailbox, struct bridge_reply *reply);
/* The next request takes the socket, so the simulator need not spin for it. */
void withdraw_from_mailbox(struct bridge_mailbox *mailbox);

/* errands.c */

/* `attached` is the errand's to close. It may set `shown`. */
long run_errand(const struct bridge_reply *errand, int attached, int *shown);

/* sockets.c */

/* recv() with MSG_PEEK, as a point of cancellation. */
ssize_t await_readable(int descriptor);

/* inet.c */

/* How an ordinary socket is about to use an address. */
enum address_use { USE_AS_LOCAL, USE_AS_PEER, USE_FOR_DATAGRAM };

struct host_address {
	struct sockaddr_storage storage;
	/* For a datagram: the IPv4 source that it needs to be given, or 0. */
	uint32_t source;
};

/*
 * Replaces *address, if it is simulated, with its stand-in on the loopback
 * interface. False, with errno set, if no interface has it.
 */
bool to_host_address(int socket, enum address_use use,
		     const struct sockaddr **address, socklen_t bytes,
		     struct host_address *room);
/* After a bind() to an address that to_host_address() was given. */
void note_bound(int socket, const struct sockaddr *address, socklen_t bytes);
/* The reverse, in place. */
void to_simulated_address(int socket, struct sockaddr *address,
			  socklen_t bytes);
/* Whether to_host_address() has anything to do. */
bool concerns_machine(const struct sockaddr *address, socklen_t bytes);

/* paths.c */

enum { MOST_PATH_BYTES = 512 };

struct place {
	struct bridge_node node;
	/* Where the mirror has it. The simulated path starts at `simulated`. */
	char host[MOST_PATH_BYTES];
	const char *simulated;
};

/*
 * 0 for a path of the host's. 1 for a simulated node, after which *path is in
 * the mirror. -1, with errno set, for a simulated path that names nothing.
 */
int locate(int folder, const char **path, enum bridge_depth depth,
	   struct place *place);
/* Takes the mirror's folder off the front of a path, if it is there. */
void strip_mirror(char *path);
void notice_working_folder(void);

/* files.c */

#pragma GCC visibility push(default)
ssize_t our_read(int descriptor, void *buffer, size_t bytes) __asm__("read");
ssize_t our_write(int descriptor, const void *buffer,
		  size_t bytes) __asm__("write");
int our_close(int descriptor) __asm__("close");
#pragma GCC visibility pop
