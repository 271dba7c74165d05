/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Not in Linux: how a core in C offers files, character devices, sockets and
 * sysfs to processes. core/kernel/fs has the contracts. Results are a system
 * call's: a count, or a negative errno.
 *
 * Only C's own types are used, so a Linux tree's headers may come before this.
 */

#ifdef __cplusplus
extern "C" {
#endif

/* Processes */

struct verbsim_process {
	int pid;
	/* CAP_NET_ADMIN, CAP_NET_RAW and the like, on the simulated machine. */
	unsigned char privileged;
	/* The core's own record of it, and what drops that when it exits. */
	void *core_data;
	void (*on_exit)(void *core_data);
};

/* The process for which the current task acts, or null. */
struct verbsim_process *verbsim_current_process(void);

/* These give the number of bytes that they could not reach. */
unsigned long verbsim_read_user(void *to, unsigned long from,
				unsigned long bytes);
unsigned long verbsim_write_user(unsigned long to, const void *from,
				 unsigned long bytes);
/* Fills in physical addresses, and gives how many, or -EFAULT. */
int verbsim_pin_pages(unsigned long start, int count, int for_writing,
		      unsigned long *pages);
void verbsim_unpin_page(unsigned long page);
/* A reference to a pinned page, which may outlast the pin. */
void verbsim_hold_page(unsigned long page);
void verbsim_release_page(unsigned long page);
/* kmap_local_page() and kunmap_local(), by physical address. */
void *verbsim_map_page(unsigned long page);
void verbsim_unmap_page(const void *address);

/* Files */

struct verbsim_file;
struct verbsim_mapping;

struct verbsim_area {
	/* What remap_pfn_range() and the like take as their area. */
	struct verbsim_mapping *mapping;
	unsigned long start;
	unsigned long end;
	unsigned long page_offset;
	/* VM_READ and the like. The core may add to them. */
	unsigned long flags;
	/* Set by the core, for munmap. */
	void *core_data;
};

enum verbsim_socket_call {
	VERBSIM_BIND,
	VERBSIM_CONNECT,
	VERBSIM_GETSOCKNAME,
	VERBSIM_GETPEERNAME,
	VERBSIM_SETSOCKOPT,
	VERBSIM_GETSOCKOPT,
	VERBSIM_SENDTO,
	VERBSIM_SENDMSG,
	VERBSIM_RECVFROM,
	VERBSIM_RECVMSG,
	/* For netlink, with the kernel's own memory: port and groups. */
	VERBSIM_KERNEL_BIND,
	/* Buffer and length. */
	VERBSIM_KERNEL_SEND,
	/* Buffer, length, and whether to wait. */
	VERBSIM_KERNEL_RECEIVE,
};

/* `file` is what verbsim_create_file() was given. */
struct verbsim_file_operations {
	long (*read)(void *file, unsigned long buffer, unsigned long bytes,
		     int nonblocking);
	long (*write)(void *file, unsigned long buffer, unsigned long bytes,
		      int nonblocking);
	long (*ioctl)(void *file, unsigned int command, unsigned long argument);
	int (*mmap)(void *file, struct verbsim_area *area);
	void (*munmap)(void *core_data);
	/* It brings the readiness up to date, and tells of wake-ups from now on. */
	void (*poll)(void *file);
	/* The arguments are those that follow the descriptor. */
	long (*socket_call)(void *file, enum verbsim_socket_call call,
			    const unsigned long *arguments);
	void (*release)(void *file);
};

enum verbsim_file_kind {
	VERBSIM_POLLED_FILE,
	/* It has mmap, and no poll. */
	VERBSIM_MAPPED_FILE,
	VERBSIM_SOCKET_FILE,
};

/* With one reference. */
struct verbsim_file *
verbsim_create_file(const struct verbsim_file_operations *operations,
		    void *file, enum verbsim_file_kind kind);
void verbsim_put_file(struct verbsim_file *file);
/* It reaches no switch point. */
void verbsim_set_readiness(struct verbsim_file *file, int readable,
			   int hung_up);

/* A new descriptor of the current process, with a reference of its own. */
int verbsim_install_file(struct verbsim_file *file);
void verbsim_uninstall_file(int descriptor);
/*
 * Null unless the descriptor is a file of verbsim_create_file()'s. Otherwise
 * the caller has a reference, and *core_file is what that was given.
 */
struct verbsim_file *verbsim_find_file(int descriptor, void **core_file);

/* Character devices and sockets. Both `open` functions may give an ERR_PTR. */

/* `name` is the path below /dev. */
void verbsim_add_device_node(const char *name, unsigned int mode,
			     unsigned int major, unsigned int minor,
			     struct verbsim_file *(*open)(unsigned int major,
							  unsigned int minor,
							  int flags));
void verbsim_remove_device_node(unsigned int major, unsigned int minor);

void verbsim_register_netlink(int protocol,
			      struct verbsim_file *(*open)(int protocol,
							   int type));

/* sysfs */

struct verbsim_node {
	/* S_IFDIR, S_IFREG or S_IFCHR, and the permissions. */
	unsigned int mode;
	/* Of a character device. */
	unsigned int major;
	unsigned int minor;
};

/* Paths start with "/sys/". Links are followed, and never shown. */
struct verbsim_sysfs_operations {
	int (*stat)(const char *path, struct verbsim_node *node);
	/* `visit` reaches no switch point. */
	int (*list)(const char *path,
		    void (*visit)(void *context, const char *name),
		    void *context);
	/* `page` is a zeroed page. For `store` it holds the text. */
	long (*show)(const char *path, char *page);
	long (*store)(const char *path, char *page, unsigned long bytes);
};

/* Null unmounts it. */
void verbsim_mount_sysfs(const struct verbsim_sysfs_operations *operations);

#ifdef __cplusplus
}
#endif
