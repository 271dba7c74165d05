// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A process's mm_struct and credentials, which a task has for the length of a system call. */
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "user.h"

struct process {
	struct mm_struct *mm;
	const struct cred *cred;
};

void __mmdrop(struct mm_struct *mm)
{
	kfree(mm);
}

void mmput(struct mm_struct *mm)
{
	might_sleep();
	if (atomic_dec_and_test(&mm->mm_users))
		mmdrop(mm);
}

static void end_process(void *core_data)
{
	struct process *process = core_data;

	mmput(process->mm);
	put_cred(process->cred);
	kfree(process);
}

struct mm_struct *insmod_mm;

static struct mm_struct *new_mm(void)
{
	struct mm_struct *mm = verbsim_allocate(sizeof(*mm) + cpumask_size());

	atomic_set(&mm->mm_users, 1);
	atomic_set(&mm->mm_count, 1);
	init_rwsem(&mm->mmap_lock);
	return mm;
}

static struct process *new_process(bool privileged)
{
	struct process *process = verbsim_allocate(sizeof(*process));
	struct cred *cred;

	/* The process exists already, so --faults cannot refuse it. */
	do
		cred = prepare_creds();
	while (!cred);
	if (!privileged)
		cred->cap_effective = cred->cap_permitted = CAP_EMPTY_SET;
	*process = (struct process){ new_mm(), cred };
	return process;
}

static struct process *current_process(void)
{
	struct verbsim_process *own = verbsim_current_process();
	struct process *fresh;
	void *winner = NULL;

	if (!own || __atomic_load_n(&own->core_data, __ATOMIC_ACQUIRE))
		return own ? own->core_data : NULL;
	fresh = new_process(own->privileged);
	own->on_exit = end_process;
	if (__atomic_compare_exchange_n(&own->core_data, &winner, fresh, false,
					__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return fresh;
	end_process(fresh);
	return winner;
}

/* A test's task that asks for user memory joins the process that has it. */
unsigned long verbsim_user_map(size_t size, bool writable)
{
	SIMULATED(unsigned long, verbsim_user_map, size_t, bool);

	if (!current->mm)
		current->mm = insmod_mm;
	return sim_verbsim_user_map(size, writable);
}

/* No file system here has a journal. */
struct system_call *current_call(void)
{
	return current->journal_info;
}

void begin_call(struct system_call *call, struct file *file)
{
	struct task_struct *task = current;
	const struct process *process = current_process();

	*call = (struct system_call){ .file = file,
				      .outer = current_call(),
				      .mm = task->mm,
				      .cred = task->cred,
				      .flags = task->flags };
	task->journal_info = call;
	task->flags &= ~PF_KTHREAD;
	if (process) {
		task->mm = process->mm;
		task->cred = task->real_cred = process->cred;
		update_current_identity();
	}
}

void end_call(struct system_call *call)
{
	struct task_struct *task = current;

	if (!call->outer && task->task_works)
		task_work_run();
	task->journal_info = call->outer;
	task->flags |= call->flags & PF_KTHREAD;
	task->mm = call->mm;
	task->cred = task->real_cred = call->cred;
}

long run_entry(long (*entry)(const struct pt_regs *registers),
	       const unsigned long *arguments)
{
	const struct pt_regs registers = { .di = OWN_DESCRIPTOR,
					   .si = arguments[0],
					   .dx = arguments[1],
					   .r10 = arguments[2],
					   .r8 = arguments[3],
					   .r9 = arguments[4] };

	return entry(&registers);
}

void start_user_boundary(void)
{
	insmod_mm = new_mm();
	/* On a real machine, page faults have long since taught lockdep this order. */
	mmap_read_lock(insmod_mm);
	might_alloc(GFP_KERNEL);
	mmap_read_unlock(insmod_mm);
	start_device_nodes();
	start_sockets();
	start_sysfs();
}
