/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#define __verbsim_choose(one, relation, other)            \
	({                                                \
		__auto_type __one = (one);                \
		__auto_type __other = (other);            \
		__one relation __other ? __one : __other; \
	})
#define min(one, other) __verbsim_choose(one, <, other)
#define max(one, other) __verbsim_choose(one, >, other)
#define min_t(type, one, other) min((type)(one), (type)(other))
#define max_t(type, one, other) max((type)(one), (type)(other))
