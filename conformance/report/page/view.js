// What the reader is looking at. All pictures share one game, cursor, zoom, pair of peers and incident.
import { SECOND } from "page/table.js";

const NARROWEST = SECOND / 25;

/**
 * @typedef {"game" | "zoom" | "cursor" | "pair" | "incident" | "look"} Aspect
 * "look" is the window's size and the colours. A change of game is a change of all.
 */

export class View {
    /** @param {import("page/game.js").Game[]} games @param {import("page/data.js").Incident[]} incidents */
    constructor(games, incidents) {
        this.games = games;
        this.incidents = incidents;
        /** @type {{aspects: Aspect[], draw: () => void}[]} */
        this.watchers = [];
        /** @type {Set<Aspect>} */
        this.changes = new Set();
        /** @type {?import("page/data.js").Incident} */
        this.incident = null;
        this.from = this.to = this.cursor = this.peer = this.other = 0;
        this.game = games[0];
    }

    /**
     * Watchers are called in the order in which they were added.
     * @param {Aspect[]} aspects
     * @param {() => void} draw
     */
    watch(aspects, draw) {
        this.watchers.push({ aspects: ["game", ...aspects], draw });
    }

    /** @param {Aspect} aspect */
    changed(aspect) {
        if (!this.changes.size)
            queueMicrotask(() => {
                const changes = this.changes;
                this.changes = new Set();
                for (const { aspects, draw } of this.watchers)
                    if (aspects.some(each => changes.has(each)))
                        draw();
            });
        this.changes.add(aspect);
    }

    /**
     * At its worst incident, or else half way.
     * @param {import("page/game.js").Game} game
     */
    showGame(game) {
        this.game = game;
        this.from = game.from;
        this.to = game.to;
        this.incident = null;
        this.setPair(0, 1);
        this.setCursor((game.from + game.to) / 2);
        if (game.incidents.length)
            this.pointAt(game.incidents[0]);
        this.changed("game");
    }

    /** @param {import("page/data.js").Incident} incident */
    pointAt(incident) {
        this.incident = incident;
        this.setPairByIds(incident.peer, incident.other);
        this.setCursor(incident.time);
        this.changed("incident");
    }

    /**
     * False if its game is not shown.
     * @param {import("page/data.js").Incident} incident
     */
    showIncident(incident) {
        const game = this.games.find(each => each.about.id === incident.game);
        if (!game)
            return false;
        if (game !== this.game)
            this.showGame(game);
        const margin = Math.max(SECOND, (incident.to - incident.from) / 4);
        this.setZoom(Math.max(game.from, incident.from - margin), Math.min(game.to, incident.to + margin));
        this.pointAt(incident);
        return true;
    }

    /**
     * The cursor is kept within it.
     * @param {number} from
     * @param {number} to
     */
    setZoom(from, to) {
        const span = Math.min(Math.max(to - from, NARROWEST), this.game.to - this.game.from);
        this.from = Math.max(this.game.from, Math.min(from, this.game.to - span));
        this.to = this.from + span;
        this.cursor = Math.max(this.from, Math.min(this.cursor, this.to));
        this.changed("zoom");
        this.changed("cursor");
    }

    /**
     * Around the cursor.
     * @param {number} factor above 1 to see more
     */
    zoomBy(factor) {
        const span = Math.max((this.to - this.from) * factor, NARROWEST);
        this.setZoom(this.cursor - span / 2, this.cursor + span / 2);
    }

    /**
     * The zoom follows it.
     * @param {number} time
     */
    setCursor(time) {
        const cursor = Math.max(this.game.from, Math.min(time, this.game.to));
        const span = this.to - this.from;
        if (cursor < this.from || cursor > this.to) {
            const from = cursor - span * (cursor > this.to ? 0.2 : 0.8);
            this.setZoom(from, from + span);
        }
        this.cursor = cursor;
        this.changed("cursor");
    }

    /**
     * The two are different unless the game has only one.
     * @param {number} peer
     * @param {number} other
     */
    setPair(peer, other) {
        const before = this.peer;
        const count = this.game.peers.length;
        this.peer = peer;
        this.other = [other, before, 0, 1].find(each => each !== peer && each >= 0 && each < count) || 0;
        this.changed("pair");
    }

    /** @param {number} id @param {number} otherId */
    setPairByIds(id, otherId) {
        const peer = this.game.placeOf(id);
        const other = this.game.placeOf(otherId);
        this.setPair(peer < 0 ? this.peer : peer, other < 0 ? this.other : other);
    }
}
