// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A program for the host. It is linked with the preloaded library's handler of
 * faults, and checks what that makes of each kind of move.
 */
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "uapi/bridge/preload/preload.h"

static char *page;
static char trace[128];
static sigjmp_buf way_back;

bool are_registers(uintptr_t address, bool for_writing)
{
	return address - (uintptr_t)page < 4096;
}

bool owns_memory(void)
{
	return true;
}

void *resolve_next(struct next_function *next)
{
	return dlsym(RTLD_DEFAULT, next->name);
}

uint64_t verbsim_mmio_read(const volatile void *address, unsigned int bytes)
{
	return 0x8182838485868788 >> (64 - 8 * bytes);
}

void verbsim_mmio_write(volatile void *address, unsigned int bytes,
			uint64_t value)
{
	sprintf(trace + strlen(trace), "%lx/%u=%lx ", (char *)address - page,
		bytes, value);
}

static void expect(const char *instruction, const char *wanted)
{
	if (strcmp(trace, wanted)) {
		printf("%s gives '%s', not '%s'\n", instruction, trace, wanted);
		exit(1);
	}
	trace[0] = 0;
}

/* RDI has the page and RSI has 2. RAX, R9 and both halves of XMM9 have 0x1122334455667788. */
#define TRY(instruction, wanted)                                      \
	do {                                                          \
		const uint64_t given = 0x1122334455667788;            \
		uint64_t rax = given;                                 \
		asm volatile("mov %%rax, %%r9; movq %%rax, %%xmm9;"   \
			     "punpcklqdq %%xmm9, %%xmm9;" instruction \
			     : "+a"(rax)                              \
			     : "D"(page), "S"(2L)                     \
			     : "r9", "xmm9", "memory");               \
		if (rax != given)                                     \
			sprintf(trace, "%lx", rax);                   \
		expect(instruction, wanted);                          \
	} while (0)

static void on_other_fault(int signal)
{
	siglongjmp(way_back, 1);
}

int main(void)
{
	page = mmap(NULL, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	catch_register_faults();

	TRY("mov %%al, (%%rdi)", "0/1=88 ");
	TRY("mov %%ah, 1(%%rdi)", "1/1=77 ");
	TRY("mov %%sil, 1(%%rdi)", "1/1=2 ");
	TRY("mov %%r9w, 0x200(%%rdi)", "200/2=7788 ");
	TRY("mov %%eax, 4(%%rdi,%%rsi,4)", "c/4=55667788 ");
	TRY("mov %%r9, (,%%rdi,1)", "0/8=1122334455667788 ");
	TRY("movnti %%eax, (%%rdi)", "0/4=55667788 ");
	TRY("movb $0x80, (%%rdi)", "0/1=80 ");
	TRY("movw $0x1234, 2(%%rdi)", "2/2=1234 ");
	TRY("movl $-2, 0x100(%%rdi)", "100/4=fffffffe ");
	TRY("movq $-2, (%%rdi)", "0/8=fffffffffffffffe ");
	TRY("movd %%xmm9, (%%rdi)", "0/4=55667788 ");
	TRY("movq %%xmm9, (%%rdi)", "0/8=1122334455667788 ");
	TRY("movaps %%xmm9, 16(%%rdi)",
	    "10/8=1122334455667788 18/8=1122334455667788 ");
	TRY("movdqu %%xmm9, (%%rdi)",
	    "0/8=1122334455667788 8/8=1122334455667788 ");

	TRY("mov (%%rdi), %%ah", "1122334455668188");
	TRY("mov (%%rdi), %%ax", "1122334455668182");
	TRY("mov (%%rdi), %%eax", "81828384");
	TRY("mov (%%rdi), %%rax", "8182838485868788");
	TRY("movzwl (%%rdi), %%eax", "8182");
	TRY("movsbl (%%rdi), %%eax", "ffffff81");
	TRY("movslq (%%rdi), %%rax", "ffffffff81828384");

	keep_fault_action(&(struct sigaction){ .sa_handler = on_other_fault },
			  NULL);
	if (!sigsetjmp(way_back, true))
		TRY("mov %%eax, 4096(%%rdi)", "the program's own handler");
	if (!sigsetjmp(way_back, true))
		TRY("incl (%%rdi)", "the program's own handler");
	TRY("mov %%al, (%%rdi)", "0/1=88 ");
	return 0;
}
