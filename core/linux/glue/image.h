/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* An image's static per-CPU data. The empty array makes sure that the section is there. */
static char verbsim_no_percpu[0]
	__attribute__((used, section("verbsim_percpu")));
extern char __start_verbsim_percpu[] __attribute__((visibility("hidden")));
extern char __stop_verbsim_percpu[] __attribute__((visibility("hidden")));

/* Gives each CPU a copy. */
void verbsim_add_percpu(const char *start, const char *end);
