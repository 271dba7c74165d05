// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The pass that shows the memory model which loads are free of address dependencies. The model takes the value of any
// other load to lead to every later address, so what this pass leaves alone is merely ordered more than it need be.
//
// A plain load whose value is only tested or printed gets a hook of another name. So does every marked load, and a call
// is planted before each statement where its value forms an address or leaves the function. An atomic update is marked
// if its result is not used.
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/check/memory/layout.hpp"

// clang-format off
#include <gcc-plugin.h>
#include <backend.h>
#include <tree.h>
#include <gimple.h>
#include <tree-pass.h>
#include <ssa.h>
#include <stringpool.h>
#include <attribs.h>
#include <context.h>
#include <gimple-iterator.h>
#include <tree-into-ssa.h>
// clang-format on

namespace verbsim::check {
namespace {

std::string_view callee_of(const gimple* statement) {
    tree callee = statement != nullptr && is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    std::string_view name =
        callee != NULL_TREE && DECL_NAME(callee) != NULL_TREE ? IDENTIFIER_POINTER(DECL_NAME(callee)) : "";
    constexpr std::string_view builtin = "__builtin_";
    return name.starts_with(builtin) ? name.substr(builtin.size()) : name;
}

gimple* statement_beside(gimple* statement, void (*move)(gimple_stmt_iterator*)) {
    gimple_stmt_iterator at = gsi_for_stmt(statement);
    move(&at);
    return gsi_end_p(at) ? nullptr : gsi_stmt(at);
}

/// Whether the statement only computes its result, in a register, from `operand`, or prints that number.
bool only_computes(gimple* statement, tree operand) {
    tree result = gimple_code(statement) == GIMPLE_PHI ? gimple_phi_result(statement) : gimple_get_lhs(statement);
    if (result != NULL_TREE && TREE_CODE(result) != SSA_NAME) {
        return false;
    }
    if (is_gimple_call(statement)) {
        tree callee = gimple_call_fndecl(statement);
        return gimple_vuse(statement) == NULL_TREE ||
               (callee != NULL_TREE && !POINTER_TYPE_P(TREE_TYPE(operand)) &&
                lookup_attribute("format", TYPE_ATTRIBUTES(TREE_TYPE(callee))) != NULL_TREE);
    }
    return gimple_code(statement) == GIMPLE_PHI || (is_gimple_assign(statement) && gimple_vuse(statement) == NULL_TREE);
}

/// The statements at which `value`, or anything computed from it, may come to form an address.
std::vector<gimple*> uses_beyond_tests(tree value) {
    std::vector<gimple*> uses;
    // A value, and whether it comes from a comparison.
    std::set<std::pair<tree, bool>> seen{{value, TREE_CODE(TREE_TYPE(value)) == BOOLEAN_TYPE}};
    for (std::vector left(seen.begin(), seen.end()); !left.empty();) {
        const auto [name, is_truth] = left.back();
        left.pop_back();
        imm_use_iterator iterator;
        use_operand_p use = nullptr;
        FOR_EACH_IMM_USE_FAST(use, iterator, name) {
            gimple* user = USE_STMT(use);
            const auto code = gimple_code(user);
            if (code == GIMPLE_DEBUG || code == GIMPLE_COND || code == GIMPLE_SWITCH) {
                continue;
            }
            if (only_computes(user, name)) {
                const std::pair result(code == GIMPLE_PHI ? gimple_phi_result(user) : gimple_get_lhs(user),
                                       is_truth || (is_gimple_assign(user) &&
                                                    TREE_CODE_CLASS(gimple_assign_rhs_code(user)) == tcc_comparison));
                if (result.first != NULL_TREE && seen.insert(result).second) {
                    left.push_back(result);
                }
            } else if (!is_truth || callee_of(user).starts_with("__tsan") || callee_of(user).starts_with("__verbsim")) {
                // A truth value is not followed out of the function: the kernel's rules rest no dependency on one.
                uses.push_back(user);
            }
        }
    }
    return uses;
}

/// The value of the load whose hook this is; null if it is no load into a register.
tree value_loaded_by(gimple* hook) {
    if (callee_of(hook).starts_with("__tsan_atomic")) {
        return gimple_call_lhs(hook);
    }
    gimple* load = statement_beside(hook, gsi_next_nondebug);
    return load != nullptr && gimple_assign_load_p(load) ? gimple_assign_lhs(load) : NULL_TREE;
}

void plant_before(gimple* use) {
    const std::string_view before = callee_of(statement_beside(use, gsi_prev_nondebug));
    const bool is_hooked_store = is_gimple_assign(use) && gimple_store_p(use) &&
                                 (before.starts_with("__tsan_write") || before.starts_with("__tsan_volatile_write"));
    // An access at a dependent address has a hook, which is a use too, and has had its call.
    if (gimple_assign_load_p(use) && before.find("read") != std::string_view::npos && before.starts_with("__")) {
        return;
    }
    tree type = build_function_type_list(void_type_node, NULL_TREE);
    gcall* call = gimple_build_call(
        build_fn_decl(is_hooked_store ? "__verbsim_depend_through_store" : "__verbsim_depend", type), 0);
    gimple_set_location(call, gimple_location(use));
    gimple_stmt_iterator at = gsi_for_stmt(use);
    gsi_insert_before(&at, call, GSI_SAME_STMT);
}

void relax_update(gcall* hook) {
    tree result = gimple_call_lhs(hook);
    tree order = gimple_call_arg(hook, 2);
    const bool is_unused = result == NULL_TREE || (TREE_CODE(result) == SSA_NAME && has_zero_uses(result));
    if (is_unused && tree_fits_shwi_p(order) &&
        (tree_to_shwi(order) == __ATOMIC_RELAXED || tree_to_shwi(order) == __ATOMIC_RELEASE)) {
        gimple_call_set_arg(hook, 2,
                            build_int_cst(integer_type_node, tree_to_shwi(order) | order_without_dependencies));
        update_stmt(hook);
    }
}

/// Adds to `uses` the statements that need a call before them.
void relax(gcall* hook, std::vector<gimple*>& uses) {
    const std::string_view name = callee_of(hook);
    if (name.starts_with("__tsan_atomic") && name.find("_fetch_") != std::string_view::npos) {
        relax_update(hook);
        return;
    }
    const bool is_atomic = name.starts_with("__tsan_atomic") && name.ends_with("_load");
    const bool is_plain = name.starts_with("__tsan_read") && !name.ends_with("range");
    tree value = is_atomic || is_plain || name.starts_with("__tsan_volatile_read") ? value_loaded_by(hook) : NULL_TREE;
    if (value == NULL_TREE || TREE_CODE(value) != SSA_NAME || (is_atomic && !integer_zerop(gimple_call_arg(hook, 1)))) {
        return;
    }
    const std::vector<gimple*> own_uses = uses_beyond_tests(value);
    if (is_plain && !own_uses.empty()) {
        return;
    }
    uses.insert(uses.end(), own_uses.begin(), own_uses.end());
    if (is_atomic) {
        gimple_call_set_arg(hook, 1, build_int_cst(integer_type_node, order_without_dependencies));
    } else {
        const std::string relaxed = "__verbsim_relaxed" + std::string(name.substr(std::string_view("__tsan").size()));
        gimple_call_set_fndecl(hook, build_fn_decl(relaxed.c_str(), TREE_TYPE(gimple_call_fndecl(hook))));
    }
    update_stmt(hook);
}

class DependencyPass final : public gimple_opt_pass {
public:
    DependencyPass()
        : gimple_opt_pass({GIMPLE_PASS, "verbsim_dependencies", OPTGROUP_NONE, TV_NONE, PROP_ssa | PROP_cfg}, g) {}

    unsigned execute(function* body) override {
        std::vector<gimple*> uses;
        basic_block code = nullptr;
        FOR_EACH_BB_FN(code, body) {
            for (gimple_stmt_iterator at = gsi_start_bb(code); !gsi_end_p(at); gsi_next(&at)) {
                if (auto* call = dyn_cast<gcall*>(gsi_stmt(at))) {
                    relax(call, uses);
                }
            }
        }
        std::set<gimple*> done;
        for (gimple* use : uses) {
            if (done.insert(use).second) {
                plant_before(use);
            }
        }
        mark_virtual_operands_for_renaming(body);
        return TODO_update_ssa_only_virtuals;
    }
};

}  // namespace

opt_pass* make_dependency_pass() {
    return new DependencyPass;
}

}  // namespace verbsim::check
