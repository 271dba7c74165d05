// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reserving and mapping a card's registers, and copying to and from them. */
#include <linux/device.h>
#include <linux/io.h>
#include <linux/ioport.h>

#include "glue.h"

/* The simulated kernel's resource is the start of Linux's. */
SIMULATED(struct resource *, request_mem_region, u64, u64, const char *);
SIMULATED(void, release_mem_region, u64, u64);

struct resource iomem_resource = DEFINE_RES_MEM_NAMED(0, 0, "PCI mem");
struct resource ioport_resource =
	DEFINE_RES_IO_NAMED(0, IO_SPACE_LIMIT + 1, "PCI IO");

/* No card has ports. */
struct resource *__request_region(struct resource *root, resource_size_t start,
				  resource_size_t size, const char *name,
				  int flags)
{
	return root == &ioport_resource ?
		       NULL :
		       sim_request_mem_region(start, size, name);
}

void __release_region(struct resource *root, resource_size_t start,
		      resource_size_t size)
{
	sim_release_mem_region(start, size);
}

struct managed_region {
	resource_size_t start, size;
};

static void release_managed_region(struct device *dev, void *data)
{
	const struct managed_region *region = data;

	sim_release_mem_region(region->start, region->size);
}

static int is_same_region(struct device *dev, void *one, void *other)
{
	return !__builtin_memcmp(one, other, sizeof(struct managed_region));
}

struct resource *__devm_request_region(struct device *dev,
				       struct resource *root,
				       resource_size_t start,
				       resource_size_t size, const char *name)
{
	struct managed_region *region = devres_alloc(
		release_managed_region, sizeof(*region), GFP_KERNEL);
	struct resource *resource =
		region ? __request_region(root, start, size, name, 0) : NULL;

	if (!resource) {
		devres_free(region);
		return NULL;
	}
	*region = (struct managed_region){ start, size };
	devres_add(dev, region);
	return resource;
}

void __devm_release_region(struct device *dev, struct resource *root,
			   resource_size_t start, resource_size_t size)
{
	WARN_ON(devres_release(dev, release_managed_region, is_same_region,
			       &(struct managed_region){ start, size }));
}

/* Every mapping is uncached, so there are no memory types to reserve. */
FORWARD(ioremap, ioremap);
FORWARD(ioremap_uc, ioremap);
FORWARD(ioremap_wc, ioremap);
FORWARD(iounmap, iounmap);

/* A whole word where one fits. */
static size_t step_at(const volatile void __iomem *address, size_t left)
{
	return left >= 4 && IS_ALIGNED((unsigned long)address, 4) ? 4 : 1;
}

void memcpy_toio(volatile void __iomem *to, const void *from, size_t size)
{
	for (size_t at = 0, step; at < size; at += step) {
		u32 word = 0;

		step = step_at(to + at, size - at);
		memcpy(&word, from + at, step);
		step == 4 ? __raw_writel(word, to + at) :
			    __raw_writeb(word, to + at);
	}
}

void memcpy_fromio(void *to, const volatile void __iomem *from, size_t size)
{
	for (size_t at = 0, step; at < size; at += step) {
		u32 word;

		step = step_at(from + at, size - at);
		word = step == 4 ? __raw_readl(from + at) :
				   __raw_readb(from + at);
		memcpy(to + at, &word, step);
	}
}

void memset_io(volatile void __iomem *to, int byte, size_t size)
{
	for (size_t at = 0, step; at < size; at += step) {
		step = step_at(to + at, size - at);
		step == 4 ? __raw_writel((u8)byte * 0x01010101U, to + at) :
			    __raw_writeb(byte, to + at);
	}
}

void __iowrite32_copy(void __iomem *to, const void *from, size_t count)
{
	memcpy_toio(to, from, count * sizeof(u32));
}

void __iowrite64_copy(void __iomem *to, const void *from, size_t count)
{
	for (size_t at = 0; at < count * sizeof(u64); at += sizeof(u64)) {
		u64 word;

		memcpy(&word, from + at, sizeof(word));
		__raw_writeq(word, to + at);
	}
}
