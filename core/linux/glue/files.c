// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The tree's open files as the simulated kernel's, and in place of fs/file.c, that kernel's descriptors as the tree's. */
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/net.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "user.h"

long __x64_sys_ioctl(const struct pt_regs *registers);

struct open_file {
	struct verbsim_file *handle;
	/* Null from get_unused_fd_flags() to fd_install(), when the next two are in use. */
	struct file *file;
	int descriptor;
	struct open_file *next_reserved;

	bool is_watched;
	bool is_queued;
	bool readable;
	poll_table table;
	struct file_waiter {
		struct wait_queue_entry entry;
		struct wait_queue_head *queue;
	} waiters[2];
};

#define READABLE (EPOLLIN | EPOLLERR | EPOLLHUP)

struct files_struct init_files;
unsigned int sysctl_nr_open = SZ_1M, sysctl_nr_open_min = BITS_PER_LONG,
	     sysctl_nr_open_max = SZ_1M;

static struct file *file_of(const struct open_file *open)
{
	return __atomic_load_n(&open->file, __ATOMIC_ACQUIRE);
}

static void set_readable(struct open_file *open, __poll_t events)
{
	__atomic_store_n(&open->readable, !!(events & READABLE),
			 __ATOMIC_SEQ_CST);
	verbsim_set_readiness(open->handle, !!(events & (EPOLLIN | EPOLLERR)),
			      !!(events & EPOLLHUP));
}

/* The queue's lock is held, so the file cannot be asked. */
static int on_wake_up(struct wait_queue_entry *entry, unsigned int mode,
		      int flags, void *key)
{
	if (!key || key_to_poll(key) & READABLE)
		set_readable(entry->private, EPOLLIN);
	return 0;
}

static void join_queue(struct file *file, struct wait_queue_head *queue,
		       poll_table *table)
{
	struct open_file *open = container_of(table, struct open_file, table);
	struct file_waiter *waiter = &open->waiters[!!open->waiters[0].queue];

	if (WARN(waiter->queue,
		 "verbsim polls a file on at most two wait queues"))
		return;
	waiter->queue = queue;
	init_waitqueue_func_entry(&waiter->entry, on_wake_up);
	waiter->entry.private = open;
	add_wait_queue(queue, &waiter->entry);
}

static void poll_file(void *core_file)
{
	struct open_file *open = core_file;
	struct system_call call;
	struct file *file;
	__poll_t events;

	__atomic_store_n(&open->is_watched, true, __ATOMIC_SEQ_CST);
	file = file_of(open);
	if (!file)
		return;
	begin_call(&call, file);
	events = vfs_poll(file, __atomic_exchange_n(&open->is_queued, true,
						    __ATOMIC_SEQ_CST) ?
					NULL :
					&open->table);
	if (!(events & READABLE) &&
	    __atomic_load_n(&open->readable, __ATOMIC_SEQ_CST)) {
		set_readable(open, 0);
		/* A wake-up may have come in between. */
		events = vfs_poll(file, NULL);
	}
	if (events & READABLE &&
	    (events & EPOLLHUP ||
	     !__atomic_load_n(&open->readable, __ATOMIC_SEQ_CST)))
		set_readable(open, events);
	end_call(&call);
}

static long read_or_write(struct open_file *open, unsigned long buffer,
			  unsigned long bytes, int nonblocking, bool writes)
{
	struct file *file = file_of(open);
	struct system_call call;
	loff_t position = 0;
	long result;

	if (!file)
		return -EBADF;
	begin_call(&call, file);
	if (sock_from_file(file)) {
		result = call_socket(
			file, writes ? VERBSIM_SENDTO : VERBSIM_RECVFROM,
			(unsigned long[5]){ buffer, bytes,
					    nonblocking ? MSG_DONTWAIT : 0 });
	} else {
		if (!(file->f_flags & O_NONBLOCK) != !nonblocking)
			__atomic_fetch_xor(&file->f_flags, O_NONBLOCK,
					   __ATOMIC_RELAXED);
		result = writes ? vfs_write(file, (void __user *)buffer, bytes,
					    &position) :
				  vfs_read(file, (void __user *)buffer, bytes,
					   &position);
	}
	end_call(&call);
	return result;
}

static long read_file(void *open, unsigned long buffer, unsigned long bytes,
		      int nonblocking)
{
	return read_or_write(open, buffer, bytes, nonblocking, false);
}

static long write_file(void *open, unsigned long buffer, unsigned long bytes,
		       int nonblocking)
{
	return read_or_write(open, buffer, bytes, nonblocking, true);
}

/* Gives what @expression does as a system call on the file, which it knows as `file`. */
#define AS_CALL(open, expression)                      \
	({                                             \
		struct file *file = file_of(open);     \
		struct system_call call;               \
		long result;                           \
                                                       \
		begin_call(&call, file);               \
		result = file ? (expression) : -EBADF; \
		end_call(&call);                       \
		result;                                \
	})

