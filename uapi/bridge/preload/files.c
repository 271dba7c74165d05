// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Calls on descriptors. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "uapi/bridge/preload/preload.h"

STAND_IN(ssize_t, read, int descriptor, void *buffer, size_t bytes)
{
	const uint32_t inode = file_inode(descriptor);

	if (!inode)
		return NEXT(read)(descriptor, buffer, bytes);
	return CALL_FILE(descriptor, inode, BRIDGE_READ, (uintptr_t)buffer,
			 bytes);
}

STAND_IN(ssize_t, __read_chk, int descriptor, void *buffer, size_t bytes,
	 size_t room)
{
	if (bytes > room || !file_inode(descriptor))
		return NEXT(__read_chk)(descriptor, buffer, bytes, room);
	return our_read(descriptor, buffer, bytes);
}

STAND_IN(ssize_t, write, int descriptor, const void *buffer, size_t bytes)
{
	ssize_t result;

	if (!write_file(descriptor, buffer, bytes, __builtin_frame_address(0),
			&result))
		return NEXT(write)(descriptor, buffer, bytes);
	return result;
}

/* A socket takes the pieces as one datagram, and other files one at a time. */
static ssize_t each_piece(int descriptor, const struct iovec *pieces, int count,
			  bool writes)
{
	struct msghdr message = { .msg_iov = (struct iovec *)pieces,
				  .msg_iovlen = count };
	const int saved = errno;
	ssize_t total;

	if (count < 0 || count > IOV_MAX) {
		errno = EINVAL;
		return -1;
	}
	total = count ? CALL_FILE(descriptor, file_inode(descriptor),
				  writes ? BRIDGE_SENDMSG : BRIDGE_RECVMSG,
				  (uintptr_t)&message, 0) :
			0;
	if (total >= 0 || errno != ENOTSOCK)
		return total;

	errno = saved;
	total = 0;
	for (int index = 0; index < count; index++) {
		void *buffer = pieces[index].iov_base;
		const size_t bytes = pieces[index].iov_len;
		const ssize_t done =
			writes ? our_write(descriptor, buffer, bytes) :
				 our_read(descriptor, buffer, bytes);

		if (done < 0)
			return total ? total : done;
		total += done;
		if ((size_t)done != bytes)
			break;
	}
	return total;
}

STAND_IN(ssize_t, readv, int descriptor, const struct iovec *pieces, int count)
{
	if (!file_inode(descriptor))
		return NEXT(readv)(descriptor, pieces, count);
	return each_piece(descriptor, pieces, count, false);
}

STAND_IN(ssize_t, writev, int descriptor, const struct iovec *pieces, int count)
{
	if (!file_inode(descriptor))
		return NEXT(writev)(descriptor, pieces, count);
	return each_piece(descriptor, pieces, count, true);
}

STAND_IN(int, ioctl, int descriptor, unsigned long command, void *argument)
{
	const uint32_t inode = file_inode(descriptor);

	if (!inode || command == FIONBIO || command == FIOASYNC ||
	    command == FIOCLEX || command == FIONCLEX)
		return NEXT(ioctl)(descriptor, command, argument);
	return (int)CALL_FILE(descriptor, inode, BRIDGE_IOCTL, command,
			      (uintptr_t)argument);
}

STAND_IN(int, close, int descriptor)
{
	const uint32_t inode = file_inode(descriptor);
	const int saved = errno;

	if (inode)
		note_closing();
	if (!inode && is_channel(descriptor) && owns_memory()) {
		errno = EBADF;
		return -1;
	}
	if (inode && owns_memory() &&
	    CALL_FILE(descriptor, inode, BRIDGE_CLOSE, 0) == 0)
		return 0;
	errno = saved;
	return NEXT(close)(descriptor);
}

STAND_IN(int, close_range, unsigned int first, unsigned int last, int flags)
{
	note_closing();
	return NEXT(close_range)(first, last, flags);
}

STAND_IN(void, closefrom, int first)
{
	note_closing();
	NEXT(closefrom)(first);
}

static int duplicated(int original, int copy)
{
	if (copy >= 0 &&
	    (inode_hint(original) || bridge_filters_descriptor(original)))
		notice_descriptor(copy);
	return copy;
}

STAND_IN(int, dup, int descriptor)
{
	return duplicated(descriptor, NEXT(dup)(descriptor));
}

STAND_IN(int, dup2, int descriptor, int copy)
{
	note_closing();
	return duplicated(descriptor, NEXT(dup2)(descriptor, copy));
}

STAND_IN(int, dup3, int descriptor, int copy, int flags)
{
	note_closing();
	return duplicated(descriptor, NEXT(dup3)(descriptor, copy, flags));
}

STAND_IN(int, fcntl, int descriptor, int command, void *argument)
{
	const int result = NEXT(fcntl)(descriptor, command, argument);

	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
		return duplicated(descriptor, result);
	return result;
}
ALIAS(fcntl64, fcntl);

STAND_IN(void *, mmap, void *address, size_t bytes, int protection, int flags,
	 int descriptor, off_t offset)
{
	const int placement = MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT;
	const uint32_t inode =
		flags & MAP_ANONYMOUS ? 0 : file_inode(descriptor);
	long result;
	void *start;

	if (!inode)
		return NEXT(mmap)(address, bytes, protection, flags, descriptor,
				  offset);
	start = NEXT(mmap)(address, bytes, protection,
			   (flags & (placement | MAP_TYPE)) | MAP_ANONYMOUS |
				   MAP_NORESERVE,
			   -1, 0);
	if (start == MAP_FAILED)
		return start;
	result = CALL_FILE(descriptor, inode, BRIDGE_MMAP, (uintptr_t)start,
			   bytes, protection, flags, offset);
	if (result < 0) {
		munmap(start, bytes);
		return MAP_FAILED;
	}
	if (result > 0)
		madvise(start, bytes, MADV_DONTFORK);
	return start;
}
ALIAS(mmap64, mmap);
