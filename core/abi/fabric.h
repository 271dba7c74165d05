/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Numbers of frames. */
struct verbsim_fabric_counts {
	unsigned long long sent;
	/* Left the switch, to whoever listens. A duplicate counts again. */
	unsigned long long forwarded;
	/* By chance, in an outage, or from an interface that is down. */
	unsigned long long dropped;
	unsigned long long duplicated;
	unsigned long long reordered;
};

/*
 * Replaces the fabric's faults with @faults, which reads as the value of
 * --fabric does. NULL goes back to those of the command line. Returns 0, or
 * -EINVAL with nothing changed. Neither function sleeps.
 */
int verbsim_fabric_set(const char *faults);
void verbsim_fabric_count(struct verbsim_fabric_counts *counts);

#ifdef __cplusplus
}
#endif
