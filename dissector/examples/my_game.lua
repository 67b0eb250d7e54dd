-- SPDX-License-Identifier: GPL-2.0-or-later
-- Decodes a game's own bytes. Try it with: ghost-shark -X lua_script:my_game.lua -r game.pcapng -V

local APPLICATION = 7 -- the game's i3p.parameters.application

local game = Proto("my_game", "My Game")
local heading = ProtoField.uint8("my_game.heading", "Heading")
local fire = ProtoField.bool("my_game.fire", "Fire")
local chat = ProtoField.string("my_game.chat", "Chat")
game.fields = { heading, fire, chat }

-- The data of each move, open or revealed.
function game.dissector(bytes, pinfo, root)
    local tree = root:add(game, bytes())
    tree:add(heading, bytes(0, 1))
    tree:add(fire, bytes(1, 1))
end
DissectorTable.get("ghost.application"):add(APPLICATION, game)

-- The payload of each message on channel 0.
local talk = Proto("my_game_talk", "My Game Talk")
function talk.dissector(bytes, pinfo, root)
    root:add(talk, bytes()):add(chat, bytes())
end
DissectorTable.get("i3p.application"):add(APPLICATION, talk)
