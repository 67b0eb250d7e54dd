// A chart over time that shares the view's cursor and zoom.
import uPlot from "vendor/uplot/uPlot.esm.js";
import { colour, element } from "page/dom.js";
import { SECOND } from "page/table.js";

export const FONT = "11px system-ui, sans-serif";
export const stepped = /** @type {uPlot.Series.SteppedPathBuilderFactory} */ (
    /** @type {uPlot.Series.PathBuilderFactories} */ (uPlot.paths).stepped)({ align: 1 });

/** @param {uPlot.Axis} own @param {string} unit @returns {uPlot.Axis} */
export function axis(own, unit) {
    return {
        font: FONT, gap: 4, stroke: () => colour("quiet"), ticks: { show: false },
        grid: { stroke: () => colour("faint"), width: 1 },
        values: (_, ticks) => ticks.map(tick => `${Number(tick.toFixed(3))}${unit}`), ...own,
    };
}

/**
 * A round number that no value within the zoom is above.
 * @param {import("page/view.js").View} view
 * @param {import("page/table.js").Table} table
 * @param {(?number)[][]} series
 * @param {number} least
 */
export function ceiling(view, table, series, least) {
    const [first, last] = [table.interval(view.from), table.interval(view.to)];
    let most = least;
    for (const values of series)
        for (let i = first; i <= last; i++)
            most = Math.max(most, values[i] || 0);
    const power = 10 ** Math.floor(Math.log10(most));
    return power * Number([1, 1.5, 2, 3, 4, 5, 6, 8, 10].find(step => step * power >= most));
}

export class TimeChart {
    /**
     * @param {import("page/view.js").View} view
     * @param {HTMLElement} host
     * @param {Omit<uPlot.Options, "width">} options
     * @param {uPlot.AlignedData} data
     * @param {(time: number, reach: number) => void} click `reach` is a few pixels of time
     */
    constructor(view, host, options, data, click = time => view.setCursor(time)) {
        this.view = view;
        this.host = host;
        this.plot = new uPlot({
            ...options,
            width: host.clientWidth,
            legend: { show: false },
            scales: { ...options.scales, x: { time: false, range: () => [view.from / SECOND, view.to / SECOND] } },
            cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: 5 }, bind: { dblclick: () => null } },
            hooks: { ...options.hooks, setSelect: [plot => this.zoomToSelection(plot)] },
        }, data, host);
        const over = this.plot.over;
        this.line = over.appendChild(element("div", { class: "cursor-line" }));
        over.addEventListener("click", event => {
            const x = event.clientX - over.getBoundingClientRect().left;
            click(this.timeAt(x), this.timeAt(x + 5) - this.timeAt(x));
        });
        over.addEventListener("dblclick", () => view.setZoom(view.game.from, view.game.to));
    }

    /** @param {number} x */
    timeAt(x) {
        return this.plot.posToVal(x, "x") * SECOND;
    }

    /** @param {uPlot} plot */
    zoomToSelection(plot) {
        const { left, width } = plot.select;
        if (width > 0)
            this.view.setZoom(this.timeAt(left), this.timeAt(left + width));
        plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    }

    /** After a change of zoom or look. */
    redraw() {
        if (this.plot.width !== this.host.clientWidth)
            this.plot.setSize({ width: this.host.clientWidth, height: this.plot.height });
        this.plot.setData(this.plot.data);
    }

    placeCursor() {
        const { cursor, from, to } = this.view;
        this.line.style.left = `${100 * (cursor - from) / (to - from)}%`;
    }
}
