/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * What the preloaded library and the simulator say to each other.
 *
 * A channel is a SOCK_SEQPACKET connection that carries one call at a time. It
 * starts with BRIDGE_HELLO. Before its result, a call may bring any number of
 * upcalls, each of which the library runs and answers with BRIDGE_ANSWER.
 *
 * A simulated file is known by the inode of what stands for it in the client.
 * For one that can be mapped that is a memfd, so that the host can carry out an
 * mmap. For any other it is a stream socket, which holds a byte while the file
 * is readable. The library waits on that socket, so that signals, O_NONBLOCK and
 * thread cancellation are the host's own.
 */

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* The simulator's private folder, which holds the socket and the mirror. */
#define BRIDGE_FOLDER_VARIABLE "VERBSIM_BRIDGE"
/* The simulator's pid and the number of its interfaces, as "PID,COUNT". */
#define BRIDGE_MACHINE_VARIABLE "VERBSIM_MACHINE"
#define BRIDGE_SOCKET "/socket"

struct bridge_machine {
	char folder[108];
	int32_t pid;
	uint32_t interfaces;
};

/* The size of a memfd that stands for a file, and a bit of its inode. */
#define BRIDGE_MEMFD_BYTES 0x7ffffffe75696000
#define BRIDGE_MEMFD_INODE 0x80000000U
/* It marks the command of the library's own F_DUPFD, where the host ignores it. */
#define BRIDGE_OWN_DUP (1UL << 32)

/* 0 for what cannot stand for a simulated file. */
static inline uint32_t bridge_inode(uint32_t mode, uint64_t inode,
				    uint64_t size)
{
	if (S_ISSOCK(mode))
		return (uint32_t)inode & ~BRIDGE_MEMFD_INODE;
	return S_ISREG(mode) && size == BRIDGE_MEMFD_BYTES ?
		       (uint32_t)inode | BRIDGE_MEMFD_INODE :
		       0;
}

enum {
	/*
	 * A filter cannot look at a descriptor, so it passes on the reads and
	 * writes of these numbers alone, and they are the ones that it gives.
	 */
	BRIDGE_FIRST_FILTERED = 768,
	BRIDGE_FILTERED_COUNT = 256,
	/* The types of ioctl that it passes on for any number. */
	BRIDGE_RDMA_IOCTLS = 0x1b,
	BRIDGE_INTERFACE_IOCTLS = 0x89,
	/* It lets through a sendmsg() and a statx() with just these flags. */
	BRIDGE_OWN_SEND = MSG_NOSIGNAL | MSG_FIN | MSG_RST,
	BRIDGE_OWN_STATX = AT_EMPTY_PATH | AT_NO_AUTOMOUNT |
			   AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC,
};

static inline bool bridge_filters_descriptor(int descriptor)
{
	return descriptor >= BRIDGE_FIRST_FILTERED &&
	       descriptor < BRIDGE_FIRST_FILTERED + BRIDGE_FILTERED_COUNT;
}

static inline bool bridge_filters_ioctl(unsigned int command)
{
	const unsigned int type = command >> 8 & 0xff;

	return type == BRIDGE_RDMA_IOCTLS || type == BRIDGE_INTERFACE_IOCTLS;
}

/* The wait is on the host's socket, so that is the one with the time limit. */
static inline bool bridge_is_host_option(int level, int option)
{
	return level == SOL_SOCKET && option == SO_RCVTIMEO;
}

enum bridge_operation {
	/* The anchor's address. */
	BRIDGE_HELLO,
	/* In place of a hello: words that each end in a zero byte. */
	BRIDGE_CONTROL,
	BRIDGE_ANSWER,

	/* The rest are on a file, with their system call's other arguments. */
	BRIDGE_CLOSE,
	BRIDGE_READ,
	BRIDGE_WRITE,
	BRIDGE_IOCTL,
	/* The library has reserved the range. */
	BRIDGE_MMAP,
	BRIDGE_BIND,
	BRIDGE_CONNECT,
	BRIDGE_GETSOCKNAME,
	BRIDGE_GETPEERNAME,
	BRIDGE_SETSOCKOPT,
	BRIDGE_GETSOCKOPT,
	BRIDGE_SENDTO,
	BRIDGE_SENDMSG,
	BRIDGE_RECVFROM,
	BRIDGE_RECVMSG,
};

enum { BRIDGE_DATA_BYTES = 1024, BRIDGE_STACK_BYTES = 1024 };

/* Up to BRIDGE_DATA_BYTES follow it. For a write they are the buffer's. */
struct bridge_request {
	uint32_t operation;
	int32_t thread;
	int32_t descriptor;
	uint32_t inode;
	uint64_t arguments[5];
	/*
	 * For a write: BRIDGE_STACK_BYTES from here are the caller's stack, and
	 * so cannot fault.
	 */
	uint64_t stack;
	/* The innermost frame: the saved frame pointer, then the return address. */
	uint64_t frame;
	/* The thread's last write returned only a moment ago. */
	uint32_t hurried;
	int32_t cpu;
};

enum bridge_message {
	/* The value is the call's result. */
	BRIDGE_DONE,
	/* Call again when the file is readable. */
	BRIDGE_WAIT,

	/* Upcalls. Keep the attached file, to close on exec or not: its number. */
	BRIDGE_INSTALL,
	/* Close this descriptor. */
	BRIDGE_UNINSTALL,
	/* Attach this descriptor to the answer. */
	BRIDGE_SHOW,
	/* Empty the socket with this inode: whether the process has it. */
	BRIDGE_DRAIN,
	/* Address, pages, whether for writing: how many could be faulted in. */
	BRIDGE_FAULT_IN,
	/* Map the attached file: address, length, protection, flags, offset. */
	BRIDGE_MAP,
	/* Map the attached bridge_mailbox. */
	BRIDGE_MAILBOX,
	/* Registers, with a bridge_register_ring: address, length, protection. */
	BRIDGE_REGISTERS,
};

/* The answer to BRIDGE_CONTROL is text instead. */
struct bridge_reply {
	uint64_t message;
	int64_t values[5];
	/* The last that the call wrote to the stack, for the library to store. */
	struct {
		uint32_t bytes;
		uint64_t address;
		uint8_t data[32];
	} store;
};

/* The reader of a mailbox's slot asks for a message, and takes that back. */
enum bridge_slot_state { BRIDGE_UNWANTED, BRIDGE_WANTED, BRIDGE_DELIVERED };

/* How long either side waits on a mailbox before it turns to the socket. */
enum { BRIDGE_SPIN_NS = 60000 };

/*
 * Shared memory that spares a stream of doorbells the socket, and the switches
 * of threads, where each side has a core to spin on.
 */
struct bridge_mailbox {
	uint32_t request_state;
	uint32_t data_bytes;
	struct bridge_request request;
	uint8_t data[BRIDGE_DATA_BYTES];
	uint32_t reply_state;
	struct bridge_reply reply;
};
