// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * ib_core makes three sysfs files for each of a port's GIDs, of which rxe has 1,024, and
 * that is nine tenths of the work of adding or removing a link. Only a real program can
 * look at them all, so a searched machine has the first few files of such a table.
 * Kbuild.mk sends the calls of fs/sysfs/group.c here.
 */
#include <linux/ctype.h>
#include <linux/kernfs.h>
#include <linux/sysfs.h>

#include "fs/sysfs/sysfs.h"
#include "glue.h"

enum { KEPT_ENTRIES = 8 };

static bool is_left_out(const char *name)
{
	unsigned int index = 0;

	for (; isdigit(*name); name++)
		index = 10 * index + *name - '0';
	return !*name && index >= KEPT_ENTRIES && verbsim_is_deterministic();
}

int verbsim_add_group_file(struct kernfs_node *parent,
			   const struct attribute *attribute, umode_t mode,
			   kuid_t uid, kgid_t gid, const void *namespace)
{
	return is_left_out(attribute->name) ?
		       0 :
		       sysfs_add_file_mode_ns(parent, attribute, mode, uid, gid,
					      namespace);
}

int verbsim_remove_group_file(struct kernfs_node *parent, const char *name,
			      const void *namespace)
{
	return is_left_out(name) ?
		       0 :
		       kernfs_remove_by_name_ns(parent, name, namespace);
}
