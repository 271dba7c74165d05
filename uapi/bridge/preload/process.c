// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the process knows of the simulator, and of itself. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "uapi/bridge/preload/preload.h"

static struct bridge_machine settings;
static atomic_bool settings_read;
static pid_t memory_owner;

void *resolve_next(struct next_function *next)
{
	void *address = dlsym(RTLD_NEXT, next->name);

	__atomic_store_n(&next->address, address, __ATOMIC_RELAXED);
	return address;
}

/* Another library's constructor may come before ours. */
const struct bridge_machine *machine(void)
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

void note_forked(void)
{
	memory_owner = getpid();
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000UL + now.tv_nsec;
}
