// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The GCC plugin that shows the memory checker a module's variables. GCC refuses to run AddressSanitizer, which would
// do this, beside the ThreadSanitizer instrumentation that gives the hooks. It works after optimisation, so it changes
// neither what is inlined nor which accesses have hooks.
#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/check/memory/layout.hpp"

// GCC's headers include nothing for themselves, and forbid names that the standard ones use.
// clang-format off
#include <gcc-plugin.h>
#include <plugin-version.h>
#include <backend.h>
#include <rtl.h>
#include <tree.h>
#include <gimple.h>
#include <tree-pass.h>
#include <memmodel.h>
#include <ssa.h>
#include <stringpool.h>
#include <attribs.h>
#include <asan.h>
#include <emit-rtl.h>
#include <cgraph.h>
#include <context.h>
#include <diagnostic-core.h>
#include <explow.h>
#include <fold-const.h>
#include <gimple-iterator.h>
#include <output.h>
#include <tree-cfg.h>
#include <tree-into-ssa.h>
#include <varasm.h>
// clang-format on

int plugin_is_GPL_compatible;  // NOLINT(readability-identifier-naming): GCC looks for it.

namespace verbsim::check {
namespace {

constexpr unsigned stack_alignment_bytes = 16;
/// A return address and one saved register.
constexpr std::uint64_t least_frame_bytes = 16;
/// A smaller frame is not worth two calls, unless it has variables to guard or can recur.
constexpr std::uint64_t least_counted_bytes = 256;
/// An rcu_head, the smallest thing that the kernel holds on to.
constexpr std::uint64_t least_holder_bytes = 16;
/// A frame with such a variable meets the guard page.
constexpr std::uint64_t most_variable_bytes = 1U << 20U;

/// By DECL_UID.
std::set<unsigned> recursive_functions;
std::map<unsigned, StaticUse> special_statics;

std::uint64_t size_of(tree variable) {
    return tree_fits_uhwi_p(DECL_SIZE_UNIT(variable)) ? tree_to_uhwi(DECL_SIZE_UNIT(variable)) : 0;
}

std::string_view section_of(symtab_node* node) {
    return node->get_section() != nullptr ? node->get_section() : "";
}

template <class... Trees>
gcall* hook(const char* name, location_t place, Trees... arguments) {
    tree type = build_function_type_list(void_type_node, TREE_TYPE(arguments)..., NULL_TREE);
    gcall* call = gimple_build_call(build_fn_decl(name, type), sizeof...(arguments), arguments...);
    gimple_set_location(call, place);
    return call;
}

gcall* variable_hook(const char* name, location_t place, tree variable) {
    return hook(name, place, build_fold_addr_expr(variable),
                build_int_cst(size_type_node, static_cast<HOST_WIDE_INT>(size_of(variable))));
}

void call_on_entry(function* body, gcall* call) {
    gsi_insert_on_edge_immediate(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(body)), call);
}

/// The function's variables that live in its frame.
std::vector<tree> variables_in_memory(function* body) {
    std::vector<tree> variables;
    unsigned index = 0;
    tree variable = NULL_TREE;
    FOR_EACH_LOCAL_DECL(body, index, variable) {
        if (VAR_P(variable) && !is_global_var(variable) && !is_gimple_reg(variable) &&
            !DECL_HAS_VALUE_EXPR_P(variable) && !DECL_HARD_REGISTER(variable) && !DECL_RTL_SET_P(variable) &&
            size_of(variable) != 0) {
            variables.push_back(variable);
        }
    }
    return variables;
}

/// Scopes that are side by side share their memory.
std::uint64_t bytes_in_scope(tree scope, const std::vector<tree>& in_memory) {
    std::uint64_t bytes = 0;
    for (tree inner = BLOCK_SUBBLOCKS(scope); inner != NULL_TREE; inner = BLOCK_CHAIN(inner)) {
        bytes = std::max(bytes, bytes_in_scope(inner, in_memory));
    }
    for (tree variable = BLOCK_VARS(scope); variable != NULL_TREE; variable = DECL_CHAIN(variable)) {
        bytes += std::find(in_memory.begin(), in_memory.end(), variable) != in_memory.end() ? size_of(variable) : 0;
    }
    return bytes;
}

class Frame {
public:
    explicit Frame(function* body) : body_(body) {
        const std::vector<tree> in_memory = variables_in_memory(body);
        const std::uint64_t bytes = least_frame_bytes + bytes_in_scope(DECL_INITIAL(body->decl), in_memory);
        layout_.kernel_bytes = static_cast<std::uint32_t>(std::min(bytes, most_variable_bytes));
        layout_.irregular = body->calls_alloca;
        for (tree argument = DECL_ARGUMENTS(body->decl); argument != NULL_TREE; argument = DECL_CHAIN(argument)) {
            layout_.irregular |= TREE_ADDRESSABLE(argument);
        }
        layout_.block_bytes = frame_header_bytes;
        for (tree variable : in_memory) {
            if (TREE_ADDRESSABLE(variable)) {
                add(variable);
            }
        }
        layout_.block_bytes += guarded_.empty() ? 0 : variable_red_zone_bytes;
        layout_.variables = static_cast<std::uint32_t>(guarded_.size());
    }

