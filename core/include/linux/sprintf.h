/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/printk.h>

__printf(2, 3) int sprintf(char *buffer, const char *format, ...);
__printf(3, 4) int snprintf(char *buffer, size_t size, const char *format, ...);
int vsprintf(char *buffer, const char *format, va_list arguments);
int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments);
__attribute__((__format__(__scanf__, 2, 3))) int
sscanf(const char *text, const char *format, ...);
int vsscanf(const char *text, const char *format, va_list arguments);
