/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* What a module's own image tells the loader. */

enum { MODULE_NAME_LEN = 56 };

struct module {
	char name[MODULE_NAME_LEN];
};

/* Each ends in the word that module_param() takes. */
enum verbsim_parameter_type {
	verbsim_parameter_byte,
	verbsim_parameter_short,
	verbsim_parameter_ushort,
	verbsim_parameter_int,
	verbsim_parameter_uint,
	verbsim_parameter_hexint,
	verbsim_parameter_long,
	verbsim_parameter_ulong,
	verbsim_parameter_ullong,
	verbsim_parameter_bool,
	verbsim_parameter_invbool,
	verbsim_parameter_bint,
	verbsim_parameter_charp,
	verbsim_parameter_string,
};

/* The loader finds these by their symbols, which start with __verbsim_parameter_. */
struct verbsim_parameter {
	const char *name;
	enum verbsim_parameter_type type;
	/* Elements of an array, bytes of a string, or 0 for a single value. */
	unsigned int capacity;
	void *value;
	/* Takes the number of elements given for an array; may be null. */
	unsigned int *count;
};
