/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

/* The device is another process of an x86 host, and no mapping combines writes. */
#define udma_to_device_barrier() atomic_thread_fence(memory_order_release)
#define udma_from_device_barrier() atomic_thread_fence(memory_order_acquire)
#define udma_ordering_write_barrier udma_to_device_barrier
#define mmio_flush_writes udma_to_device_barrier
#define mmio_ordered_writes_hack udma_to_device_barrier
#define mmio_wc_start udma_to_device_barrier
#define mmio_wc_spinlock(lock) ((void)pthread_spin_lock(lock))
#define mmio_wc_spinunlock(lock) ((void)pthread_spin_unlock(lock))
