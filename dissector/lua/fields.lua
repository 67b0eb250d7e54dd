-- SPDX-License-Identifier: GPL-2.0-or-later
-- Registers the protocols with the fields and expert items of the compiled plugin. Those of its analysis are
-- never set here, but a filter or profile that names them stays valid.
local tables = require("tables")

local NAMED_CELL_IDS = 16

local function unsigned(bits)
    return ftypes["UINT" .. bits]
end

local function names(list)
    local result = {}
    for _, pair in ipairs(tables.names[list]) do
        result[pair[1]] = pair[2]
    end
    return result
end

-- Each gives the type, value names, base and mask.
local KINDS = {
    HEADING = function() return ftypes.NONE end,
    NUMBER = function(bits) return unsigned(bits), nil, base.DEC end,
    HEX = function(bits) return unsigned(bits), nil, base.HEX end,
    SIGNED = function() return ftypes.INT32, nil, base.DEC end,
    MICROSECONDS = function(bits) return unsigned(bits), { " µs" }, base.DEC + base.UNIT_STRING end,
    DURATION = function() return ftypes.RELATIVE_TIME end,
    NAMED = function(bits, list) return unsigned(bits), names(list), base.DEC end,
    NAMED_HEX = function(list) return ftypes.UINT8, names(list), base.HEX end,
    BITS = function(list, mask) return ftypes.UINT8, names(list), base.DEC, tonumber(mask) end,
    PARTY = function() return ftypes.UINT16, names("party_names"), base.DEC end,
    FLAG = function(mask) return ftypes.BOOLEAN, nil, 8, tonumber(mask) end,
    TRUTH = function() return ftypes.BOOLEAN end,
    BYTES = function() return ftypes.BYTES end,
    TEXT = function() return ftypes.STRING end,
    IP = function(version) return ftypes["IPv" .. version] end,
    LINK = function() return ftypes.FRAMENUM end,
}

local protocols = { i3p = Proto("i3p", "I3P Game Transport"), ghost = Proto("ghost", "Ghost Game Protocol") }
local listed = { i3p = { fields = {}, experts = {} }, ghost = { fields = {}, experts = {} } }

local function add_field(name, label, kind, description)
    local word, first, second = kind:match("^([%u_]+)%(?([%w_]*),? ?([%w_]*)")
    local field_type, values, display, mask = KINDS[word](first, second)
    local field = ProtoField.new(label, name, field_type, values, display or base.NONE, mask, description)
    table.insert(listed[name:match("^%w+")].fields, field)
    return field
end

local by_id, filter_names, experts, cells = {}, {}, {}, {}
for _, row in ipairs(tables.fields) do
    by_id[row[1]] = add_field(row[2], row[3], row[4], row[5])
    filter_names[by_id[row[1]]] = row[2]
end
for owner = 1, NAMED_CELL_IDS do
    cells[owner] = {}
    for origin = 1, NAMED_CELL_IDS do
        cells[owner][origin] = add_field("i3p.matrix.row" .. owner .. ".origin" .. origin,
            "Entry of peer " .. owner .. " for origin " .. origin, "NUMBER(32)",
            "One cell of the matrix, own or relayed")
    end
end
for _, row in ipairs(tables.experts) do
    experts[row[1]] = ProtoExpert.new(row[2], row[5], expert.group[row[3]], expert.severity[row[4]])
    table.insert(listed[row[2]:match("^%w+")].experts, experts[row[1]])
end
for name, protocol in pairs(protocols) do
    protocol.fields = listed[name].fields
    protocol.experts = listed[name].experts
end

return { i3p = protocols.i3p, ghost = protocols.ghost, by_id = by_id, filter_names = filter_names, cells = cells,
    experts = experts, names = names }
