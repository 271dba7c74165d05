/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * The library that `verbsim exec` preloads. The seccomp filter brings every call
 * to the simulator without it. The library is faster, keeps descriptors at the
 * numbers that a program expects, and does what only the process itself can.
 *
 * It uses libc alone, allocates nothing and takes no lock on its way to the
 * simulator. Each file uses only
 * those that come before it here. The stand-ins in files.c, sockets.c, open.c
 * and signals.c follow, and start.c is last.
 */

#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "uapi/bridge/loopback.h"
#include "uapi/bridge/protocol.h"

/* process.c */

/* The function that one of ours hides. */
struct next_function {
	const char *name;
	void *address;
};

void *resolve_next(struct next_function *next);

#define DECLARE_NEXT(name)                                      \
	static struct next_function next_##name __attribute__(( \
		used, section("next_functions"), aligned(16))) = { #name }
#define NEXT_ADDRESS(name)                                          \
	(__atomic_load_n(&next_##name.address, __ATOMIC_RELAXED) ?: \
		 resolve_next(&next_##name))
#define NEXT(name) ((__typeof__(&our_##name))NEXT_ADDRESS(name))
/*
 * Starts the definition of a stand-in. It has another name in C, so that it
 * need not match libc's declaration.
 */
#define STAND_IN(type, name, ...)                    \
	DECLARE_NEXT(name);                          \
	__attribute__((visibility("default")))       \
	type our_##name(__VA_ARGS__) __asm__(#name); \
	type our_##name(__VA_ARGS__)
/* On x86-64 the large-file functions are the plain ones. */
#define ALIAS(other, name)                                        \
	extern __typeof__(our_##name) our_##other __asm__(#other) \
		__attribute__((visibility("default"), alias(#name)))

/* Its pid is 0 outside `verbsim exec`, where nothing is simulated. */
const struct bridge_machine *machine(void);
/* False in the child of a vfork(), whose memory is its parent's. */
bool owns_memory(void);
void note_forked(void);
uint64_t now_ns(void);

/* descriptors.c */

/* bridge_inode() of whatever a descriptor is. */
uint32_t descriptor_inode(int descriptor);
/* The inode of the simulated file that a descriptor is known to be, or 0. */
uint32_t file_inode(int descriptor);
/* The same unchecked: if this is 0, so is that. */
uint32_t inode_hint(int descriptor);
/* A descriptor of the file with that inode, or -1. */
int file_descriptor(uint32_t inode);
/* Takes note of a new descriptor, if it is a simulated file. */
void notice_descriptor(int descriptor);
/* The same for one that the filter may have given: it gets the lowest number. */
int adopt_descriptor(int descriptor);
/* False if its number is too high. */
bool remember_file(int descriptor);
/* Comes before any descriptor is closed or replaced, and counts those times. */
void note_closing(void);
unsigned long closings(void);

/* mailbox.c */

struct call {
	struct bridge_request request;
	const void *data;
	size_t data_bytes;
	/* The process and its channel were checked a moment ago. */
	bool trusting;
	struct bridge_reply reply;
};

/* Closes the descriptor. NULL on failure. */
struct bridge_mailbox *map_mailbox(int descriptor);
/* False if the message has to take the socket. */
bool post_request(struct bridge_mailbox *mailbox, const struct call *call);
bool collect_reply(struct bridge_mailbox *mailbox, struct bridge_reply *reply);
/* The next request takes the socket, so the simulator need not spin for it. */
void withdraw_from_mailbox(struct bridge_mailbox *mailbox);

/* registers.c */

/* Closes the descriptor, which is their ring. Gives 0 or a negative errno. */
long add_registers(uintptr_t start, size_t bytes, int protection,
		   int descriptor);
bool are_registers(uintptr_t address, bool for_writing);

/* A provider's <util/mmio.h> calls these too. */
#pragma GCC visibility push(default)
uint64_t verbsim_mmio_read(const volatile void *address, unsigned int bytes);
void verbsim_mmio_write(volatile void *address, unsigned int bytes,
			uint64_t value);
#pragma GCC visibility pop

/* register_faults.c */

struct sigaction;

void catch_register_faults(void);
/* sigaction() for SIGSEGV, once those are caught. False until then. */
bool keep_fault_action(const struct sigaction *action, struct sigaction *old);

/* upcalls.c */

/* `attached` is the upcall's to close. It may set `shown`. */
long run_upcall(const struct bridge_reply *upcall, int attached, int *shown);

/* channel.c */

/* Returns as a system call does, with errno set for -1. */
long call_simulator(struct call *call);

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
