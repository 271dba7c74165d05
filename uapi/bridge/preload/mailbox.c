// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The process's side of a channel's mailbox. */
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/bridge/preload/preload.h"

struct bridge_mailbox *map_mailbox(int descriptor)
{
	const size_t bytes = sizeof(struct bridge_mailbox);
	const long address =
		syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE,
			MAP_SHARED, descriptor, 0);

	syscall(SYS_close, descriptor);
	if (address == -1)
		return NULL;
	syscall(SYS_madvise, address, bytes, MADV_DONTFORK);
	return (struct bridge_mailbox *)address;
}

static uint32_t state_of(const uint32_t *state)
{
	return __atomic_load_n(state, __ATOMIC_ACQUIRE);
}

bool post_request(struct bridge_mailbox *mailbox, const struct call *call)
{
	const uintptr_t offset = (uintptr_t)call->data - call->request.stack;
	uint32_t wanted = BRIDGE_WANTED;

	/* Any other buffer might fault. */
	if (!mailbox || !call->request.stack || offset > BRIDGE_STACK_BYTES ||
	    call->data_bytes > BRIDGE_STACK_BYTES - offset ||
	    state_of(&mailbox->request_state) != wanted)
		return false;
	mailbox->request = call->request;
	mailbox->data_bytes = call->data_bytes;
	memcpy(mailbox->data, call->data, call->data_bytes);
	__atomic_store_n(&mailbox->reply_state, BRIDGE_WANTED,
			 __ATOMIC_RELAXED);
	if (__atomic_compare_exchange_n(&mailbox->request_state, &wanted,
					BRIDGE_DELIVERED, false,
					__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		return true;
	__atomic_store_n(&mailbox->reply_state, BRIDGE_UNWANTED,
			 __ATOMIC_RELAXED);
	return false;
}

bool collect_reply(struct bridge_mailbox *mailbox, struct bridge_reply *reply)
{
	const uint64_t deadline = now_ns() + BRIDGE_SPIN_NS;

	while (state_of(&mailbox->reply_state) == BRIDGE_WANTED &&
	       now_ns() < deadline)
		__builtin_ia32_pause();
	if (__atomic_exchange_n(&mailbox->reply_state, BRIDGE_UNWANTED,
				__ATOMIC_SEQ_CST) != BRIDGE_DELIVERED)
		return false;
	*reply = mailbox->reply;
	return true;
}

void withdraw_from_mailbox(struct bridge_mailbox *mailbox)
{
	if (mailbox)
		__atomic_store_n(&mailbox->request_state, BRIDGE_UNWANTED,
				 __ATOMIC_RELEASE);
}
