/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * The objects that kernel tasks share, and the counts that keep those tasks
 * within the API's rules. An operation that cannot have its objects does nothing.
 */

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <linux/version.h>
#include <net/net_namespace.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

enum {
	DEVICES = 3,
	CQS = 2 * DEVICES,
	SRQS = DEVICES,
	MRS = 2,
	QPS = 4,
	IDS = 6,
	BUFFER_SIZE = 8192,
	MOST_PARENTS = 12
};

/* A count is one of these, or IDLE plus the number of users. */
enum { CLAIMED = -1, EMPTY, IDLE };

struct object {
	/* Its users are the operations in progress on it, and the objects that need it. */
	atomic_t life;
	/* Its users are the operations that may overlap each other, but no others. */
	atomic_t access;
	void (*destroy)(struct object *object);
	struct object *device;
	struct object *parents[MOST_PARENTS];
	atomic_t parent_count;
	/* It is to go as soon as it can. */
	bool doomed;

	/* Of a device. */
	struct ib_device *ib;
	struct ib_pd *pd;
	void *buffer;
	u64 address;

	struct ib_cq *cq;
	int polling;
	struct ib_srq *srq;
	struct ib_mr *mr;
	struct ib_ah *ah, *group_ah;

	struct ib_qp *qp;
	int peer;
	bool started;
	bool in_group;
	atomic_t posts;

	struct rdma_cm_id *id;
	atomic_t phase;
	int manner;
	int answer;
	int qp_slot;
};

static struct {
	struct object ids[IDS], qps[QPS], mrs[MRS], srqs[SRQS], cqs[CQS],
		devices[DEVICES];
} all;

static bool share(atomic_t *count)
{
	int seen = atomic_read(count);

	while (seen >= IDLE && !atomic_try_cmpxchg(count, &seen, seen + 1))
		;
	return seen >= IDLE;
}

static void unshare(atomic_t *count)
{
	atomic_dec_return(count);
}

static bool claim(atomic_t *count)
{
	return atomic_cmpxchg(count, IDLE, CLAIMED) == IDLE;
}

static void unclaim(atomic_t *count)
{
	atomic_set_release(count, IDLE);
}

static struct object *get(struct object *object)
{
	return share(&object->life) ? object : NULL;
}

static void put(struct object *object)
{
	if (object)
		unshare(&object->life);
}

/* For an operation that no other on the object may overlap. */
static bool lock_object(struct object *object)
{
	if (!get(object))
		return false;
	if (claim(&object->access))
		return true;
	put(object);
	return false;
}

static void unlock_object(struct object *object)
{
	unclaim(&object->access);
	put(object);
}

/* Takes over the caller's reference to @parent, or drops it and says false. */
static bool keep(struct object *object, struct object *parent)
{
	int position = atomic_inc_return(&object->parent_count) - 1;

	if (position < MOST_PARENTS)
		object->parents[position] = parent;
	else
		put(parent);
	return position < MOST_PARENTS;
}

/* Empties a claimed slot. */
static void vacate(struct object *object)
{
	for (int i = 0;
	     i < min_t(int, atomic_read(&object->parent_count), MOST_PARENTS);
	     i++)
		put(object->parents[i]);
	atomic_set_release(&object->life, EMPTY);
}

/* Claims an empty slot, for an object on @device if that is not null. */
static bool reserve(struct object *object, struct object *device)
{
	if (atomic_cmpxchg(&object->life, EMPTY, CLAIMED) != EMPTY)
		return false;
	memset(&object->access, 0,
	       sizeof(*object) - offsetof(struct object, access));
	atomic_set(&object->access, IDLE);
	if (!device)
		return true;
	if (get(device) && keep(object, device) && !READ_ONCE(device->doomed)) {
		object->device = device;
		return true;
	}
	vacate(object);
	return false;
}

/* Ends what reserve() began. @made is what the verb gave. */
static void publish(struct object *object, const void *made,
		    void (*destroy)(struct object *object))
{
	object->destroy = destroy;
	if (IS_ERR_OR_NULL(made))
		vacate(object);
	else
		unclaim(&object->life);
}

static void destroy(struct object *object)
{
	if (!claim(&object->life))
		return;
	object->destroy(object);
	vacate(object);
}

/* Destroys the idle objects on @device, or all that are idle, each before those that it needs. */
static void sweep(struct object *device)
{
	for (struct object *object = all.ids; object != all.devices; object++) {
		bool goes = get(object);

		if (!goes)
			continue;
		goes = !device || READ_ONCE(object->device) == device;
		put(object);
		if (goes)
			destroy(object);
	}
}

static struct ib_client client;

static int add_device(struct ib_device *ib)
{
	struct object *device = all.devices;

	while (!reserve(device, NULL)) {
		if (++device == all.devices + DEVICES)
			return -EOPNOTSUPP;
	}
	device->ib = ib;
	device->buffer = kzalloc(BUFFER_SIZE, GFP_KERNEL);
	if (!device->buffer)
		goto vacate;
	device->address = ib_dma_map_single(ib, device->buffer, BUFFER_SIZE,
					    DMA_BIDIRECTIONAL);
	if (ib_dma_mapping_error(ib, device->address))
		goto free;
	device->pd = ib_alloc_pd(ib, 0);
	if (IS_ERR(device->pd))
		goto unmap;
	ib_set_client_data(ib, &client, device);
	unclaim(&device->life);
	return 0;

unmap:
	ib_dma_unmap_single(ib, device->address, BUFFER_SIZE,
			    DMA_BIDIRECTIONAL);
free:
	kfree(device->buffer);
vacate:
	vacate(device);
	return -ENOMEM;
}

static void remove_device(struct ib_device *ib, void *data)
{
	struct object *device = data;

	WRITE_ONCE(device->doomed, true);
	for (sweep(device); !claim(&device->life); sweep(device))
		msleep(10);
	ib_dealloc_pd(device->pd);
	ib_dma_unmap_single(ib, device->address, BUFFER_SIZE,
			    DMA_BIDIRECTIONAL);
	kfree(device->buffer);
	vacate(device);
}

static struct ib_client client = { .name = "workload",
				   .add = add_device,
				   .remove = remove_device };

/* Destroys the ids whose device has gone. */
static void reap(struct work_struct *work)
{
	for (struct object *id = all.ids; id < all.ids + IDS; id++) {
		while (get(id)) {
			bool doomed = READ_ONCE(id->doomed);

			put(id);
			if (!doomed)
				break;
			destroy(id);
			msleep(10);
		}
	}
}

static DECLARE_WORK(reaper, reap);

static int start_kernel_side(void)
{
	return ib_register_client(&client);
}

static bool holds_an_id(void)
{
	for (struct object *id = all.ids; id < all.ids + IDS; id++) {
		if (atomic_read(&id->life) != EMPTY)
			return true;
	}
	return false;
}

static void stop_kernel_side(void)
{
	/* A request may bring a new id until its listener has gone, so only a second look is sure. */
	for (sweep(NULL); holds_an_id() || holds_an_id(); sweep(NULL))
		msleep(10);
	ib_unregister_client(&client);
	flush_work(&reaper);
}

static void pause_for(int microseconds)
{
	usleep_range(microseconds, microseconds);
}