    static bool can_guard(tree variable) {
        return DECL_ALIGN_UNIT(variable) <= stack_alignment_bytes && size_of(variable) <= most_variable_bytes;
    }

    [[nodiscard]] bool needs_hooks() const {
        return !guarded_.empty() || layout_.irregular != 0 || layout_.kernel_bytes >= least_counted_bytes ||
               recursive_functions.contains(DECL_UID(body_->decl));
    }

    void instrument() {
        tree block = place_variables();
        const std::string text = description();
        call_on_entry(body_, hook("__verbsim_enter_frame", DECL_SOURCE_LOCATION(body_->decl),
                                  build_fold_addr_expr(block), build_string_literal(text.size(), text.data())));
        basic_block code = nullptr;
        FOR_EACH_BB_FN(code, body_) {
            gimple_stmt_iterator last = gsi_last_bb(code);
            if (!gsi_end_p(last) && gimple_code(gsi_stmt(last)) == GIMPLE_RETURN) {
                gsi_insert_before(&last, hook("__verbsim_leave_frame", body_->function_end_locus), GSI_SAME_STMT);
            } else {
                mark_ends_of_scopes(code);
            }
        }
    }

private:
    struct Guarded {
        tree variable;
        std::uint32_t offset;
    };

    void add(tree variable) {
        if (!can_guard(variable)) {
            layout_.irregular = 1;
            return;
        }
        guarded_.push_back({variable, layout_.block_bytes + variable_red_zone_bytes});
        layout_.block_bytes = guarded_.back().offset + ROUND_UP(size_of(variable), stack_alignment_bytes);
    }

    /// GCC lays out only the variables that have no place yet. Returns one that stands for the whole block.
    tree place_variables() {
        rtx memory = assign_stack_local(BLKmode, layout_.block_bytes, stack_alignment_bytes * BITS_PER_UNIT);
        const auto place = [&](tree variable, std::uint32_t offset) {
            rtx slot = gen_rtx_MEM(DECL_MODE(variable), plus_constant(Pmode, XEXP(memory, 0), offset));
            set_mem_attributes(slot, variable, 1);
            SET_DECL_RTL(variable, slot);
        };
        for (const Guarded& each : guarded_) {
            place(each.variable, each.offset);
        }
        tree block = create_tmp_var(build_array_type_nelts(char_type_node, layout_.block_bytes));
        TREE_ADDRESSABLE(block) = 1;
        place(block, 0);
        return block;
    }

    [[nodiscard]] std::string description() const {
        std::string text(reinterpret_cast<const char*>(&layout_), sizeof(layout_));
        std::string names;
        for (const auto& [variable, offset] : guarded_) {
            const std::size_t name_offset = sizeof(layout_) + guarded_.size() * sizeof(StackVariable) + names.size();
            const StackVariable entry{offset, static_cast<std::uint32_t>(size_of(variable)),
                                      static_cast<std::uint32_t>(name_offset)};
            text.append(reinterpret_cast<const char*>(&entry), sizeof(entry));
            names += DECL_NAME(variable) != NULL_TREE ? IDENTIFIER_POINTER(DECL_NAME(variable)) : "";
            names += '\0';
        }
        return text + names;
    }

    /// A function that has been inlined has no return of its own.
    void mark_ends_of_scopes(basic_block code) const {
        location_t place = body_->function_end_locus;
        for (gimple_stmt_iterator at = gsi_start_bb(code); !gsi_end_p(at); gsi_next(&at)) {
            gimple* statement = gsi_stmt(at);
            place = gimple_has_location(statement) ? gimple_location(statement) : place;
            tree ended = gimple_clobber_p(statement) ? gimple_assign_lhs(statement) : NULL_TREE;
            const auto is_ended = [&](const Guarded& each) { return each.variable == ended; };
            if (std::any_of(guarded_.begin(), guarded_.end(), is_ended) && size_of(ended) >= least_holder_bytes) {
                gsi_insert_before(&at, variable_hook("__verbsim_end_variable", place, ended), GSI_SAME_STMT);
            }
        }
    }

