/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Formatting, the kernel log, and the calls behind WARN() and BUG(). */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The argument of %pV. */
struct va_format {
	const char *fmt;
	__builtin_va_list *va;
};

/* @interval is in jiffies. */
struct ratelimit_state {
	int interval;
	int burst;
	int printed;
	int missed;
	unsigned long begin;
	unsigned int guard;
};

enum { DUMP_PREFIX_NONE, DUMP_PREFIX_ADDRESS, DUMP_PREFIX_OFFSET };

int printk(const char *format, ...) __attribute__((format(printf, 1, 2)));
int vprintk(const char *format, __builtin_va_list arguments);
void print_hex_dump(const char *level, const char *prefix, int prefix_type,
		    int row_size, int group_size, const void *bytes,
		    size_t length, bool ascii);
int hex_dump_to_buffer(const void *bytes, size_t length, int row_size,
		       int group_size, char *line, size_t line_size,
		       bool ascii);
void dump_stack(void);
int ___ratelimit(struct ratelimit_state *state, const char *function);
int __printk_ratelimit(const char *function);
/* Sets the flag and says whether it was clear. It is no switch point. */
bool verbsim_first_time(bool *done);

int scnprintf(char *buffer, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
int vscnprintf(char *buffer, size_t size, const char *format,
	       __builtin_va_list arguments);
char *kasprintf(gfp_t flags, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
char *kvasprintf(gfp_t flags, const char *format, __builtin_va_list arguments);

/* With @warned, only the first call that is given that flag reports. */
void verbsim_warn_on(bool *warned, const char *condition);
void verbsim_warn(bool *warned, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* @condition is NULL for a plain BUG(). */
void verbsim_bug(const char *condition) __attribute__((noreturn));
void panic(const char *format, ...)
	__attribute__((noreturn, format(printf, 1, 2)));

#ifdef __cplusplus
}
#endif
