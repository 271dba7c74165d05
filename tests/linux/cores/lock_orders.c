// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Loaded before a workload, it takes rxe's devices away after that, and then logs all that the validator has learnt.
#include <linux/module.h>
#include <rdma/ib_verbs.h>

void verbsim_print_lock_orders(void);

static int __init lock_orders_init(void)
{
	return 0;
}
module_init(lock_orders_init);

static void __exit lock_orders_exit(void)
{
	ib_unregister_driver(RDMA_DRIVER_RXE);
	verbsim_print_lock_orders();
}
module_exit(lock_orders_exit);

MODULE_LICENSE("Dual BSD/GPL");