    function* body_;
    FrameLayout layout_{};
    std::vector<Guarded> guarded_;
};

/// The variable in memory to which the statement gives its first value, for want of an initialiser; or null.
tree uninitialised_variable(gimple* statement, const std::vector<tree>& in_memory) {
    tree variable = gimple_get_lhs(statement);
    if (gimple_assign_single_p(statement) && TREE_CODE(gimple_assign_rhs1(statement)) == SSA_NAME) {
        statement = SSA_NAME_DEF_STMT(gimple_assign_rhs1(statement));
    }
    const bool is_fit = gimple_call_internal_p(statement, IFN_DEFERRED_INIT) &&
                        std::find(in_memory.begin(), in_memory.end(), variable) != in_memory.end() &&
                        Frame::can_guard(variable);
    return is_fit ? variable : NULL_TREE;
}

/// -ftrivial-auto-var-init marks where each such variable begins, but its own pattern leaves padding zeroed.
void poison_uninitialised_variables(function* body) {
    const std::vector<tree> in_memory = variables_in_memory(body);
    basic_block code = nullptr;
    FOR_EACH_BB_FN(code, body) {
        for (gimple_stmt_iterator at = gsi_start_bb(code); !gsi_end_p(at); gsi_next(&at)) {
            if (tree variable = uninitialised_variable(gsi_stmt(at), in_memory)) {
                TREE_ADDRESSABLE(variable) = 1;
                gsi_insert_after(&at,
                                 variable_hook("__verbsim_fresh_variable", gimple_location(gsi_stmt(at)), variable),
                                 GSI_NEW_STMT);
            }
        }
    }
}

/// Whether the statement is the store of `word |= bits`.
bool sets_bits(gimple* store) {
    const auto definition = [](tree value) {
        return TREE_CODE(value) == SSA_NAME ? SSA_NAME_DEF_STMT(value) : nullptr;
    };
    const auto loads_the_word = [&](tree value) {
        gimple* load = definition(value);
        return load != nullptr && gimple_assign_load_p(load) &&
               operand_equal_p(gimple_assign_rhs1(load), gimple_assign_lhs(store));
    };
    gimple* merge = gimple_assign_single_p(store) ? definition(gimple_assign_rhs1(store)) : nullptr;
    return merge != nullptr && is_gimple_assign(merge) && gimple_assign_rhs_code(merge) == BIT_IOR_EXPR &&
           (loads_the_word(gimple_assign_rhs1(merge)) || loads_the_word(gimple_assign_rhs2(merge)));
}

/// Such a store initialises nothing, so it gets a hook of another name.
void mark_setting_of_bits(function* body) {
    basic_block code = nullptr;
    FOR_EACH_BB_FN(code, body) {
        gcall* before = nullptr;
        const char* name = nullptr;
        for (gimple_stmt_iterator at = gsi_start_nondebug_bb(code); !gsi_end_p(at); gsi_next_nondebug(&at)) {
            gimple* statement = gsi_stmt(at);
            const bool is_short = gimple_call_builtin_p(statement, BUILT_IN_TSAN_WRITE4);
            if (is_short || gimple_call_builtin_p(statement, BUILT_IN_TSAN_WRITE8)) {
                before = as_a<gcall*>(statement);
                name = is_short ? "__verbsim_set_bits4" : "__verbsim_set_bits8";
            } else if (gimple_store_p(statement)) {
                if (before != nullptr && sets_bits(statement)) {
                    gimple_call_set_fndecl(before, build_fn_decl(name, TREE_TYPE(gimple_call_fndecl(before))));
                }
                before = nullptr;
            }
        }
    }
}

/// The code may be freed before the function starts, or while it waits in a call.
void instrument_init_function(function* body) {
    constexpr const char* name = "__verbsim_in_init_text";
    basic_block code = nullptr;
    FOR_EACH_BB_FN(code, body) {
        for (gimple_stmt_iterator at = gsi_start_bb(code); !gsi_end_p(at); gsi_next(&at)) {
            gimple* statement = gsi_stmt(at);
            if (!is_gimple_call(statement) || gimple_call_internal_p(statement) || stmt_ends_bb_p(statement)) {
                continue;
            }
            if (tree callee = gimple_call_fndecl(statement); callee == NULL_TREE || !fndecl_built_in_p(callee)) {
                gsi_insert_after(&at, hook(name, gimple_location(statement)), GSI_NEW_STMT);
            }
        }
    }
    call_on_entry(body, hook(name, DECL_SOURCE_LOCATION(body->decl)));
}

class FramePass final : public gimple_opt_pass {
public:
    FramePass() : gimple_opt_pass({GIMPLE_PASS, "verbsim", OPTGROUP_NONE, TV_NONE, PROP_ssa | PROP_cfg}, g) {}

