-- Only what Lua 5.2 has too: Wireshark has come with 5.2, 5.3 and 5.4.
std = "lua52"
not_globals = { "bit32" }
max_line_length = 120
read_globals = {
    "Dissector", "DissectorTable", "Pref", "Proto", "Field", "ProtoExpert", "ProtoField", "UInt64",
    "base", "expert", "ftypes", "set_plugin_info",
}
-- Wireshark fixes a dissector's parameters.
files["dissector/examples"] = { unused_args = false }
