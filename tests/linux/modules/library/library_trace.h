/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM library

#if !defined(LIBRARY_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define LIBRARY_TRACE_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(library_step,
	TP_PROTO(int step),
	TP_ARGS(step),
	TP_STRUCT__entry(__field(int, step)),
	TP_fast_assign(__entry->step = step;),
	TP_printk("step %d", __entry->step));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE library_trace
#include <trace/define_trace.h>
