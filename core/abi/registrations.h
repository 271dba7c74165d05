/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Not in Linux: how a tree's glue tells the checkers what a module has registered. Only C's own types are used. */

#ifdef __cplusplus
extern "C" {
#endif

/* @object, "the @noun @name", is not tested until it gets a device. @advice is a sentence. */
void verbsim_expect_device(const void *object, const char *noun,
			   const char *name, const char *advice);
/* It has been offered @device, and has answered with 0 or a negative errno. */
void verbsim_note_probe(const void *object, const char *device, int status);
/* The calling module registers a device, and so has one to work on. */
void verbsim_note_own_device(void);

/* From the one to the other, @object may not be freed, nor @function unloaded. @what is as "a registered notifier". */
void verbsim_activate(const void *object, const char *what,
		      const void *function);
void verbsim_deactivate(const void *object);

#ifdef __cplusplus
}
#endif
