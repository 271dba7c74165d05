// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a case has made, so that it can end anywhere; and checked buffers. */
#include "conform.h"

struct kept {
	struct list_head entry;
	enum resource_kind kind;
	void *object;
};

/* Guards `resources`, which is in the order of release. */
static DEFINE_SPINLOCK(resources_lock);
static LIST_HEAD(resources);
static atomic_t buffers_made;

static void destroy_buffer(struct buffer *buffer)
{
	ib_dma_unmap_single(dut.device, buffer->dma, buffer->size,
			    DMA_BIDIRECTIONAL);
}

static int destroy_object(enum resource_kind kind, void *object)
{
	struct group *group = object;
	struct ib_qp *qp = object;
	struct end *end;

	switch (kind) {
	case KEPT_GROUP:
		return ib_detach_mcast(group->qp, &group->gid, group->lid);
	case KEPT_QP:
		end = qp->qp_context;
		if (end->on_completion) {
			spin_lock_irq(&end->posting);
			end->is_going = true;
			spin_unlock_irq(&end->posting);
		}
		if (!end->link)
			return ib_destroy_qp(qp);
		destroy_link_qp(end->link);
		return 0;
	case KEPT_LINK:
		destroy_link(object);
		return 0;
	case KEPT_AH:
		return rdma_destroy_ah_user(object, RDMA_DESTROY_AH_SLEEPABLE,
					    NULL);
	case KEPT_MR:
		return ib_dereg_mr(object);
	case KEPT_SRQ:
		return ib_destroy_srq_user(object, NULL);
	case KEPT_CQ:
		return ib_destroy_cq_user(object, NULL);
	case KEPT_POLLED_CQ:
		/* ib_free_cq() does not wait for a softirq that is arming the CQ. */
		synchronize_rcu();
		ib_free_cq(object);
		return 0;
	case KEPT_PD:
		return ib_dealloc_pd_user(object, NULL);
	case KEPT_BUFFER:
		destroy_buffer(object);
		return 0;
	case KEPT_USER_MEMORY:
		verbsim_user_unmap((uintptr_t)object);
		return 0;
	default:
		kfree(object);
		return 0;
	}
}

static void destroy(enum resource_kind kind, void *object)
{
	int error = destroy_object(kind, object);

	/* Leaving a group is no destruction, and may fail. */
	if (error && kind == KEPT_GROUP && fault_struck())
		error = destroy_object(kind, object);

	/* A consumer has no way to recover from this, whatever caused it. */
	WARN(error && (first_failure() || fault_struck()),
	     "destroying a kernel object that is not in use failed with %d",
	     error);
}

int try_keep(enum resource_kind kind, void *object)
{
	struct kept *resource, *later;

	if (IS_ERR_OR_NULL(object))
		return object ? PTR_ERR(object) : -ENOMEM;
	resource = kmalloc(sizeof(*resource), GFP_KERNEL);
	if (!resource) {
		destroy(kind, object);
		return -ENOMEM;
	}
	resource->kind = kind;
	resource->object = object;
	spin_lock(&resources_lock);
	list_for_each_entry(later, &resources, entry)
		if (later->kind >= kind)
			break;
	list_add_tail(&resource->entry, &later->entry);
	spin_unlock(&resources_lock);
	return 0;
}

void release(void *object)
{
	struct kept *resource;

	spin_lock(&resources_lock);
	list_for_each_entry(resource, &resources, entry)
		if (resource->object == object)
			break;
	list_del(&resource->entry);
	spin_unlock(&resources_lock);
	destroy(resource->kind, object);
	kfree(resource);
}

/* The case's threads have ended. */
void release_all(void)
{
	struct kept *resource, *next;

	list_for_each_entry_safe(resource, next, &resources, entry) {
		destroy(resource->kind, resource->object);
		kfree(resource);
	}
	INIT_LIST_HEAD(&resources);
}

void *allocate(size_t size)
{
	return keep(KEPT_MEMORY, kzalloc(size, GFP_KERNEL));
}

