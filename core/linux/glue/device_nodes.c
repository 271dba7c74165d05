// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* In place of devtmpfs: each character device that the driver core adds becomes a node of the simulated kernel's. */
#include <linux/device.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/pseudo_fs.h>
#include <linux/slab.h>

#include "drivers/base/base.h"
#include "user.h"

static struct vfsmount *nodes;

/* The inode lasts as long as the file. */
static struct file *open_number(dev_t number, int flags)
{
	struct inode *inode = new_inode(nodes->mnt_sb);
	struct path path = { .mnt = nodes };
	struct file *file;

	if (!inode)
		return ERR_PTR(-ENOMEM);
	init_special_inode(inode, S_IFCHR | 0666, number);
	path.dentry = d_make_root(inode);
	if (!path.dentry)
		return ERR_PTR(-ENOMEM);
	file = dentry_open(&path, flags & (O_ACCMODE | O_NONBLOCK),
			   current_cred());
	dput(path.dentry);
	return file;
}

static struct verbsim_file *open_device(unsigned int major, unsigned int minor,
					int flags)
{
	struct system_call call;
	struct file *file;

	begin_call(&call, NULL);
	file = open_number(MKDEV(major, minor), flags);
	end_call(&call);
	return offer_file(file);
}

static __used int add_node(struct device *dev)
{
	const char *allocated, *name;
	umode_t mode = 0;
	kuid_t user;
	kgid_t group;

	name = device_get_devnode(dev, &mode, &user, &group, &allocated);
	if (!name)
		return -ENOMEM;
	verbsim_add_device_node(name, mode ?: 0600, MAJOR(dev->devt),
				MINOR(dev->devt), open_device);
	kfree(allocated);
	return 0;
}
ALIAS(devtmpfs_create_node, add_node);

static __used int remove_node(struct device *dev)
{
	verbsim_remove_device_node(MAJOR(dev->devt), MINOR(dev->devt));
	return 0;
}
ALIAS(devtmpfs_delete_node, remove_node);

static int start_nodes_context(struct fs_context *context)
{
	return init_pseudo(context, TMPFS_MAGIC) ? 0 : -ENOMEM;
}

void start_device_nodes(void)
{
	static struct file_system_type type = { .name = "devtmpfs",
						.init_fs_context =
							start_nodes_context,
						.kill_sb = kill_anon_super };

	nodes = kern_mount(&type);
	BUG_ON(IS_ERR(nodes));
}
