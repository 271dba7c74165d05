// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The GCC plugin with which `exec` can say where a Linux tree's RDMA core came up with an error. It adds a call
// wherever a function assigns, returns or passes on a constant that is an error number, or a completion's error status.
// It works before optimisation, while each is still in its own line.
#include <string>
#include <string_view>

// GCC's headers include nothing for themselves, and forbid names that the standard ones use.
// clang-format off
#include <gcc-plugin.h>
#include <plugin-version.h>
#include <backend.h>
#include <tree.h>
#include <gimple.h>
#include <tree-pass.h>
#include <context.h>
#include <gimple-iterator.h>
// clang-format on

int plugin_is_GPL_compatible;  // NOLINT(readability-identifier-naming): GCC looks for it.

namespace verbsim::check {
namespace {

/// ENOTSUPP is the last that a program can see.
constexpr int last_error_number = 524;

gcall* note(const char* name, tree argument) {
    return gimple_build_call(
        build_fn_decl(name, build_function_type_list(void_type_node, TREE_TYPE(argument), NULL_TREE)), 1, argument);
}

/// The enumerator's name, if it is an error status other than a flush.
std::string_view failed_status(tree type, HOST_WIDE_INT value) {
    tree tag = TYPE_NAME(TYPE_MAIN_VARIANT(type));
    if (TREE_CODE(type) != ENUMERAL_TYPE || tag == NULL_TREE || TREE_CODE(tag) != IDENTIFIER_NODE ||
        !std::string_view(IDENTIFIER_POINTER(tag)).ends_with("_wc_status")) {
        return {};
    }
    for (tree entry = TYPE_VALUES(TYPE_MAIN_VARIANT(type)); entry != NULL_TREE; entry = TREE_CHAIN(entry)) {
        tree number = TREE_CODE(TREE_VALUE(entry)) == CONST_DECL ? DECL_INITIAL(TREE_VALUE(entry)) : TREE_VALUE(entry);
        const std::string_view name = IDENTIFIER_POINTER(TREE_PURPOSE(entry));
        if (tree_to_shwi(number) == value && name.ends_with("_ERR") && !name.ends_with("_FLUSH_ERR")) {
            return name;
        }
    }
    return {};
}

/// The call for a constant that is given to something of that type, or null.
gcall* note_for(tree operand, tree type) {
    if (TREE_CODE(operand) != INTEGER_CST || !tree_fits_shwi_p(operand)) {
        return nullptr;
    }
    const HOST_WIDE_INT value = tree_to_shwi(operand);
    if (value < 0 && value >= -last_error_number) {
        return note("verbsim_note_error", build_int_cst(integer_type_node, -value));
    }
    const std::string status(failed_status(type, value));
    return status.empty()
               ? nullptr
               : note("verbsim_note_failed_request", build_string_literal(status.size() + 1, status.c_str()));
}

gcall* note_for(gimple* statement) {
    if (gimple_assign_single_p(statement)) {
        return note_for(gimple_assign_rhs1(statement), TREE_TYPE(gimple_assign_lhs(statement)));
    }
    if (!is_gimple_call(statement) || gimple_call_internal_p(statement) || gimple_call_builtin_p(statement)) {
        return nullptr;
    }
    tree parameter = TYPE_ARG_TYPES(gimple_call_fntype(statement));
    for (unsigned index = 0; index < gimple_call_num_args(statement) && parameter != NULL_TREE;
         ++index, parameter = TREE_CHAIN(parameter)) {
        if (gcall* call = note_for(gimple_call_arg(statement, index), TREE_VALUE(parameter))) {
            return call;
        }
    }
    return nullptr;
}

class ErrorPass final : public gimple_opt_pass {
public:
    ErrorPass() : gimple_opt_pass({GIMPLE_PASS, "verbsim_errors", OPTGROUP_NONE, TV_NONE, PROP_cfg, 0, 0, 0, 0}, g) {}

    /// Linux's compile-time checks need the functions of its general headers to stay as they are.
    bool gate(function* body) override {
        const std::string_view file = DECL_SOURCE_FILE(body->decl);
        return file.find("drivers/infiniband/") != std::string_view::npos ||
               file.find("include/rdma/") != std::string_view::npos;
    }

    unsigned execute(function* body) override {
        basic_block code = nullptr;
        FOR_EACH_BB_FN(code, body) {
            for (gimple_stmt_iterator at = gsi_start_bb(code); !gsi_end_p(at); gsi_next(&at)) {
                if (gcall* call = note_for(gsi_stmt(at))) {
                    gimple_set_location(call, gimple_location(gsi_stmt(at)));
                    gsi_insert_before(&at, call, GSI_SAME_STMT);
                }
            }
        }
        return 0;
    }
};

}  // namespace
}  // namespace verbsim::check

int plugin_init(plugin_name_args* plugin, plugin_gcc_version* version) {
    register_pass_info pass{new verbsim::check::ErrorPass, "cfg", 1, PASS_POS_INSERT_AFTER};
    register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
    return plugin_default_version_check(version, &gcc_version) ? 0 : 1;
}
