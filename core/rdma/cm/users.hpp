// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "core/abi/completion.h"
#include "core/abi/refcount.h"

namespace verbsim::rdma::cm {

/// The references to an object whose owner, who has the first, waits for the others before it frees the object.
/// It is inlined, so that a report names the function that uses it.
class Users {
public:
    [[gnu::always_inline]] void get() { refcount_inc(&count_); }

    [[gnu::always_inline]] void put() {
        if (refcount_dec_and_test(&count_)) {
            complete(&gone_);
        }
    }

    [[gnu::always_inline]] void put_and_wait() {
        if (!refcount_dec_and_test(&count_)) {
            wait_for_completion(&gone_);
        }
    }

private:
    refcount_t count_{{1}};
    completion gone_{};
};

}  // namespace verbsim::rdma::cm