    unsigned execute(function* body) override {
        if (cgraph_node* node = cgraph_node::get(body->decl); section_of(node) == ".init.text") {
            node->set_section(static_cast<const char*>(nullptr));
            instrument_init_function(body);
        }
        if (sanitize_flags_p(SANITIZE_THREAD, body->decl)) {
            poison_uninitialised_variables(body);
            mark_setting_of_bits(body);
        }
        if (Frame frame(body); frame.needs_hooks()) {
            frame.instrument();
        }
        mark_virtual_operands_for_renaming(body);
        return TODO_update_ssa_only_virtuals;
    }
};

bool reaches(cgraph_node* from, cgraph_node* goal, std::set<cgraph_node*>& seen) {
    for (cgraph_edge* edge = from->callees; edge != nullptr; edge = edge->next_callee) {
        cgraph_node* callee = edge->callee->ultimate_alias_target();
        if (callee == goal || (callee->definition && seen.insert(callee).second && reaches(callee, goal, seen))) {
            return true;
        }
    }
    return false;
}

/// Each variable gets a section of its own, at whose end its red zone goes.
void before_output(void* /*event*/, void* /*user*/) {
    flag_data_sections = 1;
    cgraph_node* node = nullptr;
    FOR_EACH_DEFINED_FUNCTION(node) {
        if (std::set<cgraph_node*> seen; reaches(node, node, seen)) {
            recursive_functions.insert(DECL_UID(node->decl));
        }
    }
    varpool_node* variable = nullptr;
    FOR_EACH_DEFINED_VARIABLE(variable) {
        const std::string_view section = section_of(variable);
        const bool is_init = section == ".init.data" || section == ".init.rodata";
        if (!variable->alias && (is_init || section == ".data..ro_after_init")) {
            special_statics[DECL_UID(variable->decl)] =
                is_init ? StaticUse::until_init_returns : StaticUse::read_only_after_init;
            variable->set_section(static_cast<const char*>(nullptr));
        }
    }
}

void after_output(void* /*event*/, void* /*user*/) {
    if (seen_error() || asm_out_file == nullptr) {
        return;
    }
    varpool_node* node = nullptr;
    FOR_EACH_DEFINED_VARIABLE(node) {
        tree variable = node->decl;
        const auto special = special_statics.find(DECL_UID(variable));
        const StaticUse use = special != special_statics.end() ? special->second : StaticUse::always;
        const bool can_be_overrun = TREE_ADDRESSABLE(variable) || TREE_PUBLIC(variable);
        // Variables in a section that the source names may be the elements of an array.
        if (!TREE_ASM_WRITTEN(variable) || node->alias || !node->implicit_section || DECL_WEAK(variable) ||
            size_of(variable) == 0 || (use == StaticUse::always && !can_be_overrun)) {
            continue;
        }
        const std::string before = std::string("\t.pushsection ") + node->get_section() + "\n\t.zero " +
                                   std::to_string(variable_red_zone_bytes) + "\n\t.section " + statics_section +
                                   ",\"\"\n\t.quad ";
        fputs(before.c_str(), asm_out_file);
        assemble_name(asm_out_file, IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(variable)));
        fprintf(asm_out_file, ", %lu, %d\n\t.popsection\n", size_of(variable), static_cast<int>(use));
    }
}

}  // namespace

/// In dependencies.cpp.
opt_pass* make_dependency_pass();

}  // namespace verbsim::check

int plugin_init(plugin_name_args* plugin, plugin_gcc_version* version) {
    if (!plugin_default_version_check(version, &gcc_version)) {
        error("verbsim was built for gcc %s of %s, and this is another; build verbsim again", gcc_version.basever,
              gcc_version.datestamp);
        return 1;
    }
    register_pass_info dependencies{verbsim::check::make_dependency_pass(), "optimized", 1, PASS_POS_INSERT_BEFORE};
    register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &dependencies);
    register_pass_info pass{new verbsim::check::FramePass, "optimized", 1, PASS_POS_INSERT_BEFORE};
    register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
    register_callback(plugin->base_name, PLUGIN_ALL_IPA_PASSES_END, verbsim::check::before_output, nullptr);
    register_callback(plugin->base_name, PLUGIN_FINISH_UNIT, verbsim::check::after_output, nullptr);
    return 0;
}
