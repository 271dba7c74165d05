/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/types.h>

/* The simulated kernel has these, and checks a whole range in one go. */
#define __HAVE_ARCH_MEMCHR
#define __HAVE_ARCH_MEMCMP
#define __HAVE_ARCH_MEMCPY
#define __HAVE_ARCH_MEMMOVE
#define __HAVE_ARCH_MEMSET
#define __HAVE_ARCH_STRCMP
#define __HAVE_ARCH_STRLEN
#define __HAVE_ARCH_STRSCPY

void *memchr(const void *bytes, int value, size_t size);
int memcmp(const void *one, const void *other, size_t size);
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int value, size_t size);
int strcmp(const char *one, const char *other);
size_t strlen(const char *text);
ssize_t strscpy(char *to, const char *from, size_t size);

/* Linux's compile-time checks count on these being folded. */
#define strlen(text) __builtin_strlen(text)
