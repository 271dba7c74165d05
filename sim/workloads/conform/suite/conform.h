/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/version.h>
#include <rdma/ib_verbs.h>

/*
 * What the cases are written with. A case runs in a thread of its own, which a
 * failed CHECK() or a skip() ends on the spot, so no helper returns an error
 * and no case unwinds: whatever the helpers made is released afterwards.
 */

/* verbsim's, so NULL in a real kernel. */
int verbsim_fabric_set(const char *faults) __attribute__((weak));
bool verbsim_fault_struck(void) __attribute__((weak));
int verbsim_unplug(struct ib_device *device) __attribute__((weak));
unsigned long verbsim_user_map(size_t size, bool writable)
	__attribute__((weak));
void verbsim_user_unmap(unsigned long address) __attribute__((weak));

#if LINUX_VERSION_CODE < KERNEL_VERSION(7, 1, 0)
#define can_resize_cq(device) ((device)->ops.resize_cq)
#else
/* Only user space can. */
#define can_resize_cq(device) false
#define ib_resize_cq(cq, entries) (-EOPNOTSUPP)
#endif

/* main.c: cases and their threads */

enum case_flags {
	/* The type of the case's QPs. With none: RC, or UD if there is no RC. */
	RC = BIT(0),
	UC = BIT(1),
	UD = BIT(2),
	/* InfiniBand's transport and QP states, as on RoCE. */
	IB = BIT(3),
	IWARP = BIT(4),
	READS = BIT(5),
	ATOMICS = BIT(6),
	FAST_REG = BIT(7),
	SRQ = BIT(8),
	MULTICAST = BIT(9),
	/* Its QPs are connected by rdma_cm on any transport. */
	CM = BIT(10),
	/* Its outcome depends on the schedule, so many are tried. */
	EXPLORED = BIT(11),
	/* It takes so long that one schedule has to do. */
	LONG = BIT(12),
};

struct conform_case {
	const char *name;
	void (*run)(int variant);
	unsigned int flags;
	int variant;
	const char *rule;
};

/* Each ends with an empty entry. */
extern const struct conform_case device_cases[], cq_cases[], qp_cases[],
	post_cases[], send_cases[], rdma_cases[], atomic_cases[], mr_cases[],
	keys_cases[], errors_cases[], loss_cases[], ud_cases[], srq_cases[],
	context_cases[], race_cases[], cm_cases[], wrap_cases[], unplug_cases[];

/* Those that main.c runs, up to a NULL. `verbsim bench` brings its own. */
extern const struct conform_case *const case_areas[];

/* The device under test, and the case that is running on it. */
struct dut {
	struct ib_device *device;
	const struct ib_device_attr *attrs;
	u32 port;
	struct ib_port_attr port_attr;
	bool iwarp;
	unsigned int flags;
};
extern struct dut dut;

/* Under --faults a case has only to unwind, so a failed check says nothing. */
bool fault_struck(void);
bool first_failure(void);
void __noreturn end_thread(void);
void __noreturn skip(const char *reason);

/* Only where the thread may sleep and holds no lock. */
#define CHECK(condition, ...)                               \
	do {                                                \
		if (!(condition)) {                         \
			WARN(first_failure(), __VA_ARGS__); \
			end_thread();                       \
		}                                           \
	} while (0)

#define CHECK_EQ(value, wanted)                                            \
	do {                                                               \
		long long __value = (value), __wanted = (wanted);          \
		CHECK(__value == __wanted, "%s is %lld, not %lld", #value, \
		      __value, __wanted);                                  \
	} while (0)

#define CHECK_GE(value, least)                                              \
	do {                                                                \
		long long __value = (value), __least = (least);             \
		CHECK(__value >= __least, "%s is %lld, below %lld", #value, \
		      __value, __least);                                    \
	} while (0)

