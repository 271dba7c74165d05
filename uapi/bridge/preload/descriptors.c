// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which descriptors are simulated files. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/bridge/preload/preload.h"

/* Linux's default for fs.nr_open. Untouched entries take no memory. */
enum { MOST_DESCRIPTORS = 1 << 20 };

/*
 * An entry is only a hint, which is checked at each use, so the many ways of
 * closing a descriptor need not all be seen.
 */
static _Atomic uint32_t inodes[MOST_DESCRIPTORS];
static atomic_int descriptor_limit;
static atomic_ulong closing_count;

uint32_t descriptor_inode(int descriptor)
{
	const int saved = errno;
	struct statx status;
	const bool found =
		!syscall(SYS_statx, descriptor, "", BRIDGE_OWN_STATX,
			 STATX_TYPE | STATX_INO | STATX_SIZE, &status);

	errno = saved;
	return found ? bridge_inode(status.stx_mode, status.stx_ino,
				    status.stx_size) :
		       0;
}

uint32_t inode_hint(int descriptor)
{
	return descriptor >= 0 && descriptor < descriptor_limit ?
		       inodes[descriptor] :
		       0;
}

uint32_t file_inode(int descriptor)
{
	uint32_t inode = inode_hint(descriptor);

	if (!inode || inode == descriptor_inode(descriptor))
		return inode;
	if (owns_memory())
		atomic_compare_exchange_strong(&inodes[descriptor], &inode, 0);
	return 0;
}

int file_descriptor(uint32_t inode)
{
	for (int descriptor = 0; descriptor < descriptor_limit; descriptor++)
		if (inodes[descriptor] == inode && file_inode(descriptor))
			return descriptor;
	return -1;
}

bool remember_file(int descriptor)
{
	int limit = descriptor_limit;

	if (descriptor >= MOST_DESCRIPTORS)
		return false;
	/* The filter serves those. */
	if (bridge_filters_descriptor(descriptor))
		return true;
	inodes[descriptor] = descriptor_inode(descriptor);
	while (limit <= descriptor &&
	       !atomic_compare_exchange_weak(&descriptor_limit, &limit,
					     descriptor + 1))
		;
	return true;
}

/* A socket of ours is one end of a stream socket pair that the simulator made. */
static bool is_simulated(int descriptor)
{
	const uint32_t inode = descriptor_inode(descriptor);
	struct ucred peer;
	socklen_t peer_bytes = sizeof(peer);
	int type;
	socklen_t type_bytes = sizeof(type);

	if (!inode || (inode & BRIDGE_MEMFD_INODE))
		return inode;
	return !syscall(SYS_getsockopt, descriptor, SOL_SOCKET, SO_PEERCRED,
			&peer, &peer_bytes) &&
	       peer.pid == machine()->pid &&
	       !syscall(SYS_getsockopt, descriptor, SOL_SOCKET, SO_TYPE, &type,
			&type_bytes) &&
	       type == SOCK_STREAM;
}

void notice_descriptor(int descriptor)
{
	const int saved = errno;

	if (machine()->pid && !bridge_filters_descriptor(descriptor) &&
	    is_simulated(descriptor) && owns_memory())
		remember_file(descriptor);
	errno = saved;
}

int adopt_descriptor(int descriptor)
{
	const int saved = errno;

	/* A process that cannot reach the socket is left to the filter. */
	if (bridge_filters_descriptor(descriptor) &&
	    descriptor_inode(descriptor) && owns_memory() &&
	    !syscall(SYS_access, machine()->folder, X_OK)) {
		const long flags = syscall(SYS_fcntl, descriptor, F_GETFD);
		const long lowest = syscall(
			SYS_fcntl, descriptor,
			BRIDGE_OWN_DUP | (flags ? F_DUPFD_CLOEXEC : F_DUPFD),
			0);

		if (lowest >= 0 && lowest < descriptor) {
			syscall(SYS_close, descriptor);
			descriptor = (int)lowest;
		} else if (lowest >= 0) {
			syscall(SYS_close, lowest);
		}
	}
	notice_descriptor(descriptor);
	errno = saved;
	return descriptor;
}

void note_closing(void)
{
	closing_count++;
}

unsigned long closings(void)
{
	return closing_count;
}
