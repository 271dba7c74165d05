// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Calls on a simulated file. */
#include <errno.h>
#include <sched.h>
#include <string.h>

#include "uapi/bridge/preload/preload.h"

/*
 * Checking a descriptor and a channel takes three system calls, which is too
 * much for each of a stream of doorbells. A check holds for TRUST_NS, or until
 * the library sees a descriptor closed or the process forked.
 */
enum { TRUST_NS = 500000, HURRY_NS = 3000 };

static __thread struct {
	int descriptor;
	uint32_t inode;
	unsigned long closings;
	uint64_t checked_ns;
	uint64_t returned_ns;
} last_write __attribute__((tls_model("initial-exec")));

DECLARE_NEXT(recv);

/* It is a point of cancellation. */
static ssize_t await_readable(int descriptor)
{
	char byte;

	return ((__typeof__(&recv))NEXT_ADDRESS(recv))(descriptor, &byte, 1,
						       MSG_PEEK);
}

static long call_and_wait(struct call *call)
{
	const int saved = errno;

	for (;;) {
		const long result = call_simulator(call);

		if (call->reply.message != BRIDGE_WAIT ||
		    await_readable(call->request.descriptor) < 0)
			return result;
		call->trusting = false;
		call->request.hurried = false;
		errno = saved;
	}
}

long call_file(int descriptor, uint32_t inode, enum bridge_operation operation,
	       const uint64_t arguments[5])
{
	struct call call = { .request = { .operation = operation,
					  .descriptor = descriptor,
					  .inode = inode } };

	memcpy(call.request.arguments, arguments,
	       sizeof(call.request.arguments));
	return call_and_wait(&call);
}

static bool is_trusted(int descriptor, uint32_t inode, uint64_t now)
{
	return last_write.descriptor == descriptor &&
	       last_write.inode == inode && last_write.closings == closings() &&
	       now - last_write.checked_ns < TRUST_NS;
}

bool write_file(int descriptor, const void *buffer, size_t bytes,
		const void *stack, ssize_t *result)
{
	const uint32_t inode = inode_hint(descriptor);
	struct call call;
	uint64_t now;

	if (!inode)
		return false;
	now = now_ns();
	call = (struct call){
		.request = { .operation = BRIDGE_WRITE,
			     .descriptor = descriptor,
			     .inode = inode,
			     .arguments = { (uintptr_t)buffer, bytes },
			     .stack = (uintptr_t)stack,
			     .cpu = sched_getcpu(),
			     .hurried =
				     now - last_write.returned_ns < HURRY_NS },
		.data = buffer,
		.data_bytes = bytes <= BRIDGE_DATA_BYTES ? bytes : 0,
		.trusting = is_trusted(descriptor, inode, now),
	};
	if (!call.trusting) {
		const unsigned long seen = closings();

		if (!file_inode(descriptor))
			return false;
		last_write.descriptor = descriptor;
		last_write.inode = inode;
		last_write.closings = seen;
		last_write.checked_ns = now;
	}
	*result = call_and_wait(&call);
	last_write.returned_ns = now_ns();
	return true;
}
