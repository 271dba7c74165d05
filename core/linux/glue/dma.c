// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The DMA API, over the simulated kernel's record of mappings and its IOMMU. */
#include <linux/dma-mapping.h>
#include <linux/dmapool.h>
#include <linux/pci.h>
#include <linux/scatterlist.h>

#include "cards.h"

/* The simulated kernel takes these as they are. */
static_assert(DMA_BIDIRECTIONAL == 0 && DMA_TO_DEVICE == 1 &&
	      DMA_FROM_DEVICE == 2 && DMA_MAPPING_ERROR == ~0ULL);

SIMULATED(void, dma_unmap_single, void *, dma_addr_t, size_t,
	  enum dma_data_direction);
SIMULATED(int, dma_mapping_error, void *, dma_addr_t);
SIMULATED(void, dma_sync_single_for_cpu, void *, dma_addr_t, size_t,
	  enum dma_data_direction);
SIMULATED(void, dma_sync_single_for_device, void *, dma_addr_t, size_t,
	  enum dma_data_direction);
SIMULATED(void *, dma_alloc_coherent, void *, size_t, dma_addr_t *, gfp_t);
SIMULATED(void, dma_free_coherent, void *, size_t, void *, dma_addr_t);
SIMULATED(struct dma_pool *, dma_pool_create, const char *, void *, size_t,
	  size_t, size_t);
SIMULATED(void *, dma_pool_alloc, struct dma_pool *, gfp_t, dma_addr_t *);

static void *stand_in(struct device *dev)
{
	return verbsim_dma_device(
		dev, dev_is_pci(dev) ? function_of(to_pci_dev(dev)) : NULL,
		dev->dma_mask, dev->coherent_dma_mask);
}

/* The IOMMU has addresses for any mask of at least this width. */
static bool is_supported(u64 mask)
{
	return mask >= DMA_BIT_MASK(24);
}

int dma_set_mask(struct device *dev, u64 mask)
{
	if (!dev->dma_mask || !is_supported(mask))
		return -EIO;
	*dev->dma_mask = mask;
	return 0;
}

int dma_set_coherent_mask(struct device *dev, u64 mask)
{
	if (!is_supported(mask))
		return -EIO;
	dev->coherent_dma_mask = mask;
	/* A pool that exists already has the stand-in. */
	stand_in(dev);
	return 0;
}

CONSTANT(dma_get_required_mask, -1);
CONSTANT(dma_max_mapping_size, -1);
CONSTANT(dma_opt_mapping_size, -1);
CONSTANT(dma_get_merge_boundary, 0);
CONSTANT(dma_addressing_limited, 0);
CONSTANT(dma_pci_p2pdma_supported, 0);
CONSTANT(dma_need_sync, 1);
CONSTANT(__dma_need_sync, 1);

/* The mapping itself checks what these would. */
CONSTANT(debug_dma_map_single, 0);
CONSTANT(dma_debug_add_bus, 0);

void debug_dma_mapping_error(struct device *dev, dma_addr_t address)
{
	sim_dma_mapping_error(stand_in(dev), address);
}

dma_addr_t dma_map_page_attrs(struct device *dev, struct page *page,
			      size_t offset, size_t size,
			      enum dma_data_direction direction,
			      unsigned long attrs)
{
	return verbsim_dma_map(stand_in(dev), page_address(page) + offset, size,
			       direction, false);
}

void dma_unmap_page_attrs(struct device *dev, dma_addr_t address, size_t size,
			  enum dma_data_direction direction,
			  unsigned long attrs)
{
	sim_dma_unmap_single(stand_in(dev), address, size, direction);
}

void dma_unmap_sg_attrs(struct device *dev, struct scatterlist *list, int count,
			enum dma_data_direction direction, unsigned long attrs)
{
	for (; count > 0 && list; count--, list = sg_next(list))
		verbsim_dma_unmap_entry(stand_in(dev), sg_dma_address(list),
					sg_dma_len(list), direction);
}

unsigned int dma_map_sg_attrs(struct device *dev, struct scatterlist *list,
			      int count, enum dma_data_direction direction,
			      unsigned long attrs)
{
	struct scatterlist *entry = list;

	for (int done = 0; done < count; done++, entry = sg_next(entry)) {
		if (!entry)
			panic("dma_map_sg() is told of %d entries, and the list has %d",
			      count, done);
		sg_dma_address(entry) =
			verbsim_dma_map(stand_in(dev), sg_virt(entry),
					entry->length, direction, true);
		sg_dma_len(entry) = entry->length;
		if (sg_dma_address(entry) == DMA_MAPPING_ERROR) {
			dma_unmap_sg_attrs(dev, list, done, direction, attrs);
			return 0;
		}
	}
	return count;
}