/* The period is prime, so that data moved by packets or pages shows. */
static void fill(u8 *bytes, u32 size, u64 seed)
{
	const u32 period = 251;
	u64 words[32];
	u32 i, done;

	for (i = 0; i < ARRAY_SIZE(words); i++) {
		seed = (seed + 1) * 0x9e3779b97f4a7c15ULL;
		words[i] = seed ^ seed >> 29;
	}
	memcpy(bytes, words, min(size, period));
	for (done = period; done < size; done *= 2)
		memcpy(bytes + done, bytes, min(done, size - done));
}

/* A size that is a power of two aligns the buffer to it. */
struct buffer *make_buffer(u32 size)
{
	struct buffer *buffer = allocate(sizeof(*buffer));

	buffer->size = size;
	buffer->data = allocate(size);
	buffer->model = allocate(size);
	fill(buffer->model, size, atomic_inc_return(&buffers_made));
	memcpy(buffer->data, buffer->model, size);
	buffer->dma = ib_dma_map_single(dut.device, buffer->data, size,
					DMA_BIDIRECTIONAL);
	CHECK_OK(ib_dma_mapping_error(dut.device, buffer->dma));
	return keep(KEPT_BUFFER, buffer);
}

void buffer_read(struct buffer *buffer, u32 offset, void *bytes, u32 length)
{
	ib_dma_sync_single_for_cpu(dut.device, buffer->dma + offset, length,
				   DMA_BIDIRECTIONAL);
	memcpy(bytes, buffer->data + offset, length);
	ib_dma_sync_single_for_device(dut.device, buffer->dma + offset, length,
				      DMA_BIDIRECTIONAL);
}

void buffer_write(struct buffer *buffer, u32 offset, const void *bytes,
		  u32 length)
{
	ib_dma_sync_single_for_cpu(dut.device, buffer->dma + offset, length,
				   DMA_BIDIRECTIONAL);
	memcpy(buffer->data + offset, bytes, length);
	memcpy(buffer->model + offset, bytes, length);
	ib_dma_sync_single_for_device(dut.device, buffer->dma + offset, length,
				      DMA_BIDIRECTIONAL);
}

void model_copy(struct buffer *to, u32 to_offset, struct buffer *from,
		u32 from_offset, u32 length)
{
	memcpy(to->model + to_offset, from->model + from_offset, length);
}

void model_loosen(struct buffer *buffer, u32 offset, u32 length)
{
	unsigned int i;

	for (i = 0; i < buffer->loose_count; i++)
		if (buffer->loose[i].offset <= offset &&
		    buffer->loose[i].offset + buffer->loose[i].length >=
			    offset + length)
			return;
	if (WARN_ON(i == MOST_LOOSE))
		return;
	buffer->loose[i].offset = offset;
	buffer->loose[i].length = length;
	buffer->loose_count++;
}

void verify(struct buffer *buffer)
{
	unsigned int i;
	u32 at = 0;

	for (i = 0; i < buffer->loose_count; i++)
		if (buffer->loose[i].length == buffer->size)
			return;
	ib_dma_sync_single_for_cpu(dut.device, buffer->dma, buffer->size,
				   DMA_BIDIRECTIONAL);
	for (i = 0; i < buffer->loose_count; i++)
		memcpy(buffer->model + buffer->loose[i].offset,
		       buffer->data + buffer->loose[i].offset,
		       buffer->loose[i].length);
	if (memcmp(buffer->data, buffer->model, buffer->size)) {
		while (at < buffer->size - 1 &&
		       buffer->data[at] == buffer->model[at])
			at++;
		CHECK(false, "byte %u of a buffer is 0x%02x, not 0x%02x", at,
		      buffer->data[at], buffer->model[at]);
	}
	ib_dma_sync_single_for_device(dut.device, buffer->dma, buffer->size,
				      DMA_BIDIRECTIONAL);
}

/* The case has no other thread left. */
void verify_all(void)
{
	struct kept *resource;

	list_for_each_entry(resource, &resources, entry)
		if (resource->kind == KEPT_BUFFER)
			verify(resource->object);
}
