/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <verbsim/kernel.h>

/* Registers are a hardware model's. x86 defines its accessors first, so they are renamed afterwards. */
#include_next <asm/io.h>

u8 verbsim_readb(const volatile void __iomem *address) __simulated(readb);
u8 verbsim_readb_relaxed(const volatile void __iomem *address);
void verbsim_writeb(u8 value, volatile void __iomem *address)
	__simulated(writeb);
void verbsim_writeb_relaxed(u8 value, volatile void __iomem *address);
u16 verbsim_readw(const volatile void __iomem *address) __simulated(readw);
u16 verbsim_readw_relaxed(const volatile void __iomem *address);
void verbsim_writew(u16 value, volatile void __iomem *address)
	__simulated(writew);
void verbsim_writew_relaxed(u16 value, volatile void __iomem *address);
u32 verbsim_readl(const volatile void __iomem *address) __simulated(readl);
u32 verbsim_readl_relaxed(const volatile void __iomem *address);
void verbsim_writel(u32 value, volatile void __iomem *address)
	__simulated(writel);
void verbsim_writel_relaxed(u32 value, volatile void __iomem *address);
u64 verbsim_readq(const volatile void __iomem *address) __simulated(readq);
u64 verbsim_readq_relaxed(const volatile void __iomem *address);
void verbsim_writeq(u64 value, volatile void __iomem *address)
	__simulated(writeq);
void verbsim_writeq_relaxed(u64 value, volatile void __iomem *address);

#undef readb
#define readb verbsim_readb
#define __readb verbsim_readb_relaxed
#undef writeb
#define writeb verbsim_writeb
#define __writeb verbsim_writeb_relaxed
#undef readw
#define readw verbsim_readw
#define __readw verbsim_readw_relaxed
#undef writew
#define writew verbsim_writew
#define __writew verbsim_writew_relaxed
#undef readl
#define readl verbsim_readl
#define __readl verbsim_readl_relaxed
#undef writel
#define writel verbsim_writel
#define __writel verbsim_writel_relaxed
#undef readq
#define readq verbsim_readq
#define __readq verbsim_readq_relaxed
#undef writeq
#define writeq verbsim_writeq
#define __writeq verbsim_writeq_relaxed

#undef __iowrite32_copy
#undef __iowrite64_copy
void verbsim_iowrite32_copy(void __iomem *to, const void *from, size_t count);
void verbsim_iowrite64_copy(void __iomem *to, const void *from, size_t count);
#define __iowrite32_copy verbsim_iowrite32_copy
#define __iowrite64_copy verbsim_iowrite64_copy
