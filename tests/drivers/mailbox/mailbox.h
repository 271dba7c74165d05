/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * A device with one register, which takes the address of these words. It looks
 * at them once, and if they hold a question, it doubles that.
 */
enum { MAILBOX_VENDOR = 0x1b36, MAILBOX_DEVICE = 0x7002 };

enum {
	MAILBOX_QUESTION,
	MAILBOX_ASKED,
	MAILBOX_ANSWER,
	MAILBOX_ANSWERED,
	MAILBOX_WORDS
};
