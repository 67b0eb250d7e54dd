/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "compat.h"
#include "protocols.h"

static int proto_i3p = -1;
static int hf_magic = -1;
static int hf_version = -1;
static int ett_i3p = -1;

static int dissect_i3p(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, void *data G_GNUC_UNUSED)
{
    col_set_str(pinfo->cinfo, COL_PROTOCOL, "I3P");
    proto_item *item = proto_tree_add_item(tree, proto_i3p, tvb, 0, -1, ENC_NA);
    proto_tree *subtree = proto_item_add_subtree(item, ett_i3p);
    proto_tree_add_item(subtree, hf_magic, tvb, 0, 2, ENC_BIG_ENDIAN);
    proto_tree_add_item(subtree, hf_version, tvb, 2, 1, ENC_BIG_ENDIAN);
    return (int)tvb_captured_length(tvb);
}

static compat_bool dissect_i3p_heuristic(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, void *data)
{
    static const uint8_t magic_and_version[] = {0xC9, 0x33, 0x01};

    if (tvb_memeql(tvb, 0, magic_and_version, sizeof magic_and_version) != 0)
        return false;
    dissect_i3p(tvb, pinfo, tree, data);
    return true;
}

void proto_register_i3p(void)
{
    static hf_register_info fields[] = {
        {&hf_magic, {"Magic", "i3p.magic", FT_UINT16, BASE_HEX, NULL, 0, NULL, HFILL}},
        {&hf_version, {"Version", "i3p.version", FT_UINT8, BASE_DEC, NULL, 0, NULL, HFILL}},
    };
    static int *subtrees[] = {&ett_i3p};

    proto_i3p = proto_register_protocol("I3P Game Transport", "I3P", "i3p");
    proto_register_field_array(proto_i3p, fields, G_N_ELEMENTS(fields));
    proto_register_subtree_array(subtrees, G_N_ELEMENTS(subtrees));
    register_dissector("i3p", dissect_i3p, proto_i3p);
}

void proto_reg_handoff_i3p(void)
{
    heur_dissector_add("udp", dissect_i3p_heuristic, "I3P over UDP", "i3p_udp", proto_i3p, HEURISTIC_ENABLE);
    dissector_add_for_decode_as_with_preference("udp.port", find_dissector("i3p"));
}
