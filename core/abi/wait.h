/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Wait queues, and the waits on a bit or a variable that are built on them. */

#include "locks.h"
#include "task.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
	WQ_FLAG_EXCLUSIVE = 0x01,
	WQ_FLAG_WOKEN = 0x02,
	WQ_FLAG_CUSTOM = 0x04,
	WQ_FLAG_DONE = 0x08,
	WQ_FLAG_PRIORITY = 0x10,
};

typedef struct wait_queue_entry wait_queue_entry_t;
typedef int (*wait_queue_func_t)(struct wait_queue_entry *entry,
				 unsigned int mode, int flags, void *key);

struct wait_queue_entry {
	unsigned int flags;
#ifdef __cplusplus
	void *private_data;
#else
	void *private;
#endif
	wait_queue_func_t func;
	struct list_head entry;
};

typedef struct wait_queue_head {
	spinlock_t lock;
	struct list_head head;
} wait_queue_head_t;

void __init_waitqueue_head(struct wait_queue_head *queue, const char *name,
			   const struct lock_class_key *key);
void init_wait_entry(struct wait_queue_entry *entry, int flags);
int waitqueue_active(struct wait_queue_head *queue);

void add_wait_queue(struct wait_queue_head *queue,
		    struct wait_queue_entry *entry);
void add_wait_queue_exclusive(struct wait_queue_head *queue,
			      struct wait_queue_entry *entry);
void add_wait_queue_priority(struct wait_queue_head *queue,
			     struct wait_queue_entry *entry);
void remove_wait_queue(struct wait_queue_head *queue,
		       struct wait_queue_entry *entry);
/* The caller holds the queue's lock. */
void __add_wait_queue(struct wait_queue_head *queue,
		      struct wait_queue_entry *entry);

void prepare_to_wait(struct wait_queue_head *queue,
		     struct wait_queue_entry *entry, int state);
bool prepare_to_wait_exclusive(struct wait_queue_head *queue,
			       struct wait_queue_entry *entry, int state);
long prepare_to_wait_event(struct wait_queue_head *queue,
			   struct wait_queue_entry *entry, int state);
void finish_wait(struct wait_queue_head *queue, struct wait_queue_entry *entry);
long wait_woken(struct wait_queue_entry *entry, unsigned int mode,
		long timeout);

int default_wake_function(struct wait_queue_entry *entry, unsigned int mode,
			  int flags, void *key);
int autoremove_wake_function(struct wait_queue_entry *entry, unsigned int mode,
			     int flags, void *key);
int woken_wake_function(struct wait_queue_entry *entry, unsigned int mode,
			int flags, void *key);

/* Those that return a number say how many exclusive waiters they woke. */
int __wake_up(struct wait_queue_head *queue, unsigned int mode, int exclusive,
	      void *key);
int wake_up(struct wait_queue_head *queue);
int wake_up_all(struct wait_queue_head *queue);
int wake_up_interruptible(struct wait_queue_head *queue);
int wake_up_interruptible_all(struct wait_queue_head *queue);
void __wake_up_locked(struct wait_queue_head *queue, unsigned int mode,
		      int exclusive);
void __wake_up_locked_key(struct wait_queue_head *queue, unsigned int mode,
			  void *key);

/* The parts of the wait_event() macros. Reports call each of them @macro. */
void verbsim_wait_might_sleep(const char *macro);
void verbsim_wait_might_schedule(const char *macro);
long verbsim_wait_prepare(const char *macro, struct wait_queue_head *queue,
			  struct wait_queue_entry *entry, int state);
long verbsim_wait_sleep(const char *macro, const void *object, long timeout);
void verbsim_wait_finish(const char *macro, struct wait_queue_head *queue,
			 struct wait_queue_entry *entry);

struct wait_bit_key {
	void *flags;
	int bit_nr;
};

struct wait_bit_queue_entry {
	struct wait_bit_key key;
	struct wait_queue_entry wq_entry;
};

int wait_on_bit(unsigned long *word, int bit, unsigned int mode);
int wait_on_bit_timeout(unsigned long *word, int bit, unsigned int mode,
			unsigned long timeout);
int wait_on_bit_lock(unsigned long *word, int bit, unsigned int mode);
void wake_up_bit(void *word, int bit);
void clear_and_wake_up_bit(int bit, void *word);

struct wait_queue_head *__var_waitqueue(void *variable);
void init_wait_var_entry(struct wait_bit_queue_entry *entry, void *variable,
			 int flags);
void wake_up_var(void *variable);

#ifdef __cplusplus
}
#endif
