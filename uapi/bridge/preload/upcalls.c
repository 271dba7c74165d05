// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What only the process itself can do for a call that is under way. */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/bridge/preload/preload.h"

static long install(int descriptor, bool closes_on_exec)
{
	if (descriptor < 0)
		return -EMFILE;
	if (!remember_file(descriptor)) {
		syscall(SYS_close, descriptor);
		return -EMFILE;
	}
	if (!closes_on_exec)
		syscall(SYS_fcntl, descriptor, F_SETFD, 0);
	return descriptor;
}

static bool drain(uint32_t inode)
{
	const int descriptor = file_descriptor(inode);
	char bytes[64];

	while (syscall(SYS_recvfrom, descriptor, bytes, sizeof(bytes),
		       MSG_DONTWAIT, NULL, NULL) == sizeof(bytes))
		;
	return descriptor >= 0;
}

/* A futex call can add 0 to a word, or compare it, and fails where we would crash. */
static bool touch(long address, bool for_writing)
{
	int own = 0;

	if (for_writing)
		return syscall(SYS_futex, &own, FUTEX_WAKE_OP_PRIVATE, 0, 0,
			       address,
			       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ,
					0x5a5)) >= 0;
	return syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0,
		       &own, 0) >= 0 ||
	       errno == EAGAIN;
}

static long fault_in(long address, long pages, bool for_writing)
{
	const long page_bytes = 4096;
	long done = 0;

	address &= -page_bytes;
	if (!syscall(SYS_madvise, address, pages * page_bytes,
		     for_writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ))
		return pages;
	while (done < pages && touch(address + done * page_bytes, for_writing))
		done++;
	return done;
}

static long map(int descriptor, const int64_t *values)
{
	const long result =
		syscall(SYS_mmap, values[0], values[1], values[2],
			values[3] | MAP_FIXED, descriptor, values[4]);

	syscall(SYS_close, descriptor);
	return result == -1 ? -ENOMEM : 0;
}

long run_upcall(const struct bridge_reply *upcall, int attached, int *shown)
{
	const int64_t *values = upcall->values;

	switch (upcall->message) {
	case BRIDGE_INSTALL:
		return install(attached, values[0]);
	case BRIDGE_UNINSTALL:
		return syscall(SYS_close, values[0]);
	case BRIDGE_SHOW:
		if (descriptor_inode((int)values[0]))
			*shown = (int)values[0];
		return 0;
	case BRIDGE_DRAIN:
		return drain((uint32_t)values[0]);
	case BRIDGE_FAULT_IN:
		return fault_in(values[0], values[1], values[2]);
	case BRIDGE_MAP:
		return map(attached, values);
	case BRIDGE_REGISTERS:
		catch_register_faults();
		return add_registers(values[0], values[1], values[2], attached);
	default:
		return -ENOSYS;
	}
}
