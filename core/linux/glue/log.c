// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The kernel log. Linux's own vsprintf formats each line, so that every %p extension works and is checked. */
#include <linux/printk.h>
#include <linux/uaccess.h>

#include "glue.h"

SIMULATED(int, printk, const char *, ...);
void verbsim_warn(bool *warned, const char *format, ...);

enum { LINE_SIZE = 1024 };

int oops_in_progress;

int vprintk(const char *format, va_list arguments)
{
	char line[LINE_SIZE];

	vscnprintf(line, sizeof(line), format, arguments);
	return sim_printk("%s", line);
}

int _printk(const char *format, ...)
{
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vprintk(format, arguments);
	va_end(arguments);
	return length;
}
ALIAS(_printk_deferred, _printk);

int vprintk_emit(int facility, int level, const struct dev_printk_info *device,
		 const char *format, va_list arguments)
{
	char line[LINE_SIZE];

	vscnprintf(line, sizeof(line), format, arguments);
	return level < 0 ? sim_printk("%s", line) :
			   sim_printk(KERN_SOH "%d%s", level, line);
}

FORWARD(dump_stack_lvl, dump_stack);

void verbsim_warn_format(bool *warned, const char *format, ...)
{
	char line[LINE_SIZE / 2];
	va_list arguments;

	va_start(arguments, format);
	vscnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	verbsim_warn(warned, "%s", line);
}

void warn_slowpath_fmt(const char *file, const int line, unsigned int taint,
		       const char *format, ...)
{
	verbsim_warn(NULL, "%s", format ?: "a check of Linux's failed");
}

void __copy_overflow(int size, unsigned long count)
{
	WARN(1, "a copy of %lu bytes overflows a buffer of %d", count, size);
}

/* vsprintf and the like use it to look before they follow a pointer, and only a null one can be told apart here. */
long copy_from_kernel_nofault(void *to, const void *from, size_t size)
{
	if ((unsigned long)from < PAGE_SIZE)
		return -EFAULT;
	memcpy(to, from, size);
	return 0;
}
