// The players from above at the cursor, who plays with whom, and the spheres as the chosen peer has them.
import uPlot from "vendor/uplot/uPlot.esm.js";
import { axis, FONT } from "page/chart.js";
import { byId, colour, setText } from "page/dom.js";
import { STALE } from "page/game.js";
import { circle, fillLegend, LINE } from "page/marks.js";
import { SECOND } from "page/table.js";
import { peerList } from "page/words.js";

/** With more players than this, only the chosen peer's lines are drawn, and only those who matter to it are named. */
const CROWD = 12;
const DEFAULT_RADIUS = 1000;
/** A range that no ring can show. */
const EVERYWHERE = 2 ** 31;

/**
 * @typedef {import("page/view.js").View} View
 * @typedef {import("page/game.js").Game} Game
 * @typedef {{x: number, y: number}} Point in radii
 */

/** @param {Game} game */
const radiusOf = game => game.about.parameters ? game.about.parameters.radius : DEFAULT_RADIUS;

/**
 * @param {Game} game
 * @param {number} peer
 * @param {number} interval that has a move
 * @returns {Point}
 */
function pointOf(game, peer, interval) {
    return { x: game.peer(peer, "x")[interval] / radiusOf(game), y: game.peer(peer, "y")[interval] / radiusOf(game) };
}

/**
 * A square that holds every move within the zoom.
 * @param {View} view
 */
function boundsOf({ game, from, to }) {
    const [first, last] = [game.ofPeers.interval(from - STALE), game.ofPeers.interval(to)];
    const [x, y] = ["x", "y"].map(measure => {
        let [low, high] = [Infinity, -Infinity];
        for (const peer of game.peers.keys())
            for (const value of game.peer(peer, measure).subarray(first, last + 1))
                if (!isNaN(value))
                    [low, high] = [Math.min(low, value), Math.max(high, value)];
        return low > high ? [0, 0] : [(low + high) / 2 / radiusOf(game), (high - low) / 2 / radiusOf(game)];
    });
    return { x: x[0], y: y[0], half: Math.max(x[1], y[1]) * 1.06 + 3 };
}

/**
 * Around the newest move of `other` that the chosen peer's row covers. Null if that is not known.
 * @param {View} view
 * @param {number} other
 */
function sphereOf({ game, peer, cursor }, other) {
    const table = game.ofPeers;
    const now = table.interval(cursor);
    const entry = game.ofPairs.newest(game.pair(other, peer, "entry"), game.ofPairs.interval(cursor), STALE);
    const frame = table.newest(game.peer(peer, "frame"), now, STALE);
    const numbers = game.peer(other, "moveNumber");
    for (let i = now; i >= table.back(now, 10 * SECOND) && frame > 0 && entry > 0; i--) {
        if (!(numbers[i] <= entry))
            continue;
        /* Over a long interval, the basis is a later move than the last that was kept. */
        const next = numbers.findIndex((number, later) => later > i && number > 0);
        const frames = game.peer(other, "moveFrame");
        const share = next < 0 ? 0 : (entry - numbers[i]) / (numbers[next] - numbers[i]);
        const basis = frames[i] + (share > 0 && share < 1 ? Math.floor(share * (frames[next] - frames[i])) : 0);
        const [start, end] = [pointOf(game, other, i), pointOf(game, other, basis > frames[i] ? next : i)];
        const centre = { x: start.x + (end.x - start.x) * share, y: start.y + (end.y - start.y) * share };
        return { centre, radius: Math.max(1, frame - basis) };
    }
    return null;
}

/** @param {import("page/game.js").Game} game */
const isEverywhere = ({ about }) => Boolean(about.parameters && about.parameters.range >= EVERYWHERE);

/** Draws in the arena's units. */
class Pen {
    /** @param {uPlot} plot */
    constructor(plot) {
        this.plot = plot;
        this.canvas = plot.ctx;
    }

    /** @param {Point} point @returns {[number, number]} */
    at(point) {
        return [this.plot.valToPos(point.x, "x", true), this.plot.valToPos(point.y, "y", true)];
    }

