/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/compiler.h>

#define __NEW_UTS_LEN 64

struct new_utsname {
	char sysname[__NEW_UTS_LEN + 1];
	char nodename[__NEW_UTS_LEN + 1];
	char release[__NEW_UTS_LEN + 1];
	char version[__NEW_UTS_LEN + 1];
	char machine[__NEW_UTS_LEN + 1];
	char domainname[__NEW_UTS_LEN + 1];
};

static __always_inline struct new_utsname *init_utsname(void)
{
	static const struct new_utsname names = {
		"Linux", "verbsim", "6.12.0", "#1 SMP", "x86_64", "(none)"
	};

	return (struct new_utsname *)&names;
}

#define utsname() init_utsname()
