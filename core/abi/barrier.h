/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Memory barriers. The kinds that are not _SMP_ also order what a device sees. */

#ifdef __cplusplus
extern "C" {
#endif

enum {
	VERBSIM_MB,
	VERBSIM_RMB,
	VERBSIM_WMB,
	VERBSIM_SMP_RMB,
	VERBSIM_SMP_WMB,
};

void verbsim_barrier(int kind);

#ifdef __cplusplus
}
#endif
