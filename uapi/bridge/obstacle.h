/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <elf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OBSTACLE_EFFECT                                                   \
	", so it cannot be given the simulated devices, and its sockets " \
	"are the host's"

/*
 * What keeps the preloaded library out of the program in an open file, as the
 * rest of a sentence that starts with its name. Null if nothing does.
 */
static inline const char *preload_obstacle(int file)
{
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	struct stat status;

	if (pread(file, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;
	if (header.e_machine != EM_X86_64)
		return " is no x86-64 program" OBSTACLE_EFFECT;
	if (fstat(file, &status) == 0 && (status.st_mode & S_ISUID) &&
	    status.st_uid != getuid())
		return " is set-user-ID" OBSTACLE_EFFECT;
	for (unsigned int index = 0; index < header.e_phnum; index++)
		if (pread(file, &segment, sizeof(segment),
			  (off_t)(header.e_phoff + index * sizeof(segment))) ==
			    sizeof(segment) &&
		    segment.p_type == PT_INTERP)
			return NULL;
	return " is statically linked" OBSTACLE_EFFECT;
}
