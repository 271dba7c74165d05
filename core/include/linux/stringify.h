/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#define __stringify_1(...) #__VA_ARGS__
#define __stringify(...) __stringify_1(__VA_ARGS__)
