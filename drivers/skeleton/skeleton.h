/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Locks nest in this order:
 *
 *   qp->mutex
 *     health.mutex
 *       wq->lock
 *         cq->lock
 */
#ifndef SKELETON_H
#define SKELETON_H

#include <linux/idr.h>
#include <linux/io.h>
#include <linux/pci.h>
#include <linux/semaphore.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "skeleton_abi.h"
#include "skeleton_hw.h"

#define SKELETON_PORT 1
#define SKELETON_FIRST_QPN 2
#define SKELETON_MAX_FAST_REG_PAGES 512
#define SKELETON_PAGE_SIZES \
	GENMASK(SKELETON_MAX_PAGE_SHIFT, SKELETON_MIN_PAGE_SHIFT)

/* Coherent memory. With a @umem, it holds the list of that one's pages. */
struct skeleton_mem {
	void *cpu;
	dma_addr_t dma;
	size_t size;
	struct ib_umem *umem;
	u8 page_shift;
};

struct skeleton_cmdq {
	struct skeleton_mem mem;
	/* Counts the free slots. */
	struct semaphore free;
	/* Guards @busy. A slot belongs to the task that set its bit. */
	spinlock_t lock;
	DECLARE_BITMAP(busy, SKELETON_CMDQ_SLOTS);
	wait_queue_head_t wait;
};

struct skeleton_eq {
	struct skeleton_dev *dev;
	struct skeleton_mem mem;
	void __iomem *regs;
	/* Only the interrupt handler changes it. */
	u32 consumed;
	int irq;
	char name[64];
};

struct skeleton_health {
	/* Guards setting @failed, and keeps CQs alive while @work calls them. */
	struct mutex mutex;
	/* The device has been stopped for good, and does no more DMA. */
	bool failed;
	struct delayed_work work;
};

struct skeleton_port {
	u8 mac[ETH_ALEN];
	struct notifier_block notifier;
	/* These change under RTNL. The last two are read without it. */
	struct net_device *netdev;
	enum ib_mtu mtu;
	bool active;
};

struct skeleton_dev {
	struct ib_device ibdev;
	struct pci_dev *pdev;
	void __iomem *regs;
	void __iomem *doorbells;
	struct skeleton_cmd_caps caps;
	struct skeleton_cmdq cmdq;
	struct skeleton_eq eqs[SKELETON_MAX_EQ];
	unsigned int num_eqs;
	struct skeleton_health health;
	struct skeleton_port port;
	struct ida pdns;
	struct ida db_pages;
	/*
	 * Interrupt handlers look objects up here without a reference, so one
	 * that is erased must outlive a synchronize_irq(). Numbers go round, so
	 * that a late event does not find a new owner.
	 */
	struct xarray cqs;
	struct xarray qps;
	u32 next_cqn;
	u32 next_qpn;
};

struct skeleton_db_page {
	struct rdma_user_mmap_entry entry;
	u16 index;
};

struct skeleton_ucontext {
	struct ib_ucontext ibuc;
	struct skeleton_db_page *db_page;
};

struct skeleton_pd {
	struct ib_pd ibpd;
	u32 pdn;
};

struct skeleton_ah {
	struct ib_ah ibah;
	struct skeleton_av av;
};

struct skeleton_mr {
	struct ib_mr ibmr;
	struct skeleton_mem mem;
	/* For fast registration: how many are mapped, and how many fit. */
	u32 pages;
	u32 max_pages;
};

struct skeleton_cq {
	struct ib_cq ibcq;
	struct skeleton_mem mem;
	struct skeleton_eq *eq;
	u32 cqn;
	u32 depth;
	/* Guards the ring, what follows, and the @tail of each of @wqs. */
	spinlock_t lock;
	u32 consumed;
	bool armed;
	struct list_head wqs;
};

/* A send or receive queue. Of a user's QP, only @depth is in use. */
struct skeleton_wq {
	struct skeleton_qp *qp;
	struct skeleton_cq *cq;
	struct list_head cq_entry;
	void *wqes;
	u64 *wr_ids;
	u32 depth;
	/* Guards @head, and the free part of @wqes and @wr_ids. */
	spinlock_t lock;
	/* Running counts. Posting and polling each read the other's unlocked. */
	u32 head;
	u32 tail;
};

struct skeleton_qp {
	struct ib_qp ibqp;
	struct skeleton_mem mem;
	struct skeleton_wq sq;
	struct skeleton_wq rq;
	u32 qpn;
	bool signal_all;
	/* Guards @context and changes to @state, which posting reads unlocked. */
	struct mutex mutex;
	struct skeleton_qp_context context;
	enum ib_qp_state state;
};

static inline struct skeleton_dev *to_skeleton_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct skeleton_dev, ibdev);
}

static inline struct skeleton_pd *to_skeleton_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct skeleton_pd, ibpd);
}

static inline struct skeleton_ah *to_skeleton_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct skeleton_ah, ibah);
}

static inline struct skeleton_mr *to_skeleton_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct skeleton_mr, ibmr);
}

static inline struct skeleton_cq *to_skeleton_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct skeleton_cq, ibcq);
}

static inline struct skeleton_qp *to_skeleton_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct skeleton_qp, ibqp);
}

