// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A call that waits for the filter's answer is interrupted by a signal, so stat()
 * or brk() could give EINTR, which no program expects. Every handler is therefore
 * installed with SA_RESTART, and the calls that Linux would have interrupted are
 * given their EINTR here.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "uapi/bridge/preload/preload.h"

typedef void handler_t(int signal, siginfo_t *details, void *context);

/* Those that did not ask for SA_RESTART. */
static struct {
	handler_t *_Atomic function;
	_Atomic int flags;
} handlers[NSIG];

static bool may_sleep_in_open(greg_t folder, greg_t path)
{
	const int saved = errno;
	struct stat status;
	const bool special =
		!syscall(SYS_newfstatat, folder, path, &status, 0) &&
		S_ISFIFO(status.st_mode);

	errno = saved;
	return special;
}

static bool is_interruptible(const greg_t *registers)
{
	const unsigned int command = registers[REG_RSI];

	switch (registers[REG_RAX]) {
	case SYS_open:
		return may_sleep_in_open(AT_FDCWD, registers[REG_RDI]);
	case SYS_openat:
		return may_sleep_in_open(registers[REG_RDI],
					 registers[REG_RSI]);
	case SYS_ioctl:
		return !bridge_filters_ioctl(command);
	case SYS_futex:
		return (command & FUTEX_CMD_MASK) == FUTEX_WAIT ||
		       (command & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
	case SYS_accept:
	case SYS_accept4:
	case SYS_connect:
	case SYS_copy_file_range:
	case SYS_fcntl:
	case SYS_flock:
	case SYS_futex_waitv:
	case SYS_getrandom:
	case SYS_mq_timedreceive:
	case SYS_mq_timedsend:
	case SYS_pread64:
	case SYS_preadv:
	case SYS_preadv2:
	case SYS_pwrite64:
	case SYS_pwritev:
	case SYS_pwritev2:
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmmsg:
	case SYS_recvmsg:
	case SYS_sendfile:
	case SYS_sendmmsg:
	case SYS_sendmsg:
	case SYS_sendto:
	case SYS_splice:
	case SYS_tee:
	case SYS_vmsplice:
	case SYS_wait4:
	case SYS_waitid:
	case SYS_write:
	case SYS_writev:
		return true;
	default:
		return false;
	}
}

static void run_handler(int signal, siginfo_t *details, void *context)
{
	static const char instruction[] = { 0x0f, 0x05 };
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	const greg_t next = registers[REG_RIP] + (greg_t)sizeof(instruction);

	/* A call leaves its return address in RCX, and is restarted by going back. */
	if (registers[REG_RCX] == next &&
	    !memcmp((const void *)registers[REG_RIP], instruction,
		    sizeof(instruction)) &&
	    is_interruptible(registers)) {
		registers[REG_RAX] = -EINTR;
		registers[REG_RIP] = next;
	}
	handlers[signal].function(signal, details, context);
}

STAND_IN(int, sigaction, int signal, const struct sigaction *action,
	 struct sigaction *old)
{
	const int added = SA_RESTART | SA_SIGINFO;
	handler_t *old_function;
	struct sigaction ours;
	int old_flags, result;

	if (signal <= 0 || signal >= NSIG)
		return NEXT(sigaction)(signal, action, old);
	if (signal == SIGSEGV && keep_fault_action(action, old))
		return 0;
	old_function = handlers[signal].function;
	old_flags = handlers[signal].flags;
	if (action && !(action->sa_flags & SA_RESTART) &&
	    action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
	    action->sa_sigaction != run_handler && owns_memory()) {
		handlers[signal].function = action->sa_sigaction;
		handlers[signal].flags = action->sa_flags;
		ours = *action;
		ours.sa_sigaction = run_handler;
		ours.sa_flags |= added;
		action = &ours;
	}
	result = NEXT(sigaction)(signal, action, old);
	if (result == 0 && old && old->sa_sigaction == run_handler) {
		old->sa_sigaction = old_function;
		old->sa_flags = (old->sa_flags & ~added) | (old_flags & added);
	}
	return result;
}
