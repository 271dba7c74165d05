/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * A process's accesses to one mapping of a card's registers, in memory that it
 * shares with the simulator. Writes are posted, as on PCI: the simulator polls
 * for them, so the process makes no system call.
 */

#include <stdint.h>

enum { BRIDGE_RING_ACCESSES = 1024 };

enum bridge_access_state {
	BRIDGE_ACCESS_FREE,
	BRIDGE_ACCESS_POSTED,
	/* A read has its value, which the process is yet to take. */
	BRIDGE_ACCESS_ANSWERED,
	BRIDGE_ACCESS_OVER,
};

struct bridge_access {
	uint32_t state;
	uint16_t bytes;
	uint16_t writes;
	/* On CLOCK_MONOTONIC. It orders the accesses of all processes. */
	uint64_t time_ns;
	uint64_t offset;
	uint64_t value;
};

struct bridge_register_ring {
	/* Running counts. A thread takes its place by adding to the first. */
	uint64_t claimed;
	uint64_t freed;
	/* Nobody is listening any more. */
	uint32_t closed;
	struct bridge_access accesses[BRIDGE_RING_ACCESSES];
};