static inline bool skeleton_is_datagram(struct skeleton_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_UD || qp->ibqp.qp_type == IB_QPT_GSI;
}

static inline bool skeleton_failed(struct skeleton_dev *dev)
{
	/* Pairs with skeleton_fail(): the device's last writes are visible. */
	return smp_load_acquire(&dev->health.failed);
}

/* Whether the device has written entry @index, given that entry's phase. */
static inline bool skeleton_is_written(u8 phase, u32 index, u32 depth)
{
	return phase == !(index & depth);
}

/* writel() orders this after the writes to the queue. */
static __always_inline void skeleton_ring(struct skeleton_dev *dev,
					  u32 doorbell, u32 number, u16 count)
{
	writel(number << SKELETON_DB_NUMBER_SHIFT | count,
	       dev->doorbells + doorbell);
}

static inline void skeleton_set_base(void __iomem *reg, dma_addr_t dma)
{
	writel(lower_32_bits(dma), reg);
	writel(upper_32_bits(dma), reg + 4);
}

/* skeleton_ah.c */
void skeleton_av_from_attr(struct skeleton_av *av,
			   const struct rdma_ah_attr *attr);
void skeleton_av_to_attr(const struct skeleton_av *av,
			 struct rdma_ah_attr *attr);
int skeleton_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		       struct ib_udata *udata);
int skeleton_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int skeleton_destroy_ah(struct ib_ah *ibah, u32 flags);

/* skeleton_cmd.c */
int skeleton_cmdq_init(struct skeleton_dev *dev);
void skeleton_cmdq_cleanup(struct skeleton_dev *dev);
int skeleton_cmd_run(struct skeleton_dev *dev, struct skeleton_cmd *cmd);
void skeleton_cmd_force(struct skeleton_dev *dev, struct skeleton_cmd *cmd);
void skeleton_cmd_destroy(struct skeleton_dev *dev, u8 opcode, u32 object);

/* skeleton_cq.c */
int skeleton_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		       struct uverbs_attr_bundle *attrs);
int skeleton_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
int skeleton_poll_cq(struct ib_cq *ibcq, int num_entries, struct ib_wc *wc);
int skeleton_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify);
void skeleton_cq_purge(struct skeleton_cq *cq, u32 qpn);
void skeleton_cq_notify(struct skeleton_cq *cq);
void skeleton_cq_notify_flush(struct skeleton_cq *cq);

/* skeleton_eq.c */
int skeleton_eqs_init(struct skeleton_dev *dev);
void skeleton_eqs_cleanup(struct skeleton_dev *dev);
void skeleton_eq_check(struct skeleton_eq *eq);

/* skeleton_health.c */
int skeleton_reset(struct skeleton_dev *dev);
void skeleton_health_init(struct skeleton_dev *dev);
void skeleton_start(struct skeleton_dev *dev);
void skeleton_stop(struct skeleton_dev *dev);
void skeleton_fail(struct skeleton_dev *dev, const char *reason);
void skeleton_check_status(struct skeleton_dev *dev);
void skeleton_schedule_flush(struct skeleton_dev *dev);

/* skeleton_mem.c */
int skeleton_mem_alloc(struct skeleton_dev *dev, struct skeleton_mem *mem,
		       size_t size);
int skeleton_mem_pin(struct skeleton_dev *dev, struct skeleton_mem *mem,
		     u64 addr, size_t size, u64 iova, int access);
int skeleton_mem_for_queue(struct skeleton_dev *dev, struct skeleton_mem *mem,
			   size_t size, struct ib_udata *udata);
void skeleton_mem_free(struct skeleton_dev *dev, struct skeleton_mem *mem);
void skeleton_mem_describe(const struct skeleton_mem *mem,
			   struct skeleton_span *span);

/* skeleton_mr.c */
u8 skeleton_access_to_hw(int access);
int skeleton_access_from_hw(u8 hw);
struct ib_mr *skeleton_get_dma_mr(struct ib_pd *ibpd, int access);
struct ib_mr *skeleton_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length,
				   u64 iova, int access,
				   struct ib_udata *udata);
struct ib_mr *skeleton_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type,
				u32 max_pages);
int skeleton_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
		       unsigned int *offset);
int skeleton_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

/* skeleton_port.c */
int skeleton_port_init(struct skeleton_dev *dev);
void skeleton_port_cleanup(struct skeleton_dev *dev);
void skeleton_dispatch(struct skeleton_dev *dev, enum ib_event_type type);

/* skeleton_post.c */
int skeleton_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		       const struct ib_send_wr **bad_wr);
int skeleton_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		       const struct ib_recv_wr **bad_wr);

/* skeleton_qp.c */
int skeleton_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		       struct ib_udata *udata);
int skeleton_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		       struct ib_udata *udata);
int skeleton_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		      struct ib_qp_init_attr *init);
int skeleton_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);

/* skeleton_verbs.c */
int skeleton_register(struct skeleton_dev *dev);
void skeleton_unregister(struct skeleton_dev *dev);
u16 skeleton_db_page_of(struct ib_udata *udata);
int skeleton_respond(struct ib_udata *udata, void *resp, size_t size);

#include "skeleton_compat.h"

#endif /* SKELETON_H */