#define CHECK_OK(call)                                                \
	do {                                                          \
		int __error = (call);                                 \
		CHECK(!__error, "%s failed with %d", #call, __error); \
	} while (0)

#define CHECK_REFUSED(call)                                                   \
	do {                                                                  \
		int __error = (call);                                         \
		CHECK(__error < 0, "%s gave %d, not a negative errno", #call, \
		      __error);                                               \
	} while (0)

/* Sleeps longer each round. False once about 8 seconds have gone. */
bool be_patient(unsigned int round);
#define eventually(condition)                                           \
	({                                                              \
		unsigned int __round = 0;                               \
		bool __met;                                             \
		while (!(__met = (condition)) && be_patient(__round++)) \
			;                                               \
		__met;                                                  \
	})

/* Gives the device time to do what it should not. */
void settle(void);

void spawn(void (*function)(void *argument), void *argument);
/* Waits for the spawned threads, and ends the case if one has failed. */
void join(void);

/* Starts the device's removal, which waits for the case to end. */
void begin_unplug(void);
/* Returns once ib_core has told its clients to let go. */
void await_unplug(void);

/* resources.c */

/* In the order of release. */
enum resource_kind {
	KEPT_GROUP,
	KEPT_QP,
	KEPT_LINK,
	KEPT_AH,
	KEPT_MR,
	KEPT_SRQ,
	KEPT_CQ,
	KEPT_POLLED_CQ,
	KEPT_PD,
	KEPT_BUFFER,
	KEPT_USER_MEMORY,
	KEPT_MEMORY,
};

/* A QP's membership of a multicast group. */
struct group {
	struct ib_qp *qp;
	union ib_gid gid;
	u16 lid;
};

/* Takes an object or an ERR_PTR, and gives 0 or the error. */
int try_keep(enum resource_kind kind, void *object);
#define keep(kind, call)                                              \
	({                                                            \
		typeof(call) __object = (call);                       \
		int __error = try_keep(kind, __object);               \
		CHECK(!__error, "%s failed with %d", #call, __error); \
		__object;                                             \
	})
void release(void *object);
void release_all(void);
/* Zeroed, and there until every verbs object is gone. */
void *allocate(size_t size);

#define MOST_LOOSE 40

/*
 * Mapped memory with a pattern of its own, and a model of what it should hold.
 * Every buffer is compared with its model when a case ends, so a stray write
 * fails whichever case provokes it.
 */
struct buffer {
	u8 *data;
	u8 *model;
	u64 dma;
	u32 size;
	unsigned int loose_count;
	struct {
		u32 offset, length;
	} loose[MOST_LOOSE];
};

struct buffer *make_buffer(u32 size);
void buffer_read(struct buffer *buffer, u32 offset, void *bytes, u32 length);
void buffer_write(struct buffer *buffer, u32 offset, const void *bytes,
		  u32 length);
/* The device should have copied these bytes. */
void model_copy(struct buffer *to, u32 to_offset, struct buffer *from,
		u32 from_offset, u32 length);
/* The device may leave anything in these bytes. */
void model_loosen(struct buffer *buffer, u32 offset, u32 length);
void verify(struct buffer *buffer);
void verify_all(void);

/* pair.c: QPs */

#define BUFFER_SIZE 8192
#define DEPTH 8
#define MOST_SGE 4
#define QKEY 0x1badcafe
#define GRH_BYTES 40
#define REMOTE_ACCESS (IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE)
#define FULL_ACCESS (IB_ACCESS_LOCAL_WRITE | REMOTE_ACCESS)

/* Zero gives the usual. */
struct options {
	u32 buffer_size;
	u32 depth;
	u32 cq_depth;
	u32 sge;
	u32 inline_bytes;
	u32 psn;
	enum ib_mtu mtu;
	bool signal_all;
	/* One retry after a time-out or an RNR NAK, not seven or for ever. */
	bool impatient;
	int denied_access;
	/* Used in place of new ones. */
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
};

/* A QP with all that it needs. */
struct end {
	struct options options;
	struct ib_pd *pd;
	struct ib_cq *send_cq, *recv_cq;
	struct ib_qp *qp;
	u32 qp_num;
	struct ib_qp_cap cap;
	struct buffer *buffer;
	struct end *peer;
	struct ib_ah *ah;
	struct link *link;
	/* iWARP: the buffer as the target of RDMA READs. */
	struct region *sink;
	/* A bit for each ib_event_type that its QP or CQs have had. */
	unsigned long events;
	atomic_t notifications;
	/* A handler posts under the lock, and only until the QP is going. */
	spinlock_t posting;
	bool is_going;
	void (*on_completion)(struct end *end, struct ib_cq *cq);
	void (*on_event)(struct end *end);
	void *context;
};

struct ib_pd *make_pd(void);
struct ib_cq *make_cq(struct end *owner, u32 depth);
/* An end with no QP yet, and what one would be created with. */
struct end *prepare_end(const struct options *options);
struct ib_qp_init_attr init_attr_of(struct end *end);
int try_create_qp(struct end *end, struct ib_qp_init_attr *init);
void create_qp(struct end *end);
/* With its QP in RESET; it is its own peer. */
struct end *make_end(const struct options *options);
void destroy_qp(struct end *end);

/*
 * Two QPs in RTS, each the other's peer, on any transport. The one returned
 * has to send first. `connect_ends` takes two from prepare_end().
 */
struct end *connect_pair(const struct options *options);
void connect_ends(struct end *active, struct end *passive);

/* InfiniBand's transport only. */
void own_address(struct rdma_ah_attr *address);
/* Fills in the step up to INIT, RTR or RTS, and gives its required mask. */
int step_attr(struct end *end, enum ib_qp_state state, struct ib_qp_attr *attr);
/* From wherever it is on the way from RESET to RTS. */
void bring_to(struct end *end, enum ib_qp_state state);

int try_set_state(struct end *end, enum ib_qp_state state);
void set_state(struct end *end, enum ib_qp_state state);
enum ib_qp_state state_of(struct end *end);
void expect_state(struct end *end, enum ib_qp_state state);
void expect_event(struct end *end, enum ib_event_type event);
bool is_ud(const struct end *end);
u32 mtu_bytes(void);

/* link.c: rdma_cm */

struct rdma_cm_id;
struct rdma_conn_param;

struct link {
	struct rdma_cm_id *id;
	/* A bit for each rdma_cm_event_type that it has had. */
	unsigned long events;
	/* Of the latest event that had any. */
	u8 private_data[64];
	u8 private_data_len;
	/* A listener's: it takes the first request, and the rest are refused. */
	struct link *child;
};

struct link *listen_link(void);
/* Gives the end a link with a route to the listener's port, and a QP. */
void resolve_link(struct end *end, struct link *listener);
/* Gives the end the listener's request, once that has come, and a QP. */
void take_request(struct end *end, struct link *listener);
void usual_conn_param(struct rdma_conn_param *param);
int accept_link(struct end *end, struct rdma_conn_param *param);
void expect_link_event(struct link *link, int event);
void connect_by_cm(struct end *active, struct end *passive);
struct ib_qp *create_link_qp(struct end *end, struct ib_qp_init_attr *init);
void destroy_link_qp(struct link *link);
void destroy_link(struct link *link);

/* work.c: requests and completions. Offsets are in the end's buffer. */

struct work {
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_ud_wr ud;
		struct ib_reg_wr reg;
	};
	struct ib_sge sge[MOST_SGE];
};

struct receive {
	struct ib_recv_wr wr;
	struct ib_sge sge[MOST_SGE];
};

/* Part of a buffer, as a key gives access to it. */
struct region {
	struct ib_mr *mr;
	u64 address;
	u32 lkey, rkey;
};

struct ib_sge sge_of(struct end *end, u32 offset, u32 length);
/* These make signalled requests, and may be called from any context. */
void prepare_send(struct work *work, struct end *end, u64 id, u32 offset,
		  u32 length);
void prepare_rdma(struct work *work, struct end *end, enum ib_wr_opcode opcode,
		  u32 offset, u32 length, const struct region *region,
		  u32 region_offset);
void prepare_atomic(struct work *work, struct end *end,
		    enum ib_wr_opcode opcode, u32 offset,
		    const struct region *region, u32 region_offset);
/* On UD, the GRH goes just before `offset`. */
void prepare_receive(struct receive *receive, struct end *end, u64 id,
		     u32 offset, u32 length);
int try_post(struct end *end, struct work *work);
int try_post_receive(struct end *end, struct receive *receive);
void post(struct end *end, struct work *work);
void post_receive(struct end *end, u64 id, u32 offset, u32 length);

struct ib_wc next_completion(struct ib_cq *cq);
struct ib_wc expect_status(struct ib_cq *cq, u64 id, enum ib_wc_status status);
struct ib_wc expect_success(struct ib_cq *cq, u64 id, enum ib_wc_opcode opcode);
void expect_silence(struct ib_cq *cq);
/* Posts it and waits for its success. */
struct ib_wc perform(struct end *end, struct work *work);
/* Posts it; it is refused there, or completes in error. */
void expect_failure(struct end *end, struct work *work);
/* Posts it; the peer refuses it, and the connection ends. */
void expect_remote_error(struct end *end, struct work *work,
			 enum ib_wc_status status);
/* A SEND from start to end. Gives the receiver's completion. */
struct ib_wc transfer(struct end *from, u32 offset, u32 to_offset, u32 length);
/* Returns once the peer has carried out all that `from` has posted. */
void await_placement(struct end *from);

/* Numbered messages: number N has the wr_id N, and a place in each buffer. */
#define MESSAGE_BYTES 48
#define MESSAGE_SLOTS 32
#define OUTBOX(number) ((number) % MESSAGE_SLOTS * 128)
#define INBOX(number) (OUTBOX(number) + BUFFER_SIZE / 2 + 64)
void prepare_message(struct work *work, struct end *end, u32 number);
void prepare_inbox(struct receive *receive, struct end *end, u32 number);
void post_messages(struct end *end, u32 first, u32 count);
void post_inboxes(struct end *end, u32 first, u32 count);
void expect_sent(struct end *end, u32 first, u32 count);
void model_messages(struct end *end, u32 first, u32 count);
void expect_messages(struct end *end, u32 first, u32 count);
void expect_flushed(struct ib_cq *cq, u32 first, u32 count);
/* In order: some successes, which it counts, then any error, then flushes. */
u32 expect_done_or_flushed(struct ib_cq *cq, u32 first, u32 count);
/* All of the above that it takes to get messages to the peer. */
void exchange(struct end *from, u32 first, u32 count);

struct ib_mr *make_mr(struct ib_pd *pd, u32 pages);
void set_mapped_entry(struct scatterlist *entry, struct buffer *buffer,
		      u32 offset, u32 length);
void prepare_registration(struct work *work, struct ib_mr *mr, int access);
void prepare_invalidation(struct work *work, struct end *end, u32 key);
void map_mr(struct ib_mr *mr, struct buffer *buffer, u32 offset, u32 length);
/* Registers a mapped MR under a new key. */
struct region *register_mr(struct end *end, struct ib_mr *mr, int access);
/* Without FAST_REG, this is the PD's global key, which checks nothing. */
struct region *expose(struct end *end, u32 offset, u32 length, int access);
void invalidate(struct end *end, u32 key);

/* tally.c */

struct tally {
	struct ib_cqe cqe;
	atomic_t completions, successes;
};

struct ib_cq *make_polled_cq(enum ib_poll_context context);
struct tally *make_tally(void);
void post_tallied_inboxes(struct end *end, struct tally *tally, u32 count);
void post_tallied_messages(struct end *end, struct tally *tally, u32 count);
