// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string_view>

#include "core/kernel/fs/file.hpp"

namespace verbsim::kernel {

/// An open sysfs file. It does not keep its device from going: after that it gives -ENODEV. `access` is O_RDONLY,
/// O_WRONLY or O_RDWR.
File* open_attribute(std::string_view path, int access);

}  // namespace verbsim::kernel
