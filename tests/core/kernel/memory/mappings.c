// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run => clean
// expect: run --param bug=keep-pages => leak
// expect: run --param bug=wrong-order => warning
// expect: run --param bug=put-page-twice => double-free
// expect: run --param bug=keep-list => leak
// expect: run --param bug=wrong-size => warning
// expect: run --param bug=wrong-direction => warning
// expect: run --param bug=sync-outside => warning
// expect: run --param bug=map-stack => warning
// expect: run --param bug=map-vmalloc => warning
// expect: run --param bug=map-too-much => out-of-bounds
// expect: run --param bug=keep-pin => leak
// expect: run --param bug=unpin-twice => refcount
// expect: run --param bug=copy-in-atomic => sleep-in-atomic
// expect: run --param bug=follow-user-pointer => crash
#include <linux/dma-mapping.h>
#include <linux/highmem.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

static char *bug = "";
module_param(bug, charp, 0);
#define BUG_IS(name) (!strcmp(bug, name))

static struct device card;

static void pages_and_lists(void)
{
	struct page *run = alloc_pages(GFP_KERNEL | __GFP_ZERO, 1),
		    *single = alloc_page(GFP_KERNEL);
	struct page *pages[] = { run, nth_page(run, 1), single };
	struct scatterlist head[2], *sg;
	struct sg_page_iter iterator;
	struct sg_table table;
	int seen = 0, i;
	char text[8];

	WARN_ON(virt_to_page(page_address(run) + PAGE_SIZE + 1) != run + 1 ||
		pfn_to_page(page_to_pfn(run)) != run);
	WARN_ON(sg_alloc_table_from_pages(&table, pages, 3, 10, 2 * PAGE_SIZE,
					  GFP_KERNEL) ||
		table.nents != 2);
	WARN_ON(table.sgl[0].length != 2 * PAGE_SIZE - 10 ||
		table.sgl[1].length != 10);
	for_each_sgtable_page(&table, &iterator, 0)
		WARN_ON(sg_page_iter_page(&iterator) != pages[seen++]);
	WARN_ON(seen != 3);
	WARN_ON(sg_pcopy_from_buffer(table.sgl, 2, "across", 7,
				     2 * PAGE_SIZE - 13) != 7);
	memcpy_from_page(text, single, 0, 4);
	WARN_ON(strcmp(text, "oss") ||
		sg_pcopy_to_buffer(table.sgl, 2, text, 8, 2 * PAGE_SIZE - 2) !=
			2);

	sg_init_table(head, 2);
	sg_set_buf(head, page_address(single) + 100, 5);
	sg_chain(head, 2, table.sgl);
	WARN_ON(sg_nents(head) != 3 || sg_last(head, 3) != &table.sgl[1] ||
		sg_nents_for_len(head, 6) != 2);
	WARN_ON(dma_map_sg(&card, head, 3, DMA_FROM_DEVICE) != 3);
	for_each_sg(head, sg, 3, i)
		WARN_ON(sg_dma_len(sg) != sg->length ||
			offset_in_page(sg_dma_address(sg)) != sg->offset);
	if (!BUG_IS("keep-list"))
		dma_unmap_sg(&card, head, 3, DMA_FROM_DEVICE);
	sg_free_table(&table);

	get_page(single);
	__free_page(single);
	memcpy_to_page(single, 0, "kept", 5);
	put_page(single);
	if (BUG_IS("put-page-twice"))
		put_page(single);
	if (!BUG_IS("keep-pages"))
		__free_pages(run, BUG_IS("wrong-order") ? 0 : 1);
}

static void streaming_and_coherent(void)
{
	char *buffer = kmalloc(64, GFP_KERNEL), *large = vmalloc(64), local[64];
	size_t size = BUG_IS("map-too-much") ? 65 : 64;
	dma_addr_t address = dma_map_single(&card, buffer, size, DMA_TO_DEVICE);

	WARN_ON(dma_mapping_error(&card, address) ||
		address > DMA_BIT_MASK(24));
	dma_sync_single_for_device(&card, address + BUG_IS("sync-outside"),
				   size, DMA_TO_DEVICE);
	dma_unmap_single(&card, address, size - BUG_IS("wrong-size"),
			 BUG_IS("wrong-direction") ? DMA_FROM_DEVICE :
						     DMA_TO_DEVICE);
	if (BUG_IS("map-stack") || BUG_IS("map-vmalloc"))
		WARN_ON(!dma_mapping_error(
			&card,
			dma_map_single(&card,
				       BUG_IS("map-stack") ? local : large, 64,
				       DMA_TO_DEVICE)));
	vfree(large);
	kfree(buffer);

	/* More than the mask has room for, in turn. */
	for (int i = 0; i < 20; i++) {
		buffer = dma_alloc_coherent(&card, SZ_1M, &address, GFP_KERNEL);
		WARN_ON(buffer[SZ_1M - 1] || !PAGE_ALIGNED(buffer) ||
			address + SZ_1M > SZ_16M);
		dma_free_coherent(&card, SZ_1M, buffer, address);
	}
}

static void user_memory(void)
{
	char __user *user =
		(char __user *)verbsim_user_map(PAGE_SIZE + 1, true);
	char text[8] = "1234567";
	struct page *pages[3];
	u16 value;

	WARN_ON(copy_to_user(user + 2 * PAGE_SIZE - 3, "abcde", 5) != 2);
	WARN_ON(copy_from_user(text, user + 2 * PAGE_SIZE - 3, 5) != 2 ||
		memcmp(text, "abc\0\00067", 8));
	WARN_ON(copy_from_user(text, (void __user *)bug, 1) != 1);
	WARN_ON(put_user(0x4241, (u16 __user *)user) ||
		get_user(value, (u16 __user *)user) || value != 0x4241);
	WARN_ON(clear_user(user + 1, 3 * PAGE_SIZE) != PAGE_SIZE + 1);
	if (BUG_IS("follow-user-pointer"))
		*(volatile char *)user = 1;
	if (BUG_IS("copy-in-atomic")) {
		guard(preempt)();
		WARN_ON(copy_to_user(user, "A", 1));
	}

	WARN_ON(pin_user_pages_fast((unsigned long)user, 3, FOLL_WRITE,
				    pages) != 2);
	verbsim_user_unmap((unsigned long)user);
	WARN_ON(get_user(value, (u16 __user *)user) != -EFAULT ||
		strcmp(page_address(pages[0]), "A"));
	unpin_user_pages(pages, BUG_IS("keep-pin") ? 1 : 2);
	if (BUG_IS("unpin-twice"))
		unpin_user_page(pages[0]);
}

static int __init test_init(void)
{
	dma_coerce_mask_and_coherent(&card, DMA_BIT_MASK(24));
	pages_and_lists();
	streaming_and_coherent();
	user_memory();
	return 0;
}

static void __exit test_exit(void)
{
}

module_init(test_init);
module_exit(test_exit);
MODULE_LICENSE("GPL");
