// The sequence matrix at the cursor: each peer's newest own row.
import { byId, setText } from "page/dom.js";
import { STALE } from "page/game.js";
import { levelOf, PairGrid } from "page/pair_grid.js";
import { counted, seconds } from "page/words.js";

/**
 * NaN where a row has no column, or there is no recent row.
 * @param {import("page/game.js").Game} game
 * @param {number} now
 */
function rowsAt(game, now) {
    return game.peers.map((_, owner) => {
        const interval = game.ofPairs.newestInterval(game.pair(owner, owner, "entry"), now, STALE);
        return game.peers.map((__, origin) => interval < 0 ? NaN : game.pair(origin, owner, "entry")[interval]);
    });
}

/** @param {import("page/view.js").View} view */
export function showMatrix(view) {
    const grid = new PairGrid(view, byId("matrix"), byId("matrix-detail"), "Sequence matrix", "has ╲ of");
    view.watch(["cursor", "pair", "look"], () => {
        const { game, peer, other } = view;
        const now = game.ofPairs.interval(view.cursor);
        const rows = rowsAt(game, now);
        const newest = rows.map((_, origin) => Math.max(...rows.map(row => row[origin] || 0)));

        /** @param {number} owner @param {number} origin @returns {import("page/pair_grid.js").Cell} */
        function cellOf(owner, origin) {
            const entry = rows[owner][origin];
            const behind = newest[origin] - entry;
            if (!(entry >= 0))
                return isNaN(entry) ? { text: "·", level: "none" } : { text: "asks", level: 0 };
            if (owner === origin)
                return { text: String(entry), level: "own" };
            return { text: `${entry}${behind ? `\n−${behind}` : ""}`, level: levelOf(behind, [4, 10, 40]) };
        }

        const [id, otherId, entry] = [game.peers[peer].id, game.peers[other].id, rows[peer][other]];
        let detail = `Peer ${id} needs nothing more of peer ${otherId} up to message ${entry}, and lacks ` +
            `${newest[other] > entry ? counted(newest[other] - entry, "later message") : "none"}.`;
        if (isNaN(rows[peer][peer]))
            detail = `The capture has no recent row of peer ${id}.`;
        else if (!(entry >= 0))
            detail = isNaN(entry) ? `Peer ${otherId} is no member of peer ${id}.` : `Peer ${id} is asking peer ${otherId} for a start.`;
        setText(byId("matrix-note"),
            `Each peer’s own row as of ${seconds(game.ofPairs.edges[now + 1])}, and how far it is behind`);
        grid.fill(String(now), cellOf, detail);
    });
}
