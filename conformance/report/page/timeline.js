// A lane for each peer: its waits, its pace, and what happened to it.
import { axis, ceiling, stepped, TimeChart } from "page/chart.js";
import { button, byId, colour, element, setText } from "page/dom.js";
import { BLOCK, drawMark, fillLegend, LINE, MARKS } from "page/marks.js";
import { SECOND } from "page/table.js";
import { milliseconds } from "page/words.js";

const MARKS_HEIGHT = 17;
const [LEFT_AXIS, RIGHT_AXIS] = [56, 46];
const KINDS = Object.keys(MARKS);

/** @typedef {import("page/view.js").View} View @typedef {import("page/data.js").GameEvent} GameEvent */

/**
 * The peer that it happened to.
 * @param {GameEvent} event
 */
const laneOf = event => ["leave", "stutter"].includes(event.kind) ? event.peer : event.subject || event.peer;

/**
 * What a lane counts: the most telling thing that the capture shows.
 * @param {import("page/game.js").Game} game
 */
function paceOf(game) {
    if (game.playsGhost)
        return { measure: "openings", noun: "frames", unit: "fps" };
    const measure = game.hasRows ? "messages" : "datagrams";
    return { measure, noun: measure, unit: `${measure}/s` };
}

class Lane {
    /** @param {View} view @param {number} peer @param {{wait: number, rate: number}} tops shared by all lanes */
    constructor(view, peer, tops) {
        const game = view.game;
        const { id, address } = game.peers[peer];
        this.view = view;
        this.peer = peer;
        this.tops = tops;
        this.waits = game.waits(peer);
        this.rates = game.rate(peer, paceOf(game).measure);
        this.shutOut = game.shutOut(peer);
        this.events = game.events.filter(event => MARKS[event.kind] && laneOf(event) === id)
            .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
        this.reading = element("span", {});
        this.label = button({ title: address }, () => view.setPair(peer, view.other),
            element("b", {}, `Peer ${id}`), this.reading);
        this.host = element("div", {});
        this.row = element("div", { class: "lane" }, this.label, this.host);
    }

    /**
     * Once its row is in the page.
     * @param {number} height
     */
    makeChart(height) {
        const { game } = this.view;
        const ends = (/** @type {"wait" | "rate"} */ scale) => ({
            scale, splits: () => height > 60 ? [0, this.tops[scale]] : [this.tops[scale]], gap: 7, grid: { show: false },
        });
        return new TimeChart(this.view, this.host, {
            height,
            padding: [MARKS_HEIGHT, 0, height > 60 ? 7 : 2, game.playsGhost ? 0 : LEFT_AXIS],
            scales: { wait: { range: () => [0, this.tops.wait] }, rate: { range: () => [0, this.tops.rate] } },
            axes: [axis({ size: 0, space: 56, values: () => [] }, ""),
                axis({ ...ends("wait"), size: LEFT_AXIS, show: game.playsGhost, stroke: () => colour("wait") }, " ms"),
                axis({ ...ends("rate"), size: RIGHT_AXIS, side: 1, stroke: () => colour("accent") }, "/s")],
            series: [{},
                { scale: "wait", paths: stepped, stroke: () => colour("wait"), fill: () => colour("wait-wash"), points: { show: false } },
                { scale: "rate", width: 1.5, stroke: () => colour("accent"), points: { show: false } }],
            hooks: { drawClear: [plot => this.drawAbsences(plot)], draw: [plot => this.drawEvents(plot)] },
        }, [game.ofPeers.seconds, this.waits, this.rates], (time, reach) => this.click(time, reach));
    }

    /** @param {import("vendor/uplot/uPlot.esm.js")} plot */
    drawAbsences(plot) {
        const { game, from, to } = this.view;
        const { edges } = game.ofPeers;
        const x = (/** @type {number} */ time) => plot.valToPos(Math.max(from, Math.min(time, to)) / SECOND, "x", true);
        const pen = plot.ctx;
        pen.save();
        for (let start = 0, end = 1; start < this.shutOut.length; start = end++) {
            const count = this.shutOut[start];
            while (this.shutOut[end] === count)
                end++;
            if (!count)
                continue;
            const others = game.peers.filter(peer => peer.from <= edges[start + 1] && peer.to >= edges[start]).length - 1;
            const [left, right] = [x(edges[start]), x(edges[end])];
            pen.fillStyle = colour("trouble-wash");
            pen.fillRect(left, 0, right - left, pen.canvas.height * Math.max(0.15, count / Math.max(others, 1)));
            pen.fillStyle = colour("trouble");
            pen.fillRect(left, 0, right - left, 1.5 * devicePixelRatio);
        }
        pen.restore();
    }

