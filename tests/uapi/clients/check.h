/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* A client that runs the case that its argument names. */

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                  \
	do {                                                              \
		if (!(condition)) {                                       \
			fprintf(stderr, "%s:%d: not %s (%s)\n", __FILE__, \
				__LINE__, #condition, strerror(errno));   \
			exit(1);                                          \
		}                                                         \
	} while (0)

#define FAILS(call, error) CHECK((call) == -1 && errno == (error))

struct test_case {
	const char *name;
	void (*run)(void);
};

/* The list ends with an empty entry. */
static inline int run_case(const struct test_case *cases, int argc, char **argv)
{
	for (; argc > 1 && cases->name; cases++) {
		if (!strcmp(cases->name, argv[1])) {
			cases->run();
			return 0;
		}
	}
	fprintf(stderr, "no such case\n");
	return 2;
}