static long control_file(void *open, unsigned int command,
			 unsigned long argument)
{
	return AS_CALL(open,
		       run_entry(__x64_sys_ioctl,
				 (unsigned long[5]){ command, argument }));
}

static int mmap_file(void *open, struct verbsim_area *area)
{
	return AS_CALL(open, map_file(file, area));
}

static long socket_call(void *open, enum verbsim_socket_call which,
			const unsigned long *arguments)
{
	return AS_CALL(open, call_socket(file, which, arguments));
}

static void release_file(void *core_file)
{
	struct open_file *open = core_file;

	for (int index = 0;
	     index < ARRAY_SIZE(open->waiters) && open->waiters[index].queue;
	     index++)
		remove_wait_queue(open->waiters[index].queue,
				  &open->waiters[index].entry);
	AS_CALL(open, (fput(file), 0));
	kfree(open);
}

static const struct verbsim_file_operations operations = {
	read_file,  write_file, control_file, mmap_file,
	unmap_area, poll_file,	socket_call,  release_file,
};

static struct open_file *new_open_file(struct file *file,
				       enum verbsim_file_kind kind)
{
	struct open_file *open = verbsim_allocate(sizeof(*open));

	open->file = file;
	init_poll_funcptr(&open->table, join_queue);
	open->handle = verbsim_create_file(&operations, open, kind);
	return open;
}

struct verbsim_file *offer_file(struct file *file)
{
	if (IS_ERR(file))
		return ERR_CAST(file);
	if (sock_from_file(file))
		return new_open_file(file, VERBSIM_SOCKET_FILE)->handle;
	return new_open_file(file, file_can_poll(file) ? VERBSIM_POLLED_FILE :
							 VERBSIM_MAPPED_FILE)
		->handle;
}

int get_unused_fd_flags(unsigned int flags)
{
	struct system_call *call = current_call();
	struct open_file *open;
	int descriptor;

	if (!call || !verbsim_current_process())
		return -EMFILE;
	open = new_open_file(NULL, VERBSIM_POLLED_FILE);
	descriptor = verbsim_install_file(open->handle);
	if (descriptor < 0) {
		verbsim_put_file(open->handle);
		return descriptor;
	}
	open->descriptor = descriptor;
	open->next_reserved = call->reserved;
	call->reserved = open;
	return descriptor;
}

static struct open_file *take_reserved(unsigned int descriptor)
{
	struct open_file **link = &current_call()->reserved, *open;

	while (*link && (*link)->descriptor != descriptor)
		link = &(*link)->next_reserved;
	open = *link;
	BUG_ON(!open);
	*link = open->next_reserved;
	return open;
}

void put_unused_fd(unsigned int descriptor)
{
	struct open_file *open = take_reserved(descriptor);

	verbsim_uninstall_file(descriptor);
	verbsim_put_file(open->handle);
}

void fd_install(unsigned int descriptor, struct file *file)
{
	struct open_file *open = take_reserved(descriptor);

	__atomic_store_n(&open->file, file, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&open->is_watched, __ATOMIC_SEQ_CST))
		poll_file(open);
	verbsim_put_file(open->handle);
}

struct file *fget(unsigned int descriptor)
{
	struct verbsim_file *handle;
	struct file *file;
	void *open;

	if (descriptor == OWN_DESCRIPTOR)
		return current_call() && current_call()->file ?
			       get_file(current_call()->file) :
			       NULL;
	handle = verbsim_current_process() ?
			 verbsim_find_file(descriptor, &open) :
			 NULL;
	if (!handle)
		return NULL;
	file = file_of(open);
	if (file)
		get_file(file);
	verbsim_put_file(handle);
	return file;
}

/* A `struct fd`, in the one word that it is passed as. */
static __used unsigned long borrow_file(unsigned int descriptor)
{
	struct file *file = fget(descriptor);

	return file ? (unsigned long)file | FDPUT_FPUT : 0;
}
ALIAS(__fdget, borrow_file);
ALIAS(fdget, borrow_file);

#if __has_include(<linux/file_ref.h>)
/* A put has left @count, which is negative. Says whether the caller is the one to free the file. */
bool __file_ref_put(file_ref_t *ref, unsigned long count)
{
	WARN(count != FILE_REF_NOREF, "a file is put more often than held");
	return atomic_long_cmpxchg(&ref->refcnt, FILE_REF_NOREF,
				   FILE_REF_DEAD) == FILE_REF_NOREF;
}
#endif

/* No process can ask for SIGIO, or lock a file. */
CONSTANT(kill_fasync, 0);
CONSTANT(file_f_owner_release, 0);
