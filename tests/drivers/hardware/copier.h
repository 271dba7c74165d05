/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The registers of the copier, a device that moves bytes by DMA. */
enum {
	COPIER_VENDOR = 0x1b36,
	COPIER_DEVICE = 0x7001,
	COPIER_BAR_BYTES = 0x1000,

	COPIER_STATUS = 0x00,
	COPIER_LENGTH = 0x04,
	COPIER_SOURCE = 0x08,
	COPIER_TARGET = 0x10,
	/* Where it also counts its copies, until 0 is written. */
	COPIER_COUNTER = 0x18,
	COPIER_MAC = 0x20,
	/* Starts a copy, which ends with an interrupt on vector 0. */
	COPIER_GO = 0x28,
	/* Raises vector 1 after so many microseconds; 0 cancels that. */
	COPIER_ALARM = 0x2c,
	/* The copies of all copiers since the machine started. */
	COPIER_TOTAL = 0x30,
	/* Takes the number of a copy, and then gives its length. */
	COPIER_HISTORY = 0x34,

	COPIER_IDLE = 0,
	COPIER_BUSY,
	COPIER_FAILED,
};
