/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * What the preloaded library and the simulator say to each other.
 *
 * A channel is a SOCK_SEQPACKET connection that carries one call at a time. It
 * starts with BRIDGE_HELLO. Before its result, a call may bring any number of
 * errands, each of which the library runs and answers with BRIDGE_ANSWER.
 *
 * A simulated file is a stream socket in the client, known by its inode. It
 * holds a byte while the file is readable. No call waits for that in the
 * simulator: the library waits on the socket, so that signals, O_NONBLOCK and
 * thread cancellation are the host's own.
 */

#include <stdint.h>

/* The simulator's private folder, which holds the socket and the mirror. */
#define BRIDGE_FOLDER_VARIABLE "VERBSIM_BRIDGE"
/* The simulator's pid and the number of its interfaces, as "PID,COUNT". */
#define BRIDGE_MACHINE_VARIABLE "VERBSIM_MACHINE"
#define BRIDGE_SOCKET "/socket"
#define BRIDGE_MIRROR "/tree"

enum bridge_operation {
	/* The anchor's address; the data is the program's name. */
	BRIDGE_HELLO,
	/* In place of a hello: words that each end in a zero byte. */
	BRIDGE_CONTROL,
	BRIDGE_ANSWER,

	/* The data is a path. A bridge_depth; gives a bridge_node. */
	BRIDGE_LOOK_UP,
	/* The data is a path. Flags. */
	BRIDGE_OPEN,
	/* Type. */
	BRIDGE_SOCKET_OPEN,
	/* Address and length. */
	BRIDGE_MUNMAP,
	/* Position in the list, and the address of a bridge_interface. */
	BRIDGE_INTERFACE,

	/* The rest are on a file, with their system call's other arguments. */
	BRIDGE_CLOSE,
	BRIDGE_FSTAT,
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

/* What of a node is brought up to date in the mirror. */
enum bridge_depth { BRIDGE_NAME, BRIDGE_CONTENTS };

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
	/* The thread's last write returned only a moment ago. */
	uint32_t hurried;
	int32_t cpu;
};

enum bridge_message {
	/* The value is the call's result. */
	BRIDGE_DONE,
	/* Call again when the file is readable. */
	BRIDGE_WAIT,

	/* Errands. Keep the attached file, as open's flags say: its number. */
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
};

struct bridge_node {
	uint32_t mode;
	uint32_t major;
	uint32_t minor;
	uint32_t size;
	/* What a read of a sysfs file gives, if it is an error. */
	int32_t read_error;
};

/* The answer to BRIDGE_CONTROL is text instead. */
struct bridge_reply {
	uint64_t message;
	int64_t values[5];
	struct bridge_node node;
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