int dma_map_sgtable(struct device *dev, struct sg_table *table,
		    enum dma_data_direction direction, unsigned long attrs)
{
	unsigned int count = dma_map_sg_attrs(
		dev, table->sgl, table->orig_nents, direction, attrs);

	if (!count)
		return -EIO;
	table->nents = count;
	return 0;
}

static __used void sync_for_cpu(struct device *dev, dma_addr_t address,
				size_t size, enum dma_data_direction direction)
{
	sim_dma_sync_single_for_cpu(stand_in(dev), address, size, direction);
}
ALIAS(dma_sync_single_for_cpu, sync_for_cpu);
ALIAS(__dma_sync_single_for_cpu, sync_for_cpu);

static __used void sync_for_device(struct device *dev, dma_addr_t address,
				   size_t size,
				   enum dma_data_direction direction)
{
	sim_dma_sync_single_for_device(stand_in(dev), address, size, direction);
}
ALIAS(dma_sync_single_for_device, sync_for_device);
ALIAS(__dma_sync_single_for_device, sync_for_device);

static __used void sync_list_for_cpu(struct device *dev,
				     struct scatterlist *list, int count,
				     enum dma_data_direction direction)
{
	for (; count > 0 && list; count--, list = sg_next(list))
		sync_for_cpu(dev, sg_dma_address(list), sg_dma_len(list),
			     direction);
}
ALIAS(dma_sync_sg_for_cpu, sync_list_for_cpu);
ALIAS(__dma_sync_sg_for_cpu, sync_list_for_cpu);

static __used void sync_list_for_device(struct device *dev,
					struct scatterlist *list, int count,
					enum dma_data_direction direction)
{
	for (; count > 0 && list; count--, list = sg_next(list))
		sync_for_device(dev, sg_dma_address(list), sg_dma_len(list),
				direction);
}
ALIAS(dma_sync_sg_for_device, sync_list_for_device);
ALIAS(__dma_sync_sg_for_device, sync_list_for_device);

void *dma_alloc_attrs(struct device *dev, size_t size, dma_addr_t *address,
		      gfp_t flags, unsigned long attrs)
{
	return sim_dma_alloc_coherent(stand_in(dev), size, address,
				      scoped_gfp(flags));
}

void dma_free_attrs(struct device *dev, size_t size, void *buffer,
		    dma_addr_t address, unsigned long attrs)
{
	sim_dma_free_coherent(stand_in(dev), size, buffer, address);
}

struct managed_memory {
	size_t size;
	void *buffer;
	dma_addr_t address;
};

static void free_managed_memory(struct device *dev, void *data)
{
	const struct managed_memory *memory = data;

	dma_free_coherent(dev, memory->size, memory->buffer, memory->address);
}

static int has_buffer(struct device *dev, void *memory, void *buffer)
{
	return ((struct managed_memory *)memory)->buffer == buffer;
}

void *dmam_alloc_attrs(struct device *dev, size_t size, dma_addr_t *address,
		       gfp_t flags, unsigned long attrs)
{
	struct managed_memory *memory =
		devres_alloc(free_managed_memory, sizeof(*memory), flags);
	void *buffer =
		memory ? dma_alloc_attrs(dev, size, address, flags, attrs) :
			 NULL;

	if (!buffer) {
		devres_free(memory);
		return NULL;
	}
	*memory = (struct managed_memory){ size, buffer, *address };
	devres_add(dev, memory);
	return buffer;
}

void dmam_free_coherent(struct device *dev, size_t size, void *buffer,
			dma_addr_t address)
{
	WARN_ON(devres_destroy(dev, free_managed_memory, has_buffer, buffer));
	dma_free_coherent(dev, size, buffer, address);
}

static __used struct dma_pool *create_pool(const char *name, struct device *dev,
					   size_t size, size_t align,
					   size_t boundary)
{
	return dev ? sim_dma_pool_create(name, stand_in(dev), size, align,
					 boundary) :
		     NULL;
}
ALIAS(dma_pool_create, create_pool);
ALIAS(dma_pool_create_node, create_pool);
FORWARD(dma_pool_destroy, dma_pool_destroy);
FORWARD(dma_pool_free, dma_pool_free);

void *dma_pool_alloc(struct dma_pool *pool, gfp_t flags, dma_addr_t *address)
{
	return sim_dma_pool_alloc(pool, scoped_gfp(flags), address);
}

static void destroy_managed_pool(void *pool)
{
	dma_pool_destroy(pool);
}

struct dma_pool *dmam_pool_create(const char *name, struct device *dev,
				  size_t size, size_t align, size_t boundary)
{
	struct dma_pool *pool = create_pool(name, dev, size, align, boundary);

	return pool && !devm_add_action_or_reset(dev, destroy_managed_pool,
						 pool) ?
		       pool :
		       NULL;
}
