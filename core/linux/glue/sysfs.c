// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The tree's sysfs, by path. */
#include <linux/file.h>
#include <linux/mount.h>
#include <linux/namei.h>

#include "user.h"

static struct path root;

struct listing {
	struct dir_context context;
	void (*visit)(void *context, const char *name);
	void *visitor;
	bool shows_links;
};

static struct file *begin_access(struct system_call *call, const char *path,
				 int flags)
{
	begin_call(call, NULL);
	return file_open_root(&root, path + strlen("/sys/"), flags, 0);
}

/* Nothing stays cached, so nothing keeps a device in memory or looks like a leak. */
static long end_access(struct system_call *call, struct file *file, long result)
{
	if (!IS_ERR(file))
		fput(file);
	end_call(call);
	shrink_dcache_sb(root.mnt->mnt_sb);
	return result;
}

static int stat_path(const char *path, struct verbsim_node *node)
{
	struct system_call call;
	struct file *file = begin_access(&call, path, O_PATH);

	if (!IS_ERR(file))
		*node = (struct verbsim_node){
			.mode = file_inode(file)->i_mode
		};
	return end_access(&call, file, PTR_ERR_OR_ZERO(file));
}

static bool list_entry_named(struct dir_context *context, const char *name,
			     int length, loff_t position, u64 inode,
			     unsigned int type)
{
	const struct listing *listing =
		container_of(context, struct listing, context);
	char whole[NAME_MAX + 1] = "";

	memcpy(whole, name, min(length, NAME_MAX));
	if (strcmp(whole, ".") && strcmp(whole, "..") &&
	    (type != DT_LNK || listing->shows_links))
		listing->visit(listing->visitor, whole);
	return true;
}

/* A class's links are its devices. Any other leads back, so it can be followed but is not listed. */
static int list_path(const char *path,
		     void (*visit)(void *context, const char *name),
		     void *context)
{
	struct listing listing = { { list_entry_named },
				   visit,
				   context,
				   strrchr(path, '/') ==
					   path + strlen("/sys/class") };
	struct system_call call;
	struct file *file = begin_access(&call, path, O_RDONLY | O_DIRECTORY);

	return end_access(&call, file,
			  IS_ERR(file) ? PTR_ERR(file) :
					 iterate_dir(file, &listing.context));
}

static long show_path(const char *path, char *page)
{
	struct system_call call;
	struct file *file = begin_access(&call, path, O_RDONLY);

	return end_access(&call, file,
			  IS_ERR(file) ? PTR_ERR(file) :
					 kernel_read(file, page, PAGE_SIZE,
						     &(loff_t){ 0 }));
}

static long store_path(const char *path, char *page, unsigned long bytes)
{
	struct system_call call;
	struct file *file = begin_access(&call, path, O_WRONLY);

	return end_access(
		&call, file,
		IS_ERR(file) ? PTR_ERR(file) :
			       kernel_write(file, page, bytes, &(loff_t){ 0 }));
}

void start_sysfs(void)
{
	static const struct verbsim_sysfs_operations operations = {
		stat_path, list_path, show_path, store_path
	};

	root.mnt = kern_mount(get_fs_type("sysfs"));
	BUG_ON(IS_ERR(root.mnt));
	root.dentry = root.mnt->mnt_root;
	verbsim_mount_sysfs(&operations);
}
