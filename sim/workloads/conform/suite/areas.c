// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "conform.h"

const struct conform_case *const case_areas[] = {
	device_cases, cq_cases,	    qp_cases,	  post_cases,	 send_cases,
	rdma_cases,   atomic_cases, mr_cases,	  keys_cases,	 errors_cases,
	loss_cases,   ud_cases,	    srq_cases,	  context_cases, race_cases,
	cm_cases,     wrap_cases,   unplug_cases, NULL,
};
