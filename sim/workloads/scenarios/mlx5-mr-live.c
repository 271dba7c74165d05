// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * mlx5: an MR is marked live before its counter is initialised.
 *
 * A prefetch takes a count on any MR that is live. Registration sets the flag
 * first and zeroes the counter second, so it can wipe out a count that has just
 * been taken. The prefetch then drops the counter to -1.
 *
 * The fix initialises the counter first, and publishes the flag with a release.
 */
#include <linux/atomic.h>
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>

static bool fixed;
module_param(fixed, bool, 0444);
MODULE_PARM_DESC(fixed, "initialise the counter before the MR goes live");

struct mlx5_ib_mr {
	/* Once it is set, prefetches may use the MR. */
	int live;
	atomic_t num_pending_prefetch;
};

/* Its key is known to user space, which can name it at any time. */
static struct mlx5_ib_mr user_mr;
static DECLARE_COMPLETION(advice_done);

static void mlx5_ib_reg_user_mr(struct mlx5_ib_mr *mr)
{
	if (fixed) {
		atomic_set(&mr->num_pending_prefetch, 0);
		smp_store_release(&mr->live, 1);
	} else {
		WRITE_ONCE(mr->live, 1);
		atomic_set(&mr->num_pending_prefetch, 0);
	}
}

static bool num_pending_prefetch_inc(struct mlx5_ib_mr *mr)
{
	if (!smp_load_acquire(&mr->live))
		return false;
	atomic_inc(&mr->num_pending_prefetch);
	return true;
}

static int mlx5_ib_advise_mr_prefetch(void *data)
{
	struct mlx5_ib_mr *mr = data;

	/* The pages would be faulted in between these two. */
	if (num_pending_prefetch_inc(mr))
		atomic_dec(&mr->num_pending_prefetch);
	kthread_complete_and_exit(&advice_done, 0);
}

static void dereg_mr(struct mlx5_ib_mr *mr)
{
	WRITE_ONCE(mr->live, 0);
	WARN_ON(atomic_read(&mr->num_pending_prefetch));
}

static int __init scenario_init(void)
{
	struct task_struct *adviser =
		kthread_run(mlx5_ib_advise_mr_prefetch, &user_mr, "advise_mr");

	if (IS_ERR(adviser))
		return PTR_ERR(adviser);

	mlx5_ib_reg_user_mr(&user_mr);
	wait_for_completion(&advice_done);
	dereg_mr(&user_mr);
	return 0;
}
module_init(scenario_init);

static void __exit scenario_exit(void)
{
}
module_exit(scenario_exit);

MODULE_DESCRIPTION("mlx5: an MR goes live before its prefetch counter is set");
MODULE_LICENSE("Dual BSD/GPL");
