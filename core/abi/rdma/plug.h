/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Not in Linux: what a test does to the machine from outside. */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Removes a device that --device added, as if it were pulled out, and returns
 * when it has gone: after its clients' remove functions, and after the last
 * ib_device_put(). The caller needs no reference, and must hold none. Gives
 * -ENODEV for any other device, and for one that is going already.
 */
int verbsim_unplug(struct ib_device *device);

#ifdef __cplusplus
}
#endif
