/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * System calls, for a program that runs as it is on Linux, and in verbsim inside
 * a module. There its memory can only be reached through store() and load().
 */

#include <asm/unistd.h>
#include <linux/fcntl.h>
#include <linux/mman.h>
#include <linux/time_types.h>
#include <linux/types.h>

#ifdef MODULE
long verbsim_syscall(long number, ...);
void verbsim_store(unsigned long address, const void *bytes,
		   unsigned long size);
void verbsim_load(void *bytes, unsigned long address, unsigned long size);
#define syscall verbsim_syscall
#define store verbsim_store
#define load verbsim_load
#else
long syscall(long number, ...);
#define store(address, bytes, size) \
	__builtin_memcpy((void *)(address), bytes, size)
#define load(bytes, address, size) \
	__builtin_memcpy(bytes, (void *)(address), size)
#endif

int snprintf(char *text, unsigned long size, const char *format, ...);

enum { PAGE = 4096, SCRATCH_PAGES = 16 };

static unsigned long map(unsigned long size, int file, unsigned long offset)
{
	long address = syscall(
		__NR_mmap, 0L, size, (long)(PROT_READ | PROT_WRITE),
		(long)(file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED),
		(long)file, offset);

	return address < 0 ? 0 : address;
}

/* A page for one call. */
static unsigned long scratch(void)
{
	static unsigned long pages;
	static unsigned int turn;

	if (!pages)
		pages = map(SCRATCH_PAGES * PAGE, -1, 0);
	return pages + __atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED) %
			       SCRATCH_PAGES * PAGE;
}

static unsigned long lend(const void *bytes, unsigned long size)
{
	unsigned long address = scratch();

	store(address, bytes, size);
	return address;
}

/* A descriptor is kept plus one, so that 0 is none. */
static int open_file(const char *path, int flags)
{
	long file = syscall(__NR_open, lend(path, __builtin_strlen(path) + 1),
			    (long)(flags | O_NONBLOCK));

	return file < 0 ? 0 : file + 1;
}

static void close_file(int *file)
{
	int closed = __atomic_exchange_n(file, 0, __ATOMIC_RELAXED);

	if (closed)
		syscall(__NR_close, closed - 1L);
}

static void set_blocking(int file, int blocks)
{
	syscall(__NR_fcntl, file - 1L, (long)F_SETFL,
		blocks ? 0L : (long)O_NONBLOCK);
}

static long read_file(int file, void *bytes, unsigned long size)
{
	unsigned long buffer = scratch();
	long result = syscall(__NR_read, file - 1L, buffer, size);

	if (result > 0 && bytes)
		load(bytes, buffer, result);
	return result;
}

static struct {
	int is_due, word, value;
} spoiling;

/* The next request that is written has one of its 32-bit words replaced. Past its end, it is cut short instead. */
static void spoil_next_request(int word, int value)
{
	spoiling = (typeof(spoiling)){ 1, word, value };
}

/* Gives the size that the request is to have. */
static unsigned long spoil_if_due(unsigned long request, unsigned long size)
{
	if (!__atomic_exchange_n(&spoiling.is_due, 0, __ATOMIC_RELAXED))
		return size;
	if (spoiling.word * 4UL >= size)
		return size - 4;
	store(request + spoiling.word * 4UL, &spoiling.value, 4);
	return size;
}

static long write_file(int file, const void *bytes, unsigned long size)
{
	unsigned long request = lend(bytes, size);

	return syscall(__NR_write, file - 1L, request,
		       spoil_if_due(request, size));
}

static void sleep_for(int microseconds)
{
	struct __kernel_timespec time = { microseconds / 1000000,
					  microseconds % 1000000 * 1000L };

	syscall(__NR_nanosleep, lend(&time, sizeof(time)), 0L);
}
