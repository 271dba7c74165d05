/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Ends a declaration, and makes it stand for the simulated kernel's export @name. */
#define __simulated(name) __asm__("__verbsim_kernel_" #name)
