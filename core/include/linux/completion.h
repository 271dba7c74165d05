/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/wait.h>

#include "../../abi/completion.h"

#define COMPLETION_INITIALIZER(name) \
	{                            \
		.self = &(name)      \
	}
#define COMPLETION_INITIALIZER_ONSTACK(name) \
	((struct completion)COMPLETION_INITIALIZER(name))
#define DECLARE_COMPLETION(name) \
	struct completion name = COMPLETION_INITIALIZER(name)
#define DECLARE_COMPLETION_ONSTACK DECLARE_COMPLETION

#define wait_for_completion_io wait_for_completion
#define wait_for_completion_io_timeout wait_for_completion_timeout
