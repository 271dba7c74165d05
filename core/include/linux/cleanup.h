/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Variables that release what they hold when they go out of scope. */

#include <linux/compiler.h>
#include <linux/stddef.h>

#define DEFINE_FREE(name, type, release)                          \
	static __always_inline void __free_##name(void *variable) \
	{                                                         \
		type _T = *(type *)variable;                      \
		release;                                          \
	}
#define __free(name) __cleanup(__free_##name)
#define no_free_ptr(pointer)                    \
	({                                      \
		__auto_type __kept = (pointer); \
		(pointer) = NULL;               \
		__kept;                         \
	})
#define return_ptr(pointer) return no_free_ptr(pointer)

/* clang-format off */
#define DEFINE_CLASS(name, type, leave, enter, ...) \
	typedef type class_##name##_t; \
	static __always_inline type class_##name##_constructor(__VA_ARGS__) { return enter; } \
	static __always_inline void class_##name##_destructor(type *variable) \
	{ type _T __maybe_unused = *variable; leave; }

#define DEFINE_GUARD(name, type, take, drop) \
	DEFINE_CLASS(name, type, if (_T) { drop; }, ({ take; _T; }), type _T)

/* The variant holds nothing, and is NULL, if @taken is false. */
#define DEFINE_GUARD_COND(name, variant, taken) \
	DEFINE_CLASS(name##variant, class_##name##_t, class_##name##_destructor(&_T), \
		     _T && (taken) ? _T : NULL, class_##name##_t _T)

/* Here _T points at a structure with the lock and any further members. */
#define __DEFINE_LOCK_GUARD(name, type, parameter, value, take, drop, ...) \
	typedef struct { type *lock; __VA_ARGS__; } class_##name##_t; \
	static __always_inline class_##name##_t class_##name##_constructor(parameter) \
	{ class_##name##_t held = { value }, *_T __maybe_unused = &held; take; return held; } \
	static __always_inline void class_##name##_destructor(class_##name##_t *_T) { drop; }
#define DEFINE_LOCK_GUARD_0(name, ...) __DEFINE_LOCK_GUARD(name, void, void, (void *)1, __VA_ARGS__)
#define DEFINE_LOCK_GUARD_1(name, type, ...) __DEFINE_LOCK_GUARD(name, type, type *lock, lock, __VA_ARGS__)

#define CLASS(name, variable) \
	class_##name##_t variable __cleanup(class_##name##_destructor) = class_##name##_constructor
#define guard(name) CLASS(name, __UNIQUE_ID(guard))

/* Every guard starts with a pointer that is NULL if it holds nothing. */
#define __guard_holds(variable) (*(void **)&(variable) != NULL)
#define __scoped_guard(name, arguments, test, done) \
	for (CLASS(name, scope) arguments; test; ({ goto done; })) \
		if (0) { done: break; } else
#define scoped_guard(name, ...) \
	__scoped_guard(name, (__VA_ARGS__), __guard_holds(scope), __UNIQUE_ID(done))
#define scoped_cond_guard(name, otherwise, ...) \
	__scoped_guard(name, (__VA_ARGS__), , __UNIQUE_ID(done)) \
		if (!__guard_holds(scope)) { otherwise; } else
/* clang-format on */
