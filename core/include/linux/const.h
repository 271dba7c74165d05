/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#define _AC(value, suffix) (value##suffix)
#define _AT(type, value) ((type)(value))
#define UL(value) _AC(value, UL)
#define ULL(value) _AC(value, ULL)
#define _BITUL(bit) (1UL << (bit))
#define _BITULL(bit) (1ULL << (bit))
