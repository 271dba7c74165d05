// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* start_kernel(), for as much of Linux as is here. */
#include <linux/cred.h>
#include <linux/device.h>
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/fs_context.h>
#include <linux/fs_struct.h>
#include <linux/magic.h>
#include <linux/maple_tree.h>
#include <linux/pid_namespace.h>
#include <linux/proc_fs.h>
#include <linux/pseudo_fs.h>
#include <linux/radix-tree.h>
#include <linux/seq_file.h>
#include <linux/user_namespace.h>
#include <net/net_namespace.h>

#include "drivers/base/base.h"
#include "glue.h"
#include "image.h"

extern struct verbsim_initcall __start_verbsim_initcalls[],
	__stop_verbsim_initcalls[];

enum system_states system_state;
bool static_key_initialized = true;
bool initcall_debug;
struct cpuinfo_x86 boot_cpu_data;
struct kobject *kernel_kobj;
struct kmem_cache *files_cachep, *fs_cachep;
DEFINE_RWLOCK(tasklist_lock);
int overflowuid = DEFAULT_OVERFLOWUID, overflowgid = DEFAULT_OVERFLOWGID;
int fs_overflowuid = DEFAULT_FS_OVERFLOWUID,
    fs_overflowgid = DEFAULT_FS_OVERFLOWGID;

/* mm/util.c asks whether a string is a constant of the kernel's. None counts as one, so each is copied. */
char __start_rodata[0];
asm(".globl __end_rodata\n.set __end_rodata, __start_rodata");

static int start_root_context(struct fs_context *context)
{
	return init_pseudo(context, RAMFS_MAGIC) ? 0 : -ENOMEM;
}

/* The root is empty. */
struct file_system_type rootfs_fs_type = { .name = "rootfs",
					   .init_fs_context =
						   start_root_context,
					   .kill_sb = kill_anon_super };
CONSTANT(init_rootfs, 0);

static void run_initcalls(void)
{
	static const char *const levels[] = {
		"early", "0", "1",  "1s",     "2", "2s", "3", "3s", "4",
		"4s",	 "5", "5s", "rootfs", "6", "6s", "7", "7s"
	};

	for (int level = 0; level < ARRAY_SIZE(levels); level++) {
		for (struct verbsim_initcall *call = __start_verbsim_initcalls;
		     call < __stop_verbsim_initcalls; call++) {
			int error = strcmp(call->level, levels[level]) ?
					    0 :
					    call->function();

			/* That is how one says that it is not configured. */
			WARN(error < 0 && error != -ENODEV,
			     "an initcall of level %s failed", call->level);
		}
	}
}

static void lift_user_limits(void)
{
	for (int i = 0; i < ARRAY_SIZE(init_user_ns.ucount_max); i++)
		init_user_ns.ucount_max[i] = INT_MAX;
	for (int i = 0; i < ARRAY_SIZE(init_user_ns.rlimit_max); i++)
		init_user_ns.rlimit_max[i] = LONG_MAX;
}

int init_module(void)
{
	start_pages();
	start_cpus();
	verbsim_add_percpu(__start_verbsim_percpu, __stop_verbsim_percpu);

	wait_bit_init();
	vfs_caches_init_early();
	maple_tree_init();
	radix_tree_init();
	pid_idr_init();
	cred_init();
	lift_user_limits();
	files_cachep = KMEM_CACHE(files_struct, 0);
	fs_cachep = KMEM_CACHE(fs_struct, 0);
	net_ns_init();
	vfs_caches_init();
	seq_file_init();
	proc_root_init();
	kernel_kobj = kobject_create_and_add("kernel", NULL);

	devices_init();
	buses_init();
	classes_init();
	auxiliary_bus_init();
	run_initcalls();
	system_state = SYSTEM_RUNNING;
	start_user_boundary();
	start_admin();
	return 0;
}
