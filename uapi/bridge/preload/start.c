// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The start of a process, by exec or by fork. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/bridge/preload/preload.h"

static void notice_inherited_descriptors(void)
{
	const long folder = syscall(SYS_open, "/proc/self/fd",
				    O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[2048];
	long bytes;

	if (folder < 0)
		return;
	while ((bytes = syscall(SYS_getdents64, folder, entries,
				sizeof(entries))) > 0) {
		for (long offset = 0; offset < bytes;) {
			const struct dirent64 *entry =
				(const void *)(entries + offset);

			if (entry->d_name[0] != '.')
				notice_descriptor(
					(int)strtol(entry->d_name, NULL, 10));
			offset += entry->d_reclen;
		}
	}
	syscall(SYS_close, folder);
}

static void after_fork(void)
{
	note_forked();
	forget_channels();
}

/* The one fork that runs no handlers, and is no bare system call. */
STAND_IN(pid_t, _Fork, void)
{
	note_closing();
	return NEXT(_Fork)();
}

/* dlsym() is not for signal handlers, and would clear the program's dlerror(). */
__attribute__((constructor)) static void start(void)
{
	extern struct next_function __start_next_functions[]
		__attribute__((visibility("hidden")));
	extern struct next_function __stop_next_functions[]
		__attribute__((visibility("hidden")));
	const int saved = errno;

	for (struct next_function *next = __start_next_functions;
	     next != __stop_next_functions; next++)
		if (!resolve_next(next))
			dlerror();
	if (machine()->pid) {
		pthread_atfork(NULL, NULL, after_fork);
		notice_inherited_descriptors();
	}
	errno = saved;
}
