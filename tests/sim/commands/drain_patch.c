// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Replaces ib_drain_sq() and ib_modify_qp_is_ok() for drain_user.c, which calls
 * neither itself, and adds an export to the core.
 */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static int drains, transitions;
int patched_calls(bool of_drain);

void ib_drain_sq(struct ib_qp *qp)
{
	drains++;
}
EXPORT_SYMBOL(ib_drain_sq);

bool ib_modify_qp_is_ok(enum ib_qp_state from, enum ib_qp_state to,
			enum ib_qp_type type, enum ib_qp_attr_mask mask)
{
	transitions++;
	return true;
}

int patched_calls(bool of_drain)
{
	return of_drain ? drains : transitions;
}
EXPORT_SYMBOL(patched_calls);

MODULE_LICENSE("GPL");
