/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/minmax.h>

/* A ring whose size is a power of two, and in which one place stays free. */
struct circ_buf {
	char *buf;
	int head;
	int tail;
};

#define CIRC_CNT(head, tail, size) (((head) - (tail)) & ((size)-1))
#define CIRC_SPACE(head, tail, size) CIRC_CNT(tail, (head) + 1, size)
#define CIRC_CNT_TO_END(head, tail, size) \
	min_t(int, CIRC_CNT(head, tail, size), (size) - (tail))
#define CIRC_SPACE_TO_END(head, tail, size) \
	min_t(int, CIRC_SPACE(head, tail, size), (size) - (head))
