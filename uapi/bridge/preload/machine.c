// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the process knows of the simulator, and which descriptors are its files. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/bridge/preload/preload.h"

/* Linux's default for fs.nr_open. Untouched entries take no memory. */
enum { MOST_DESCRIPTORS = 1 << 20 };

static struct machine settings;
static atomic_bool settings_read;
static pid_t memory_owner;

/*
 * An entry is only a hint, which is checked at each use, so the many ways of
 * closing a descriptor need not all be seen.
 */
static _Atomic uint32_t inodes[MOST_DESCRIPTORS];
static atomic_int descriptor_limit;

void *resolve_next(struct next_function *next)
{
	void *address = dlsym(RTLD_NEXT, next->name);

	__atomic_store_n(&next->address, address, __ATOMIC_RELAXED);
	return address;
}

/* Another library's constructor may come before ours. */
const struct machine *machine(void)
{
	const char *folder, *numbers;
	char *rest;

	if (settings_read)
		return &settings;
	folder = getenv(BRIDGE_FOLDER_VARIABLE);
	numbers = getenv(BRIDGE_MACHINE_VARIABLE);
	if (folder && numbers &&
	    strlen(folder) + sizeof(BRIDGE_SOCKET) <= sizeof(settings.folder)) {
		memcpy(settings.folder, folder, strlen(folder));
		settings.pid = (pid_t)strtol(numbers, &rest, 10);
		settings.interfaces = *rest ? strtoul(rest + 1, NULL, 10) : 0;
		memory_owner = getpid();
		settings_read = true;
	}
	return &settings;
}

bool owns_memory(void)
{
	return memory_owner == getpid();
}

uint32_t socket_inode(int descriptor)
{
	const int saved = errno;
	struct stat status;
	const bool found = syscall(SYS_fstat, descriptor, &status) == 0;

	errno = saved;
	return found && S_ISSOCK(status.st_mode) ? (uint32_t)status.st_ino : 0;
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

	if (!inode || inode == socket_inode(descriptor))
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
	inodes[descriptor] = socket_inode(descriptor);
	while (limit <= descriptor &&
	       !atomic_compare_exchange_weak(&descriptor_limit, &limit,
					     descriptor + 1))
		;
	return true;
}

/* A simulated file is one end of a stream socket pair that the simulator made. */
void notice_descriptor(int descriptor)
{
	const int saved = errno;
	struct ucred peer;
	socklen_t peer_bytes = sizeof(peer);
	int type;
	socklen_t type_bytes = sizeof(type);

	if (machine()->pid &&
	    !syscall(SYS_getsockopt, descriptor, SOL_SOCKET, SO_PEERCRED, &peer,
		     &peer_bytes) &&
	    peer.pid == machine()->pid &&
	    !syscall(SYS_getsockopt, descriptor, SOL_SOCKET, SO_TYPE, &type,
		     &type_bytes) &&
	    type == SOCK_STREAM && owns_memory())
		remember_file(descriptor);
	errno = saved;
}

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
	memory_owner = getpid();
	forget_channels();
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
		notice_working_folder();
	}
	errno = saved;
}
