/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/kcsan-checks.h>

#ifndef VERBSIM_NO_CHECKS
/* data_race() has its expression between these two. */
void verbsim_data_race_begin(void);
void verbsim_data_race_end(void);
#undef __kcsan_disable_current
#undef __kcsan_enable_current
#define __kcsan_disable_current() verbsim_data_race_begin()
#define __kcsan_enable_current() verbsim_data_race_end()
#endif
