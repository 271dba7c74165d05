/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/err.h>
#include <linux/overflow.h>
#include <linux/stdarg.h>
#include <linux/types.h>
#include "../../abi/slab.h"

void *memcpy(void *to, const void *from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int byte, size_t bytes);
int memcmp(const void *left, const void *right, size_t bytes);
void *memchr(const void *start, int byte, size_t bytes);
void *memchr_inv(const void *start, int byte, size_t bytes);
size_t strlen(const char *text);
size_t strnlen(const char *text, size_t limit);
char *strcpy(char *to, const char *from);
char *strncpy(char *to, const char *from, size_t size);
ssize_t sized_strscpy(char *to, const char *from, size_t size);
char *strcat(char *to, const char *from);
size_t strlcat(char *to, const char *from, size_t size);
int strcmp(const char *left, const char *right);
int strncmp(const char *left, const char *right, size_t limit);
int strcasecmp(const char *left, const char *right);
int strncasecmp(const char *left, const char *right, size_t limit);
char *strchr(const char *text, int character);
char *strrchr(const char *text, int character);
char *strstr(const char *text, const char *part);
size_t strspn(const char *text, const char *accepted);
size_t strcspn(const char *text, const char *rejected);

/* The size may be left out when @to is an array. */
#define __with_size(function, to, from, size, ...) function(to, from, size)
#define strscpy(to, from, ...)                              \
	__with_size(sized_strscpy, to, from, ##__VA_ARGS__, \
		    sizeof(to) + __must_be_array(to))
#define strscpy_pad(to, from, ...)                              \
	__with_size(sized_strscpy_pad, to, from, ##__VA_ARGS__, \
		    sizeof(to) + __must_be_array(to))

#define unsafe_memcpy(to, from, bytes, reason) memcpy(to, from, bytes)
#define memzero_explicit(to, bytes) ((void)memset(to, 0, bytes))
#define mem_is_zero(start, bytes) (!memchr_inv(start, 0, bytes))
#define __memset_from(object, byte, offset) \
	memset((char *)(object) + (offset), byte, sizeof(*(object)) - (offset))
#define memset_after(object, byte, member) \
	__memset_from(object, byte, offsetofend(typeof(*(object)), member))
#define memset_startat(object, byte, member) \
	__memset_from(object, byte, offsetof(typeof(*(object)), member))

static __always_inline ssize_t sized_strscpy_pad(char *to, const char *from,
						 size_t size)
{
	ssize_t length = sized_strscpy(to, from, size);

	if (length >= 0)
		memset(to + length, 0, size - length);
	return length;
}

static __always_inline bool strstarts(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static __always_inline char *strpbrk(const char *text, const char *wanted)
{
	text += strcspn(text, wanted);
	return *text ? (char *)text : NULL;
}

static __always_inline char *strsep(char **rest, const char *separators)
{
	char *token = *rest;

	if (token && (*rest = strpbrk(token, separators)))
		*(*rest)++ = '\0';
	return token;
}

static __always_inline char *skip_spaces(const char *text)
{
	return (char *)text + strspn(text, " \t\n\v\f\r");
}

static __always_inline const char *kbasename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static __always_inline char *kmemdup_nul(const char *text, size_t length,
					 gfp_t flags)
{
	char *copy = text ? kzalloc(length + 1, flags) : NULL;

	return copy ? memcpy(copy, text, length) : NULL;
}

static __always_inline char *kstrndup(const char *text, size_t limit,
				      gfp_t flags)
{
	return text ? kmemdup_nul(text, strnlen(text, limit), flags) : NULL;
}