    /** @param {string} stroke @param {number} width @param {number[]} dash */
    begin(stroke, width, dash = []) {
        this.canvas.beginPath();
        this.canvas.setLineDash(dash.map(length => length * devicePixelRatio));
        Object.assign(this.canvas, { strokeStyle: colour(stroke), lineWidth: width * devicePixelRatio });
    }

    /**
     * @param {Point} centre
     * @param {number} radius
     * @param {string} stroke
     * @param {number} tint
     * @param {number[]} dash
     */
    ring(centre, radius, stroke, tint, dash = []) {
        const [x, y] = this.at(centre);
        this.begin(stroke, 1, dash);
        this.canvas.arc(x, y, Math.min(this.at({ x: centre.x + radius, y: 0 })[0] - x, 1e4), 0, 2 * Math.PI);
        this.canvas.stroke();
        Object.assign(this.canvas, { fillStyle: colour(stroke), globalAlpha: tint });
        this.canvas.fill();
        this.canvas.globalAlpha = 1;
    }

    /**
     * The half of a line that is nearer to the peer whose choice it shows.
     * @param {Point} from
     * @param {Point} to
     * @param {string} standing
     * @param {boolean} isChosen
     */
    halfLine(from, to, standing, isChosen) {
        if (standing === "booted" || standing === "banned")
            this.begin("trouble", 1.5, [4, 3]);
        else if (standing === "active" || standing === "team")
            this.begin(isChosen ? "accent" : "other", standing === "team" ? 3 : 1);
        else
            return;
        this.canvas.moveTo(...this.at(from));
        this.canvas.lineTo(...this.at({ x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 }));
        this.canvas.stroke();
    }

    /** @param {Point} point @param {string} name @param {boolean} isChosen */
    player(point, name, isChosen) {
        const [x, y] = this.at(point);
        this.begin("card", 1.5);
        this.canvas.arc(x, y, (isChosen ? 5 : name ? 4 : 3) * devicePixelRatio, 0, 2 * Math.PI);
        Object.assign(this.canvas, {
            fillStyle: colour(isChosen ? "accent" : name ? "ink" : "quiet"), textAlign: "left", textBaseline: "bottom",
            font: `600 ${FONT.replace("11", String(12 * devicePixelRatio))}`,
        });
        this.canvas.fill();
        this.canvas.stroke();
        this.canvas.lineWidth = 3 * devicePixelRatio;
        this.canvas.strokeText(name, x + 5 * devicePixelRatio, y - 3 * devicePixelRatio);
        this.canvas.fillText(name, x + 5 * devicePixelRatio, y - 3 * devicePixelRatio);
    }
}

/**
 * Those with a recent move.
 * @param {View} view
 */
function playersOf({ game, cursor }) {
    const now = game.ofPeers.interval(cursor);
    return game.peers.flatMap((_, peer) => {
        const interval = game.ofPeers.newestInterval(game.peer(peer, "x"), now, STALE);
        return interval < 0 ? [] : [{ peer, point: pointOf(game, peer, interval) }];
    });
}

/** @param {View} view @param {uPlot} plot */
function draw(view, plot) {
    const { game, peer: chosen } = view;
    const parameters = game.about.parameters;
    const now = game.ofPeers.interval(view.cursor);
    const players = playersOf(view);
    const isCrowd = players.length > CROWD;
    const isPair = (/** @type {number} */ peer) => peer === chosen || peer === view.other;
    const pen = new Pen(plot);
    plot.ctx.save();
    plot.ctx.beginPath();
    plot.ctx.rect(plot.bbox.left, plot.bbox.top, plot.bbox.width, plot.bbox.height);
    plot.ctx.clip();
    for (const { peer, point } of players) {
        const sphere = parameters && peer !== chosen && sphereOf(view, peer);
        if (sphere)
            pen.ring(sphere.centre, sphere.radius, peer === view.other ? "wait" : "other", peer === view.other ? 0.14 : 0.06);
        if (parameters && peer === chosen && !isEverywhere(game)) {
            const { range } = parameters;
            pen.ring(point, 1 + range / parameters.radius, "accent", 0.12);
            pen.ring(point, (parameters.boot_radius + range) / parameters.radius, "accent", 0, [3, 3]);
        }
    }
    for (const a of players)
        for (const b of players) {
            const isChosen = a.peer === chosen || b.peer === chosen;
            const standsOut = isChosen && (!isCrowd || isPair(a.peer) && isPair(b.peer));
            if (a !== b && (isChosen || !isCrowd))
                pen.halfLine(a.point, b.point, game.standing(a.peer, b.peer, now), standsOut);
        }
    for (const { peer, point } of players.sort((a, b) => Number(isPair(a.peer)) - Number(isPair(b.peer)))) {
        const isNamed = !isCrowd || isPair(peer) || ["booted", "banned", "team"].includes(game.standing(chosen, peer, now));
        pen.player(point, isNamed ? String(game.peers[peer].id) : "", peer === chosen);
    }
    plot.ctx.restore();
}

