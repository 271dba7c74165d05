// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starting a program that this library cannot follow into. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "uapi/bridge/obstacle.h"
#include "uapi/bridge/preload/preload.h"

/* Most static programs have nothing to do with RDMA, and run in silence. */
static bool mentions_rdma(int file)
{
	static const char word[] = "/dev/infiniband";
	const long bytes = lseek(file, 0, SEEK_END);
	const long text =
		syscall(SYS_mmap, NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
	bool found;

	if (text == -1)
		return false;
	found = memmem((const void *)text, bytes, word, strlen(word));
	syscall(SYS_munmap, text, bytes);
	return found;
}

/* False if there is no such program. */
static bool examine(const char *path)
{
	const int saved = errno;
	const int file =
		path && machine()->pid && !syscall(SYS_access, path, X_OK) ?
			(int)syscall(SYS_open, path,
				     O_RDONLY | O_CLOEXEC | O_NONBLOCK) :
			-1;
	const char *obstacle = file >= 0 ? preload_obstacle(file) : NULL;

	if (obstacle && mentions_rdma(file)) {
		const struct iovec line[] = {
			{ "verbsim: ", strlen("verbsim: ") },
			{ (void *)path, strlen(path) },
			{ (void *)obstacle, strlen(obstacle) },
			{ "\n", 1 },
		};

		syscall(SYS_writev, STDERR_FILENO, line, 4);
	}
	if (file >= 0)
		syscall(SYS_close, file);
	errno = saved;
	return file >= 0;
}

static void examine_in_path(const char *name)
{
	const char *folders = getenv("PATH");
	char path[MOST_PATH_BYTES];

	if (!name || strchr(name, '/')) {
		examine(name);
		return;
	}
	while (folders && *folders) {
		const size_t length = strcspn(folders, ":");

		if (length + strlen(name) + 2 <= sizeof(path)) {
			stpcpy(stpcpy(mempcpy(path, folders, length), "/"),
			       name);
			if (examine(path))
				return;
		}
		folders += length + (folders[length] == ':');
	}
}

STAND_IN(int, execve, const char *path, void *arguments, void *environment)
{
	examine(path);
	return NEXT(execve)(path, arguments, environment);
}

STAND_IN(int, execv, const char *path, void *arguments)
{
	examine(path);
	return NEXT(execv)(path, arguments);
}

STAND_IN(int, execvp, const char *name, void *arguments)
{
	examine_in_path(name);
	return NEXT(execvp)(name, arguments);
}
