// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Questions about files. */
#include <errno.h>
#include <fcntl.h>
#include <sys/sysmacros.h>

#include "uapi/bridge/preload/preload.h"

/* These give 1 for a simulated file, as locate() does. */
static int describe_file(int descriptor, struct place *place)
{
	struct call call = { .request = { .operation = BRIDGE_FSTAT,
					  .descriptor = descriptor,
					  .inode = file_inode(descriptor) } };
	int found = 0;

	if (call.request.inode)
		found = call_simulator(&call) < 0 ? -1 : 1;
	place->node = call.reply.node;
	return found;
}

static int describe(int folder, const char **path, int flags,
		    struct place *place)
{
	if ((flags & AT_EMPTY_PATH) && (!*path || !**path))
		return describe_file(folder, place);
	return locate(folder, path, BRIDGE_NAME, place);
}

/* Corrects what the host has said of a stand-in, and passes on its result. */
static int corrected(int result, int found, const struct place *place,
		     struct stat *status)
{
	if (result == 0 && found) {
		status->st_mode = place->node.mode;
		status->st_rdev = makedev(place->node.major, place->node.minor);
		status->st_size = place->node.size;
		status->st_blocks = 0;
		status->st_uid = 0;
		status->st_gid = 0;
	}
	return result;
}

STAND_IN(int, stat, const char *path, struct stat *status)
{
	struct place place;
	const int found = describe(AT_FDCWD, &path, 0, &place);

	if (found < 0)
		return -1;
	return corrected(NEXT(stat)(path, status), found, &place, status);
}
ALIAS(stat64, stat);

STAND_IN(int, lstat, const char *path, struct stat *status)
{
	struct place place;
	const int found = describe(AT_FDCWD, &path, 0, &place);

	if (found < 0)
		return -1;
	return corrected(NEXT(lstat)(path, status), found, &place, status);
}
ALIAS(lstat64, lstat);

STAND_IN(int, fstat, int descriptor, struct stat *status)
{
	struct place place;
	const int found = describe_file(descriptor, &place);

	if (found < 0)
		return -1;
	return corrected(NEXT(fstat)(descriptor, status), found, &place,
			 status);
}
ALIAS(fstat64, fstat);

STAND_IN(int, fstatat, int folder, const char *path, struct stat *status,
	 int flags)
{
	struct place place;
	const int found = describe(folder, &path, flags, &place);

	if (found < 0)
		return -1;
	return corrected(NEXT(fstatat)(folder, path, status, flags), found,
			 &place, status);
}
ALIAS(fstatat64, fstatat);

STAND_IN(int, statx, int folder, const char *path, int flags, unsigned int mask,
	 struct statx *status)
{
	struct place place;
	const int found = describe(folder, &path, flags, &place);

	if (found < 0 || NEXT(statx)(folder, path, flags, mask, status) < 0)
		return -1;
	if (found) {
		status->stx_mode = place.node.mode;
		status->stx_rdev_major = place.node.major;
		status->stx_rdev_minor = place.node.minor;
		status->stx_size = place.node.size;
		status->stx_blocks = 0;
		status->stx_uid = 0;
		status->stx_gid = 0;
	}
	return 0;
}

/* Programs that were built for a libc before 2.33 call these. */

ENTRY(int, __xstat, int version __attribute__((unused)), const char *path,
      struct stat *status)
{
	return our_stat(path, status);
}
ALIAS(__xstat64, __xstat);

ENTRY(int, __lxstat, int version __attribute__((unused)), const char *path,
      struct stat *status)
{
	return our_lstat(path, status);
}
ALIAS(__lxstat64, __lxstat);

ENTRY(int, __fxstat, int version __attribute__((unused)), int descriptor,
      struct stat *status)
{
	return our_fstat(descriptor, status);
}
ALIAS(__fxstat64, __fxstat);

ENTRY(int, __fxstatat, int version __attribute__((unused)), int folder,
      const char *path, struct stat *status, int flags)
{
	return our_fstatat(folder, path, status, flags);
}
ALIAS(__fxstatat64, __fxstatat);

/* For a call that the host can answer from the mirror. */
#define IN_MIRROR(folder, path, call)                                      \
	({                                                                 \
		struct place place;                                        \
		locate(folder, &(path), BRIDGE_NAME, &place) < 0 ? -1 :    \
								   (call); \
	})

STAND_IN(int, access, const char *path, int mode)
{
	return IN_MIRROR(AT_FDCWD, path, NEXT(access)(path, mode));
}

STAND_IN(int, euidaccess, const char *path, int mode)
{
	return IN_MIRROR(AT_FDCWD, path, NEXT(euidaccess)(path, mode));
}
ALIAS(eaccess, euidaccess);

STAND_IN(int, faccessat, int folder, const char *path, int mode, int flags)
{
	return IN_MIRROR(folder, path,
			 NEXT(faccessat)(folder, path, mode, flags));
}

STAND_IN(ssize_t, readlink, const char *path, char *target, size_t room)
{
	return IN_MIRROR(AT_FDCWD, path, NEXT(readlink)(path, target, room));
}

STAND_IN(ssize_t, __readlink_chk, const char *path, char *target, size_t bytes,
	 size_t room)
{
	return IN_MIRROR(AT_FDCWD, path,
			 NEXT(__readlink_chk)(path, target, bytes, room));
}

STAND_IN(ssize_t, readlinkat, int folder, const char *path, char *target,
	 size_t room)
{
	return IN_MIRROR(folder, path,
			 NEXT(readlinkat)(folder, path, target, room));
}

/* `ls -l` asks for security labels. */
STAND_IN(ssize_t, getxattr, const char *path, const char *name, void *value,
	 size_t room)
{
	return IN_MIRROR(AT_FDCWD, path,
			 NEXT(getxattr)(path, name, value, room));
}

STAND_IN(ssize_t, lgetxattr, const char *path, const char *name, void *value,
	 size_t room)
{
	return IN_MIRROR(AT_FDCWD, path,
			 NEXT(lgetxattr)(path, name, value, room));
}

static char *as_simulated(char *path)
{
	if (path)
		strip_mirror(path);
	return path;
}

STAND_IN(char *, realpath, const char *path, char *result)
{
	struct place place;

	if (locate(AT_FDCWD, &path, BRIDGE_NAME, &place) < 0)
		return NULL;
	return as_simulated(NEXT(realpath)(path, result));
}

STAND_IN(char *, __realpath_chk, const char *path, char *result, size_t room)
{
	struct place place;

	if (locate(AT_FDCWD, &path, BRIDGE_NAME, &place) < 0)
		return NULL;
	return as_simulated(NEXT(__realpath_chk)(path, result, room));
}

ENTRY(char *, canonicalize_file_name, const char *path)
{
	return our_realpath(path, NULL);
}

STAND_IN(char *, getcwd, char *result, size_t room)
{
	return as_simulated(NEXT(getcwd)(result, room));
}
