// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which paths are simulated, and where the mirror has them. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/bridge/preload/preload.h"

/* The same as tree_roots in uapi/nodes.hpp. */
static const char *const roots[] = {
	"/dev/infiniband",
	"/sys/class/infiniband",
	"/sys/class/infiniband_verbs",
	"/sys/class/misc/rdma_cm",
};

/* It may have a simulated folder open, or work in one. */
static atomic_bool has_entered_mirror;

static bool is_under(const char *path, const char *folder)
{
	const size_t length = strlen(folder);

	return !strncmp(path, folder, length) &&
	       (path[length] == '/' || !path[length]);
}

static bool is_simulated(const char *path)
{
	for (size_t index = 0; index < sizeof(roots) / sizeof(roots[0]);
	     index++)
		if (is_under(path, roots[index]))
			return true;
	return false;
}

void strip_mirror(char *path)
{
	char *rest = path + strlen(machine()->folder);

	if (machine()->pid && is_under(path, machine()->folder) &&
	    is_under(rest, BRIDGE_MIRROR) && rest[strlen(BRIDGE_MIRROR)]) {
		rest += strlen(BRIDGE_MIRROR);
		memmove(path, rest, strlen(rest) + 1);
	}
}

static bool name_folder(int folder, char *name, size_t room)
{
	char link[32];
	long length;

	if (folder == AT_FDCWD) {
		length = syscall(SYS_getcwd, name, room) - 1;
	} else {
		snprintf(link, sizeof(link), "/proc/self/fd/%d", folder);
		length = syscall(SYS_readlink, link, name, room - 1);
	}
	if (length <= 0 || (size_t)length >= room - 1)
		return false;
	name[length] = '\0';
	strip_mirror(name);
	return true;
}

/* Follows `path` from `result`, by its text alone. The root is "". */
static bool walk(char *result, size_t room, const char *path)
{
	size_t length = strcmp(result, "/") ? strlen(result) : 0;

	while (*path) {
		const size_t part = strcspn(path, "/");

		if (part == 2 && !strncmp(path, "..", 2)) {
			while (length && result[--length] != '/')
				;
		} else if (part && !(part == 1 && *path == '.')) {
			if (length + 1 + part >= room)
				return false;
			result[length++] = '/';
			memcpy(result + length, path, part);
			length += part;
		}
		path += part + (path[part] == '/');
	}
	result[length] = '\0';
	return true;
}

static bool may_be_simulated(const char *path)
{
	return (*path && *path != '/' && has_entered_mirror) ||
	       strstr(path, "infiniband") || strstr(path, "rdma_cm");
}

void notice_working_folder(void)
{
	char name[MOST_PATH_BYTES];

	if (name_folder(AT_FDCWD, name, sizeof(name)) && is_simulated(name))
		has_entered_mirror = true;
}

int locate(int folder, const char **path, enum bridge_depth depth,
	   struct place *place)
{
	struct call call = { .request = { .operation = BRIDGE_LOOK_UP,
					  .arguments = { depth } } };
	const char *given = *path;
	const int saved = errno;
	char *simulated;
	size_t room;
	bool ours;

	if (!given || !machine()->pid || !may_be_simulated(given))
		return 0;
	simulated =
		stpcpy(stpcpy(place->host, machine()->folder), BRIDGE_MIRROR);
	room = sizeof(place->host) - (simulated - place->host) - 1;
	ours = (*given == '/' || name_folder(folder, simulated, room)) &&
	       walk(simulated, room, given) && is_simulated(simulated);
	errno = saved;
	if (!ours)
		return 0;
	call.data = simulated;
	call.data_bytes = strlen(simulated);
	if (call_simulator(&call) < 0)
		return -1;
	if (given[strlen(given) - 1] == '/' && !S_ISDIR(call.reply.node.mode)) {
		errno = ENOTDIR;
		return -1;
	}
	if (S_ISDIR(call.reply.node.mode))
		has_entered_mirror = true;
	place->node = call.reply.node;
	place->simulated = simulated;
	*path = place->host;
	return 1;
}
