/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * What the interpreter can do, as the generator reads it from the loaded module.
 * Only C's own types are used.
 */

enum {
	FUZZ_MOST_ARGUMENTS = 5,
	FUZZ_MOST_STEPS = 96,
	/* The first runs alone, and then the others at once. */
	FUZZ_MOST_TASKS = 5,
};

struct fuzz_parameter {
	/* Parameters of one name mean the same things: "qp", say. */
	const char *name;
	/* The values as C source, joined by commas. */
	const char *texts;
	const int *values;
	unsigned int count;
};

struct fuzz_operation {
	const char *name;
	/* It takes an int for each parameter. */
	void (*function)(void);
	/* How often it is drawn. */
	unsigned int weight;
	struct fuzz_parameter parameters[FUZZ_MOST_ARGUMENTS];
};

struct fuzz_step {
	unsigned short task;
	/* The kernel's operations come first, and then the programs'. */
	unsigned short operation;
	/* Positions among each parameter's values. */
	unsigned short arguments[FUZZ_MOST_ARGUMENTS];
};

#ifndef __cplusplus
#define VALUES(name, ...)                                                    \
	{                                                                    \
#name, #__VA_ARGS__,                                         \
			(const int[]){                                       \
				__VA_ARGS__ },                               \
				sizeof((int[]){ __VA_ARGS__ }) / sizeof(int) \
	}
#define OPERATION(function, weight, ...)                     \
	{                                                    \
#function, (void (*)(void))function, weight, \
		{                                            \
			__VA_ARGS__                          \
		}                                            \
	}

/* Each ends with an entry that has no name. */
extern const struct fuzz_operation fuzz_kernel_operations[],
	fuzz_program_operations[];

int fuzz_start_kernel(void);
void fuzz_stop_kernel(void);
void fuzz_close_programs(void);
void fuzz_stop_programs(void);
#endif
