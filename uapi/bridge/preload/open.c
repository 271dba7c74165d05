// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The filter opens simulated paths. These see to what it cannot. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/bridge/preload/preload.h"

/* A process that may have only a few descriptors is given a low one. */
static int opened(int descriptor, const char *path)
{
	if (descriptor >= BRIDGE_FIRST_FILTERED ||
	    (descriptor >= 0 &&
	     (!strncmp(path, "/dev/", 5) || !strncmp(path, "/sys/", 5))))
		return adopt_descriptor(descriptor);
	return descriptor;
}

/* The mode is in its register whether or not the caller passed one. */
STAND_IN(int, openat, int folder, const char *path, int flags, mode_t mode)
{
	return opened(NEXT(openat)(folder, path, flags, mode), path);
}
ALIAS(openat64, openat);

STAND_IN(int, open, const char *path, int flags, mode_t mode)
{
	return opened(NEXT(open)(path, flags, mode), path);
}
ALIAS(open64, open);

STAND_IN(int, __open_2, const char *path, int flags)
{
	return opened(NEXT(__open_2)(path, flags), path);
}
ALIAS(__open64_2, __open_2);

STAND_IN(int, __openat_2, int folder, const char *path, int flags)
{
	return opened(NEXT(__openat_2)(folder, path, flags), path);
}
ALIAS(__openat64_2, __openat_2);

/* No other process can change this one's folder, but it can open one for it. */
STAND_IN(int, chdir, const char *path)
{
	const int saved = errno;
	const long folder =
		syscall(SYS_open, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int result;

	if (folder < 0 && errno != ENOENT) {
		errno = saved;
		return NEXT(chdir)(path);
	}
	if (folder < 0)
		return -1;
	result = fchdir((int)folder);
	syscall(SYS_close, folder);
	return result;
}
