/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "locks.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct refcount_struct {
	atomic_t refs;
} refcount_t;

struct kref {
	refcount_t refcount;
};

/* A misused count sticks at this value, and its object is never released. */
enum { REFCOUNT_SATURATED = -0x40000000, REFCOUNT_MAX = 0x7fffffff };

void refcount_set(refcount_t *count, int value);
unsigned int refcount_read(const refcount_t *count);
void refcount_add(int amount, refcount_t *count);
void refcount_inc(refcount_t *count);
bool refcount_add_not_zero(int amount, refcount_t *count);
bool refcount_inc_not_zero(refcount_t *count);
bool refcount_sub_and_test(int amount, refcount_t *count);
bool refcount_dec_and_test(refcount_t *count);
void refcount_dec(refcount_t *count);
bool refcount_dec_if_one(refcount_t *count);
bool refcount_dec_not_one(refcount_t *count);
bool refcount_dec_and_mutex_lock(refcount_t *count, struct mutex *lock);
bool refcount_dec_and_lock(refcount_t *count, spinlock_t *lock);
bool refcount_dec_and_lock_irqsave(refcount_t *count, spinlock_t *lock,
				   unsigned long *flags);

void kref_init(struct kref *kref);
unsigned int kref_read(const struct kref *kref);
void kref_get(struct kref *kref);
int kref_get_unless_zero(struct kref *kref);
int kref_put(struct kref *kref, void (*release)(struct kref *kref));
int kref_put_mutex(struct kref *kref, void (*release)(struct kref *kref),
		   struct mutex *lock);
int kref_put_lock(struct kref *kref, void (*release)(struct kref *kref),
		  spinlock_t *lock);

#ifdef __cplusplus
}
#endif
