// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * mlx5: a memory window is freed under the page fault handler.
 *
 * The handler looks a key up in an xarray and uses what it finds inside an SRCU
 * read-side section. Deallocating a window erases the key and frees the window
 * at once, so a handler that has already found it reads freed memory.
 *
 * The fix waits for an SRCU grace period between the erase and the free.
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/srcu.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

static bool fixed;
module_param(fixed, bool, 0444);
MODULE_PARM_DESC(fixed, "wait for SRCU readers before freeing the window");

#define MW_KEY 0x2a

struct mlx5_ib_mw {
	u32 key;
	int ndescs;
};

struct mlx5_ib_dev {
	struct xarray mkey_table;
	/* Keeps what a page fault finds in mkey_table alive. */
	struct srcu_struct mr_srcu;
	struct work_struct pagefault_work;
	int descs_resolved;
};

static struct mlx5_ib_dev mlx5_0;

static void pagefault_single_data_segment(struct mlx5_ib_dev *dev, u32 key)
{
	int srcu_key = srcu_read_lock(&dev->mr_srcu);
	struct mlx5_ib_mw *mw = xa_load(&dev->mkey_table, key);

	if (mw)
		dev->descs_resolved += mw->ndescs;
	srcu_read_unlock(&dev->mr_srcu, srcu_key);
}

static void mlx5_ib_eqe_pf_action(struct work_struct *work)
{
	pagefault_single_data_segment(
		container_of(work, struct mlx5_ib_dev, pagefault_work), MW_KEY);
}

static struct mlx5_ib_mw *mlx5_ib_alloc_mw(struct mlx5_ib_dev *dev)
{
	struct mlx5_ib_mw *mw = kzalloc(sizeof(*mw), GFP_KERNEL);

	if (!mw)
		return NULL;
	mw->key = MW_KEY;
	mw->ndescs = 4;
	if (xa_insert(&dev->mkey_table, mw->key, mw, GFP_KERNEL)) {
		kfree(mw);
		return NULL;
	}
	return mw;
}

static void mlx5_ib_dealloc_mw(struct mlx5_ib_dev *dev, struct mlx5_ib_mw *mw)
{
	xa_erase(&dev->mkey_table, mw->key);
	if (fixed)
		synchronize_srcu(&dev->mr_srcu);
	kfree(mw);
}

static int __init scenario_init(void)
{
	struct mlx5_ib_dev *dev = &mlx5_0;
	struct mlx5_ib_mw *mw;
	int err;

	xa_init(&dev->mkey_table);
	INIT_WORK(&dev->pagefault_work, mlx5_ib_eqe_pf_action);
	err = init_srcu_struct(&dev->mr_srcu);
	if (err)
		return err;

	mw = mlx5_ib_alloc_mw(dev);
	if (mw) {
		schedule_work(&dev->pagefault_work);
		mlx5_ib_dealloc_mw(dev, mw);
		flush_work(&dev->pagefault_work);
	}
	cleanup_srcu_struct(&dev->mr_srcu);
	return mw ? 0 : -ENOMEM;
}
module_init(scenario_init);

static void __exit scenario_exit(void)
{
}
module_exit(scenario_exit);

MODULE_DESCRIPTION("mlx5: a memory window is freed with no SRCU grace period");
MODULE_LICENSE("Dual BSD/GPL");
