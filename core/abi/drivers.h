/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Not in Linux: what the first task needs of a core, whichever it is, to find
 * the devices that --device asks for and to pull them out. Only C's own types
 * are used.
 */

#ifdef __cplusplus
extern "C" {
#endif

struct verbsim_registered {
	/* Its struct ib_device. No reference is held. */
	void *device;
	char name[64];
	/* A function of its driver's. */
	const void *code;
	/* The number of the card that it is on, or -1. */
	int card;
	/* `rdma link delete` can remove it. */
	int is_link;
};

struct verbsim_link_type {
	const char *name;
	const void *code;
};

/* All may sleep. Those that can fail give 0 or a negative errno. */
struct verbsim_driver_calls {
	/* These go in the order of registration. @visit may not sleep. */
	void (*for_each_device)(void (*visit)(const struct verbsim_registered *,
					      void *context),
				void *context);
	void (*for_each_link_type)(
		void (*visit)(const struct verbsim_link_type *, void *context),
		void *context);

	/* On eth<number>. The name may hold %d. */
	int (*add_link)(const char *type, const char *name,
			unsigned int number);
	int (*delete_link)(const struct verbsim_registered *device);
	int (*rename_device)(void *device, const char *name);

	/*
	 * Brings up each interface that a driver has registered for a card since
	 * the last call, as its port. Gives whether there was one.
	 */
	int (*configure_interfaces)(void);
	/* Waits until the GID tables have followed the interfaces. */
	void (*flush_gids)(void);
};

void verbsim_register_driver_calls(const struct verbsim_driver_calls *calls);

/* A symbol of one of a Linux tree's modules, static or not; or null. */
void *verbsim_module_symbol(const char *module, const char *name);

#ifdef __cplusplus
}
#endif
