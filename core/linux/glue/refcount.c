// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Linux warns once of each misuse of a reference count. Here every one is a finding, of the kind that it has on either core. */
#include <linux/refcount.h>

void verbsim_report_refcount(const void *count, const char *sentence);

void refcount_warn_saturate(refcount_t *count,
			    enum refcount_saturation_type type)
{
	__atomic_store_n(&count->refs.counter, REFCOUNT_SATURATED,
			 __ATOMIC_RELAXED);
	verbsim_report_refcount(
		count,
		type == REFCOUNT_ADD_UAF ?
			"A reference is taken when the count is 0, so the object may have been freed." :
		type == REFCOUNT_SUB_UAF ?
			"More references are dropped than were taken, so the object may have been freed." :
		type == REFCOUNT_DEC_LEAK ?
			"refcount_dec() drops the last reference, so nothing frees the object." :
			"A reference count overflows, so the object is never freed.");
}
