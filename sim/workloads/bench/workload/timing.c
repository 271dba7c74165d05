// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/sched.h>
#include <linux/sort.h>

#include "bench.h"

#define REAP_BATCH 16
#define SPINS_BEFORE_YIELDING 64
#define PATIENCE_NS (10LL * NSEC_PER_SEC)

static unsigned int milliseconds = 40;
module_param(milliseconds, uint, 0);
MODULE_PARM_DESC(milliseconds, "How long each measurement lasts (default: 40)");

const struct conform_case *const case_areas[] = {
	rc_cases, uc_cases, datagram_cases, control_cases, NULL,
};

struct timing *make_timing(const char *label)
{
	struct timing *timing = allocate(sizeof(*timing));

	timing->label = label;
	return timing;
}

ktime_t measuring_deadline(void)
{
	return ktime_get() + (s64)milliseconds * NSEC_PER_MSEC + 1;
}

static int compare_samples(const void *left, const void *right)
{
	u32 first = *(const u32 *)left, second = *(const u32 *)right;

	return (first > second) - (first < second);
}

void report_rates(struct timing *timing, u32 bytes, const u64 rates[3])
{
	u32 count = min_t(u64, timing->count, MOST_SAMPLES);

	sort(timing->ns, count, sizeof(u32), compare_samples, NULL);
	pr_info("row\t%s\t%u\t%u\t%u\t%llu\t%llu\t%llu\t%u\t%u\n",
		timing->label, bytes, timing->ns[count / 2],
		timing->ns[count * 99 / 100], rates[1], rates[0], rates[2],
		timing->ns[count / 4], timing->ns[count * 3 / 4]);
	timing->count = 0;
}

void report(struct timing *timing)
{
	report_rates(timing, 0, (u64[3]){});
}

int reap(struct ib_cq *cq)
{
	struct ib_wc completions[REAP_BATCH];
	unsigned int spins = 0;
	ktime_t deadline = 0;
	int count, i;

	while (!(count = ib_poll_cq(cq, REAP_BATCH, completions))) {
		if (++spins < SPINS_BEFORE_YIELDING)
			continue;
		deadline = deadline ?: ktime_get() + PATIENCE_NS;
		CHECK(ktime_get() < deadline, "a completion did not come");
		cond_resched();
	}
	CHECK(count > 0, "ib_poll_cq() failed with %d", count);
	for (i = 0; i < count; i++)
		CHECK(completions[i].status == IB_WC_SUCCESS,
		      "a request completed with \"%s\"",
		      ib_wc_status_msg(completions[i].status));
	return count;
}
