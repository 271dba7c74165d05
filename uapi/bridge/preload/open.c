// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opening files and folders. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "uapi/bridge/preload/preload.h"

static bool only_reads(int flags)
{
	return (flags & O_ACCMODE) == O_RDONLY;
}

static enum bridge_depth depth_for(int flags)
{
	return only_reads(flags) ? BRIDGE_CONTENTS : BRIDGE_NAME;
}

/* The mirror's copy will do for a folder, and for text that is only read. */
static bool needs_simulator(const struct place *place, int flags)
{
	return !(flags & (O_PATH | O_DIRECTORY)) &&
	       !S_ISDIR(place->node.mode) &&
	       (flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL) &&
	       (!S_ISREG(place->node.mode) || !only_reads(flags) ||
		place->node.read_error);
}

static int open_node(const struct place *place, int flags)
{
	struct call call = { .request = { .operation = BRIDGE_OPEN,
					  .arguments = { flags } },
			     .data = place->simulated,
			     .data_bytes = strlen(place->simulated) };

	return (int)call_simulator(&call);
}

/* The mode is in its register whether or not the caller passed one. */
STAND_IN(int, openat, int folder, const char *path, int flags, mode_t mode)
{
	struct place place;
	const int found = locate(folder, &path, depth_for(flags), &place);

	if (found > 0 && needs_simulator(&place, flags))
		return open_node(&place, flags);
	return found < 0 ? -1 : NEXT(openat)(folder, path, flags, mode);
}
ALIAS(openat64, openat);

STAND_IN(int, open, const char *path, int flags, mode_t mode)
{
	struct place place;
	const int found = locate(AT_FDCWD, &path, depth_for(flags), &place);

	if (found > 0 && needs_simulator(&place, flags))
		return open_node(&place, flags);
	return found < 0 ? -1 : NEXT(open)(path, flags, mode);
}
ALIAS(open64, open);

static bool needs_mode(int flags)
{
	return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

STAND_IN(int, __open_2, const char *path, int flags)
{
	return needs_mode(flags) ? NEXT(__open_2)(path, flags) :
				   our_open(path, flags, 0);
}
ALIAS(__open64_2, __open_2);

STAND_IN(int, __openat_2, int folder, const char *path, int flags)
{
	return needs_mode(flags) ? NEXT(__openat_2)(folder, path, flags) :
				   our_openat(folder, path, flags, 0);
}
ALIAS(__openat64_2, __openat_2);

static ssize_t read_stream(void *descriptor, char *buffer, size_t bytes)
{
	return our_read((int)(intptr_t)descriptor, buffer, bytes);
}

static ssize_t write_stream(void *descriptor, const char *buffer, size_t bytes)
{
	const ssize_t done =
		our_write((int)(intptr_t)descriptor, buffer, bytes);

	return done < 0 ? 0 : done;
}

static int close_stream(void *descriptor)
{
	return our_close((int)(intptr_t)descriptor);
}

static int flags_of(const char *mode)
{
	if (strchr(mode, '+'))
		return O_RDWR;
	return *mode == 'r' ? O_RDONLY : O_WRONLY;
}

STAND_IN(FILE *, fopen, const char *path, const char *mode)
{
	const cookie_io_functions_t functions = { read_stream, write_stream,
						  NULL, close_stream };
	struct place place;
	const int found = locate(AT_FDCWD, &path, BRIDGE_CONTENTS, &place);
	intptr_t descriptor;
	FILE *stream;

	if (found <= 0 || !needs_simulator(&place, flags_of(mode)))
		return found < 0 ? NULL : NEXT(fopen)(path, mode);
	descriptor = open_node(&place, flags_of(mode) | O_CLOEXEC);
	if (descriptor < 0)
		return NULL;
	stream = fopencookie((void *)descriptor, mode, functions);
	if (stream)
		/* For fileno(). */
		stream->_fileno = (int)descriptor;
	else
		our_close((int)descriptor);
	return stream;
}
ALIAS(fopen64, fopen);

STAND_IN(FILE *, freopen, const char *path, const char *mode, FILE *stream)
{
	struct place place;
	const int found = locate(AT_FDCWD, &path, BRIDGE_CONTENTS, &place);

	if (found > 0 && needs_simulator(&place, flags_of(mode))) {
		errno = place.node.read_error ? -place.node.read_error : EACCES;
		return NULL;
	}
	return found < 0 ? NULL : NEXT(freopen)(path, mode, stream);
}
ALIAS(freopen64, freopen);

STAND_IN(DIR *, opendir, const char *path)
{
	struct place place;

	if (locate(AT_FDCWD, &path, BRIDGE_CONTENTS, &place) < 0)
		return NULL;
	return NEXT(opendir)(path);
}

STAND_IN(int, scandir, const char *path, void *list, void *filter,
	 void *compare)
{
	struct place place;

	if (locate(AT_FDCWD, &path, BRIDGE_CONTENTS, &place) < 0)
		return -1;
	return NEXT(scandir)(path, list, filter, compare);
}
ALIAS(scandir64, scandir);

STAND_IN(int, chdir, const char *path)
{
	struct place place;

	if (locate(AT_FDCWD, &path, BRIDGE_CONTENTS, &place) < 0)
		return -1;
	return NEXT(chdir)(path);
}

/* libc's own calls pass no stand-in, so it is told to use the public ones. */
STAND_IN(int, glob, const char *pattern, int flags, void *on_error,
	 glob_t *result)
{
	if (pattern && strstr(pattern, "/infiniband") &&
	    !(flags & GLOB_ALTDIRFUNC)) {
		flags |= GLOB_ALTDIRFUNC;
		result->gl_opendir = (void *)our_opendir;
		result->gl_readdir = (void *)readdir;
		result->gl_closedir = (void *)closedir;
		result->gl_stat = stat;
		result->gl_lstat = lstat;
	}
	return NEXT(glob)(pattern, flags, on_error, result);
}
ALIAS(glob64, glob);