    /** @param {import("vendor/uplot/uPlot.esm.js")} plot */
    drawEvents(plot) {
        const drawn = new Set();
        for (const event of this.events) {
            const x = plot.valToPos(event.time / SECOND, "x", true);
            const key = event.kind + Math.round(x / 4 / devicePixelRatio);
            if (event.time >= this.view.from && event.time <= this.view.to && !drawn.has(key))
                drawMark(plot.ctx, MARKS[event.kind], x, (MARKS_HEIGHT / 2 + 1) * devicePixelRatio);
            drawn.add(key);
        }
    }

    /**
     * A click near an event goes to that event.
     * @param {number} time
     * @param {number} reach
     */
    click(time, reach) {
        const event = this.events.filter(each => Math.abs(each.time - time) <= reach).pop();
        this.view.setCursor(event ? event.time : time);
        if (event)
            this.view.setPairByIds(event.peer, event.subject);
    }

    read() {
        const { game, cursor, peer } = this.view;
        const interval = game.ofPeers.interval(cursor);
        const [wait, rate] = [this.waits[interval], this.rates[interval]];
        const { unit } = paceOf(game);
        setText(this.reading, rate === null ? "not seen"
            : `${rate.toFixed(0)} ${unit}${wait === null ? "" : ` · ${milliseconds(wait)}`}`);
        this.label.setAttribute("aria-pressed", String(peer === this.peer));
    }
}

/** @param {import("page/game.js").Game} game */
function legendOf(game) {
    const kinds = KINDS.filter(kind => game.events.some(event => event.kind === kind));
    const hasAbsences = kinds.includes("boot") || kinds.includes("ban");
    return [
        ...game.playsGhost ? [{ name: "wait", path: BLOCK, colour: "wait", fill: "wait-wash" }] : [],
        { name: `${paceOf(game).noun} a second`, path: LINE, colour: "accent" },
        ...kinds.map(kind => MARKS[kind]),
        ...hasAbsences ? [{ name: "booted or banned", path: "M-6 4V-4H6V4", colour: "trouble", fill: "trouble-wash" }] : [],
    ];
}

/** @param {View} view */
export function showTimeline(view) {
    const tops = { wait: 1, rate: 1 };
    const list = byId("lanes");
    /** @type {Lane[]} */
    let lanes = [];
    /** @type {TimeChart[]} */
    let charts = [];
    view.watch([], () => {
        const { game } = view;
        charts.forEach(chart => chart.plot.destroy());
        fillLegend(byId("timeline-legend"), legendOf(game));
        lanes = game.peers.map((_, peer) => new Lane(view, peer, tops));
        list.replaceChildren(...lanes.map(lane => lane.row));
        const height = Math.round(Math.max(44, Math.min(game.hasMoves && innerWidth > 900 ? 220 : 90, 440 / lanes.length)));
        charts = lanes.map(lane => lane.makeChart(height));
        charts.push(new TimeChart(view, byId("ruler"), {
            height: 28, padding: [0, RIGHT_AXIS, 0, LEFT_AXIS], series: [{}], axes: [axis({ size: 22, space: 56 }, " s")],
        }, [game.ofPeers.seconds]));
    });
    view.watch(["zoom", "look"], () => {
        tops.wait = ceiling(view, view.game.ofPeers, lanes.map(lane => lane.waits), 10);
        tops.rate = ceiling(view, view.game.ofPeers, lanes.map(lane => lane.rates), 1);
        charts.forEach(chart => chart.redraw());
    });
    view.watch(["cursor", "pair"], () => {
        charts.forEach(chart => chart.placeCursor());
        lanes.forEach(lane => lane.read());
    });
    view.watch(["incident"], () => {
        const row = lanes[view.peer].row;
        list.scrollTop = row.offsetTop - lanes[0].row.offsetTop - (list.clientHeight - row.offsetHeight) / 2;
    });
}