/** @param {View} view */
function describe(view) {
    const { game, peer } = view;
    const now = game.ofPeers.interval(view.cursor);
    const frame = game.ofPeers.newest(game.peer(peer, "frame"), now, STALE);
    if (isNaN(frame))
        return `The capture has no recent Ghost message of peer ${game.peers[peer].id}.`;
    const others = playersOf(view).map(player => player.peer).filter(other => other !== peer);
    const clauses = [["plays with", "active", "team"], ["has booted", "booted"], ["has banned", "banned"],
        ["does not play with", "ghost"]].flatMap(([verb, ...standings]) => {
        const found = others.filter(other => standings.includes(game.standing(peer, other, now)));
        return found.length ? [`${verb} ${peerList(found.map(other => game.peers[other].id))}`] : [];
    });
    const reach = isEverywhere(game) ? " Everyone is in range." : "";
    return `In frame ${frame}, peer ${game.peers[peer].id} ${clauses.join("; ") || "is alone"}.${reach}`;
}

/** @param {View} view */
export function showArena(view) {
    const host = byId("arena");
    let bounds = { x: 0, y: 0, half: 1 };
    /** @param {"x" | "y"} name @returns {uPlot.Scale} */
    const scale = name => ({ time: false, range: () => [bounds[name] - bounds.half, bounds[name] + bounds.half] });
    const plot = new uPlot({
        width: 100, height: 100, padding: [6, 8, 0, 0], legend: { show: false }, cursor: { show: false },
        scales: { x: scale("x"), y: scale("y") }, series: [{}, {}],
        axes: [axis({ size: 30, space: 50 }, ""), axis({ size: 28, space: 50 }, "")],
        hooks: { draw: [each => view.game.hasMoves && draw(view, each)] },
    }, [[0, 1], [null, null]], host);
    plot.over.addEventListener("click", event => {
        const away = (/** @type {Point} */ point) =>
            Math.hypot(plot.valToPos(point.x, "x") - event.offsetX, plot.valToPos(point.y, "y") - event.offsetY);
        const [nearest] = playersOf(view).sort((a, b) => away(a.point) - away(b.point));
        if (nearest)
            view.setPair(nearest.peer, view.other);
    });
    view.watch(["zoom", "look"], () => {
        const side = Math.max(100, Math.min(host.clientWidth, 520));
        bounds = boundsOf(view);
        plot.setSize({ width: side, height: side });
        plot.setData(plot.data);
    });
    view.watch(["pair"], () => {
        const { game } = view;
        const id = game.peers[view.peer].id;
        setText(byId("arena-note"), `As peer ${id} has it, in radii`);
        fillLegend(byId("arena-legend"), [
            { name: "plays with (its half of a line)", path: LINE, colour: "accent" },
            { name: "has booted or banned", path: LINE, colour: "trouble", dash: [4, 3] },
            { name: `where peer ${game.peers[view.other].id} could be`, path: circle(5), colour: "wait", fill: "level-1" },
            ...game.peers.length > 2 ? [{ name: "others’ spheres", path: circle(5), colour: "other", fill: "faint" }] : [],
            ...isEverywhere(game) ? [] : [{ name: "boot radius", path: circle(5), colour: "accent", dash: [2, 2] }]]);
    });
    view.watch(["cursor", "pair"], () => {
        plot.redraw(false);
        setText(byId("arena-detail"), describe(view));
        host.setAttribute("aria-label", describe(view));
    });
}
