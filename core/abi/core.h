/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Not in Linux: what an administrator does to a machine, whichever core it
 * runs. A core registers these as it boots. Each is called from a task that may
 * sleep, and gives 0 or a negative errno.
 *
 * Only C's own types are used, so a Linux tree's headers may come before this.
 */

#ifdef __cplusplus
extern "C" {
#endif

enum { VERBSIM_MOST_ADDRESSES = 8 };

struct verbsim_interface {
	char name[16];
	int index;
	/* As dev_get_flags() gives them. */
	unsigned int flags;
	unsigned int mtu;
	unsigned char mac[6];
	/* Its one IPv6 address, with a prefix of 64 bits. Zeroes for none. */
	unsigned char link_local[16];
	unsigned int address_count;
	/* In network byte order. */
	unsigned int addresses[VERBSIM_MOST_ADDRESSES];
	unsigned int masks[VERBSIM_MOST_ADDRESSES];
};

struct verbsim_device {
	char name[64];
	/* The character device through which programs use it, or empty. */
	char node[64];
	unsigned int driver_id;
	/* The first IPv4 address of its first port's interface, or 0. */
	unsigned int address;
	unsigned char is_roce;
	/* It can be removed while programs have it open. */
	unsigned char disassociates;
};

struct verbsim_core {
	/*
	 * Makes eth<number> if need be, up and with its address, and then does
	 * `rdma link add NAME type TYPE netdev eth<number>`. The numbers come
	 * in order. With no type it only makes the interface. With no name the
	 * device is named after its type. `profile` is for a mock device.
	 */
	int (*add_device)(unsigned int number, const char *type,
			  const char *name, const void *profile);
	/* Returns when the device has gone. */
	int (*remove_device)(const char *name);
	/* `ip link set INTERFACE up`, or `down`. */
	int (*set_link)(const char *interface, int up);

	/*
	 * These fill in at most `room` entries, which start as zeroes, and give
	 * their number. The loopback interface is left out.
	 */
	int (*list_devices)(struct verbsim_device *devices, int room);
	int (*list_interfaces)(struct verbsim_interface *interfaces, int room);

	/*
	 * `modprobe NAME`, and `rmmod` of it and of all that use it, for the
	 * core's own modules. "rdma_ucm" brings all that programs need.
	 */
	int (*load_module)(const char *name);
	int (*unload_module)(const char *name);
};

void verbsim_register_core(const struct verbsim_core *core);

#ifdef __cplusplus
}
#endif
