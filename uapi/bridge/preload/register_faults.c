// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A plain load or store of a card's registers faults, and is carried out here. The
 * fault gives the address, so only the rest of the instruction is decoded.
 */
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "uapi/bridge/preload/preload.h"

enum { REX_R = 0x4, REX_W = 0x8, TWO_BYTES = 0x0f00 };

struct instruction {
	unsigned int opcode, rex, reg;
	/* The last of 0x66, 0xf2 and 0xf3. */
	unsigned int prefix;
	/* What follows the operand in memory. */
	const uint8_t *rest;
};

static struct instruction decode(const uint8_t *code)
{
	struct instruction decoded = { 0 };
	unsigned int mode, base;

	while (*code == 0x66 || *code == 0xf2 || *code == 0xf3)
		decoded.prefix = *code++;
	if ((*code & 0xf0) == 0x40)
		decoded.rex = *code++;
	if (*code == 0x0f) {
		decoded.opcode = TWO_BYTES;
		code++;
	}
	decoded.opcode |= *code++;
	decoded.reg = (*code >> 3 & 7) | (decoded.rex & REX_R ? 8 : 0);
	mode = *code >> 6;
	base = *code++ & 7;
	if (base == 4)
		base = *code++ & 7;
	decoded.rest = code + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
	return decoded;
}

/* Where an operand of that size lies among the saved registers. */
static void *general_register(mcontext_t *context,
			      const struct instruction *decoded,
			      unsigned int bytes)
{
	static const int places[] = { REG_RAX, REG_RCX, REG_RDX, REG_RBX,
				      REG_RSP, REG_RBP, REG_RSI, REG_RDI,
				      REG_R8,  REG_R9,	REG_R10, REG_R11,
				      REG_R12, REG_R13, REG_R14, REG_R15 };

	if (bytes == 1 && !decoded->rex && decoded->reg >= 4)
		return (char *)&context->gregs[places[decoded->reg - 4]] + 1;
	return &context->gregs[places[decoded->reg]];
}

/* A model takes at most 8 bytes at a time. */
static void store(char *address, const void *from, unsigned int bytes)
{
	for (unsigned int done = 0; done < bytes; done += 8) {
		const unsigned int step = bytes < 8 ? bytes : 8;
		uint64_t value = 0;

		memcpy(&value, (const char *)from + done, step);
		verbsim_mmio_write(address + done, step, value);
	}
}

static int64_t with_sign(uint64_t value, unsigned int bytes)
{
	return (int64_t)(value << (64 - 8 * bytes)) >> (64 - 8 * bytes);
}

static void load(mcontext_t *context, const struct instruction *decoded,
		 unsigned int width, const char *address, unsigned int bytes,
		 bool is_signed)
{
	uint64_t value = verbsim_mmio_read(address, bytes);

	if (is_signed)
		value = with_sign(value, bytes);
	/* Writing half of a register clears its other half. */
	if (width == 4)
		value = (uint32_t)value;
	memcpy(general_register(context, decoded, width), &value,
	       width == 4 ? 8 : width);
}

/* False for an instruction that is no move. */
static bool emulate(mcontext_t *context, char *address)
{
	struct instruction decoded =
		decode((const uint8_t *)context->gregs[REG_RIP]);
	const unsigned int width = decoded.rex & REX_W	  ? 8 :
				   decoded.prefix == 0x66 ? 2 :
							    4;
	const unsigned int bytes = decoded.opcode & 1 ? width : 1;
	const void *vector = &context->fpregs->_xmm[decoded.reg];
	int64_t immediate = 0;

	switch (decoded.opcode) {
	case 0x88: /* mov */
	case 0x89:
	case TWO_BYTES | 0xc3: /* movnti */
		store(address, general_register(context, &decoded, bytes),
		      bytes);
		break;
	case 0xc6: /* mov of an immediate */
	case 0xc7:
		memcpy(&immediate, decoded.rest, bytes < 4 ? bytes : 4);
		decoded.rest += bytes < 4 ? bytes : 4;
		immediate = with_sign(immediate, 4);
		store(address, &immediate, bytes);
		break;
	case 0x8a: /* mov */
	case 0x8b:
		load(context, &decoded, bytes, address, bytes, false);
		break;
	case 0x63: /* movsxd */
		load(context, &decoded, width, address, 4, true);
		break;
	case TWO_BYTES | 0xb6: /* movzx */
	case TWO_BYTES | 0xb7:
	case TWO_BYTES | 0xbe: /* movsx */
	case TWO_BYTES | 0xbf:
		load(context, &decoded, width, address,
		     1 + (decoded.opcode & 1), decoded.opcode & 8);
		break;
	case TWO_BYTES | 0x11: /* movups, movss, movsd */
		store(address, vector,
		      decoded.prefix == 0xf3 ? 4 :
		      decoded.prefix == 0xf2 ? 8 :
					       16);
		break;
	case TWO_BYTES | 0x29: /* movaps */
	case TWO_BYTES | 0x2b: /* movntps */
		store(address, vector, 16);
		break;
	/* With no prefix these are MMX's. */
	case TWO_BYTES | 0x7f: /* movdqa, movdqu */
	case TWO_BYTES | 0xe7: /* movntdq */
	case TWO_BYTES | 0xd6: /* movq */
		if (!decoded.prefix)
			return false;
		store(address, vector,
		      decoded.opcode == (TWO_BYTES | 0xd6) ? 8 : 16);
		break;
	case TWO_BYTES | 0x7e: /* movd */
		if (decoded.prefix != 0x66)
			return false;
		store(address, vector, width == 8 ? 8 : 4);
		break;
	default:
		return false;
	}
	context->gregs[REG_RIP] = (greg_t)decoded.rest;
	return true;
}

DECLARE_NEXT(sigaction);
#define host_sigaction ((__typeof__(&sigaction))NEXT_ADDRESS(sigaction))

static atomic_bool is_catching;
static struct sigaction programs_action;

static void on_fault(int signal, siginfo_t *details, void *context)
{
	static const char complaint[] =
		"verbsim: only a plain move can reach a card's registers\n";
	const unsigned long by_a_write = 2;
	mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
	const struct sigaction action = programs_action;

	if (details->si_code > 0 &&
	    are_registers((uintptr_t)details->si_addr,
			  registers->gregs[REG_ERR] & by_a_write)) {
		if (emulate(registers, details->si_addr))
			return;
		syscall(SYS_write, STDERR_FILENO, complaint,
			sizeof(complaint) - 1);
	}
	if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
		host_sigaction(SIGSEGV, &action, NULL);
		raise(SIGSEGV);
		return;
	}
	if (action.sa_flags & SA_RESETHAND)
		programs_action.sa_handler = SIG_DFL;
	action.sa_sigaction(signal, details, context);
}

void catch_register_faults(void)
{
	const struct sigaction ours = {
		.sa_sigaction = on_fault,
		.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART,
	};

	if (!atomic_exchange(&is_catching, true))
		host_sigaction(SIGSEGV, &ours, &programs_action);
}

bool keep_fault_action(const struct sigaction *action, struct sigaction *old)
{
	const struct sigaction before = programs_action;

	if (!is_catching)
		return false;
	if (action && owns_memory())
		programs_action = *action;
	if (old)
		*old = before;
	return true;
}
