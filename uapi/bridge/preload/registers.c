// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The process's side of its mappings of a card's registers. */
#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "uapi/bridge/preload/preload.h"
#include "uapi/bridge/register_ring.h"

enum { MOST_WINDOWS = 1024 };

static struct window {
	struct bridge_register_ring *_Atomic ring;
	/* The window is in use while @end is not 0. */
	_Atomic uintptr_t start, end;
	int protection;
} windows[MOST_WINDOWS];
static atomic_int windows_used;

static bool is_closed(const struct bridge_register_ring *ring)
{
	return __atomic_load_n(&ring->closed, __ATOMIC_RELAXED);
}

static struct window *window_at(uintptr_t address)
{
	for (int index = 0; index < windows_used; index++)
		if (address < windows[index].end &&
		    address >= windows[index].start &&
		    !is_closed(windows[index].ring))
			return &windows[index];
	return NULL;
}

/* The simulator closes a ring when its registers are unmapped. */
static void free_closed_windows(void)
{
	for (int index = 0; index < windows_used; index++) {
		struct window *window = &windows[index];

		if (window->end && is_closed(window->ring)) {
			window->end = 0;
			syscall(SYS_munmap,
				atomic_exchange(&window->ring, NULL),
				sizeof(struct bridge_register_ring));
		}
	}
}

static bool open_window(uintptr_t start, size_t bytes, int protection,
			struct bridge_register_ring *ring)
{
	int index = 0;

	free_closed_windows();
	while (index < MOST_WINDOWS && windows[index].ring)
		index++;
	if (index == MOST_WINDOWS)
		return false;
	windows[index].ring = ring;
	windows[index].start = start;
	windows[index].protection = protection;
	windows[index].end = start + bytes;
	if (index == windows_used)
		windows_used++;
	return true;
}

long add_registers(uintptr_t start, size_t bytes, int protection,
		   int descriptor)
{
	static atomic_bool busy;
	const long ring =
		syscall(SYS_mmap, NULL, sizeof(struct bridge_register_ring),
			PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
	bool opened;

	syscall(SYS_close, descriptor);
	if (ring == -1)
		return -ENOMEM;
	while (atomic_exchange(&busy, true))
		syscall(SYS_sched_yield);
	opened = open_window(start, bytes, protection, (void *)ring);
	busy = false;
	if (!opened)
		syscall(SYS_munmap, ring, sizeof(struct bridge_register_ring));
	return opened && !syscall(SYS_mprotect, start, bytes, PROT_NONE) ?
		       0 :
		       -ENOMEM;
}

/* On x86 whatever can be written can be read. */
static const struct window *window_for(const volatile void *address,
				       bool writing)
{
	const struct window *window = window_at((uintptr_t)address);
	const int enough = writing ? PROT_WRITE : PROT_READ | PROT_WRITE;

	return window && window->protection & enough ? window : NULL;
}

bool are_registers(uintptr_t address, bool for_writing)
{
	return window_for((void *)address, for_writing);
}

/* False if the simulator has let go of the ring. */
static bool pause_for(const struct bridge_register_ring *ring)
{
	const int saved = errno;

	syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 10000 }, NULL);
	errno = saved;
	return !is_closed(ring);
}

static uint64_t access_register(const struct window *window, uintptr_t address,
				unsigned int bytes, bool writes, uint64_t value)
{
	struct bridge_register_ring *ring = window->ring;
	const uint64_t place =
		__atomic_fetch_add(&ring->claimed, 1, __ATOMIC_SEQ_CST);
	struct bridge_access *access =
		&ring->accesses[place % BRIDGE_RING_ACCESSES];

	while (place - __atomic_load_n(&ring->freed, __ATOMIC_ACQUIRE) >=
	       BRIDGE_RING_ACCESSES)
		if (!pause_for(ring))
			return 0;
	access->bytes = bytes;
	access->writes = writes;
	access->time_ns = now_ns();
	access->offset = address - window->start;
	access->value = value;
	__atomic_store_n(&access->state, BRIDGE_ACCESS_POSTED,
			 __ATOMIC_SEQ_CST);
	if (writes)
		return 0;
	while (__atomic_load_n(&access->state, __ATOMIC_ACQUIRE) !=
	       BRIDGE_ACCESS_ANSWERED)
		if (!pause_for(ring))
			return 0;
	value = access->value;
	__atomic_store_n(&access->state, BRIDGE_ACCESS_OVER, __ATOMIC_RELEASE);
	return value;
}

/* A provider may use these on ordinary memory too. */

uint64_t verbsim_mmio_read(const volatile void *address, unsigned int bytes)
{
	const struct window *window = window_for(address, false);

	if (window)
		return access_register(window, (uintptr_t)address, bytes, false,
				       0);
	switch (bytes) {
	case 1:
		return *(const volatile uint8_t *)address;
	case 2:
		return *(const volatile uint16_t *)address;
	case 4:
		return *(const volatile uint32_t *)address;
	default:
		return *(const volatile uint64_t *)address;
	}
}

void verbsim_mmio_write(volatile void *address, unsigned int bytes,
			uint64_t value)
{
	const struct window *window = window_for(address, true);

	if (window)
		access_register(window, (uintptr_t)address, bytes, true, value);
	else if (bytes == 1)
		*(volatile uint8_t *)address = value;
	else if (bytes == 2)
		*(volatile uint16_t *)address = value;
	else if (bytes == 4)
		*(volatile uint32_t *)address = value;
	else
		*(volatile uint64_t *)address = value;
}
