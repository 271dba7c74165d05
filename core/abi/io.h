/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* A device's registers. What ioremap() gives is for these calls alone: following it is a crash. */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

struct device;

struct resource {
	u64 start;
	u64 end;
	const char *name;
	unsigned long flags;
};

enum {
	IORESOURCE_IO = 0x100,
	IORESOURCE_MEM = 0x200,
	IORESOURCE_PREFETCH = 0x2000,
	IORESOURCE_MEM_64 = 0x100000,
};

struct resource *request_mem_region(u64 start, u64 size, const char *name);
struct resource *devm_request_mem_region(struct device *dev, u64 start,
					 u64 size, const char *name);
void release_mem_region(u64 start, u64 size);

void *ioremap(u64 start, unsigned long size);
void *devm_ioremap(struct device *dev, u64 start, u64 size);
void iounmap(volatile void *address);
void devm_iounmap(struct device *dev, void *address);

u8 readb(const volatile void *address);
u16 readw(const volatile void *address);
u32 readl(const volatile void *address);
u64 readq(const volatile void *address);
void writeb(u8 value, volatile void *address);
void writew(u16 value, volatile void *address);
void writel(u32 value, volatile void *address);
void writeq(u64 value, volatile void *address);

/* These order nothing in memory. */
u8 verbsim_readb_relaxed(const volatile void *address);
u16 verbsim_readw_relaxed(const volatile void *address);
u32 verbsim_readl_relaxed(const volatile void *address);
u64 verbsim_readq_relaxed(const volatile void *address);
void verbsim_writeb_relaxed(u8 value, volatile void *address);
void verbsim_writew_relaxed(u16 value, volatile void *address);
void verbsim_writel_relaxed(u32 value, volatile void *address);
void verbsim_writeq_relaxed(u64 value, volatile void *address);

#ifdef __cplusplus
}
#endif
