// Series of values over intervals of time.
export const SECOND = 1e6;

/**
 * The last place in an ascending list whose time is at most this, or -1.
 * @template T
 * @param {ArrayLike<T>} list
 * @param {number} time
 * @param {(item: T) => number} timeOf
 */
export function lastUpTo(list, time, timeOf) {
    let low = 0;
    for (let high = list.length; low < high;) {
        const middle = (low + high) >> 1;
        if (timeOf(list[middle]) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low - 1;
}

export class Table {
    /**
     * @param {import("page/data.js").TableShape} shape
     * @param {number} count of peers or pairs
     * @param {import("page/data.js").ValueReader} reader
     */
    constructor(shape, count, reader) {
        this.edges = shape.edges;
        this.length = shape.edges.length - 1;
        this.measures = new Map(shape.measures.map((name, place) => [name, place]));
        this.values = reader.read(count * shape.measures.length, this.length);
        this.nothing = new Float64Array(this.length).fill(NaN);
        /** Where each interval starts, in seconds. */
        this.seconds = shape.edges.slice(0, -1).map(time => time / SECOND);
    }

    /** @param {number} place of a peer or pair, or -1 @param {string} measure */
    series(place, measure) {
        const start = (place * this.measures.size + Number(this.measures.get(measure))) * this.length;
        return start >= 0 ? this.values.subarray(start, start + this.length) : this.nothing;
    }

    /** @param {number} time */
    interval(time) {
        return Math.max(0, Math.min(lastUpTo(this.edges, time, edge => edge), this.length - 1));
    }

    /**
     * The first interval of the span that ends with `last`.
     * @param {number} last
     * @param {number} span
     */
    back(last, span) {
        return Math.min(last, this.interval(this.edges[last + 1] - span));
    }

    /**
     * The newest interval with a value, from `last` to `span` before it, or -1.
     * @param {Float64Array} series
     * @param {number} last
     * @param {number} span
     */
    newestInterval(series, last, span) {
        for (let i = last; i >= 0 && this.edges[last] - this.edges[i + 1] < span; i--)
            if (!isNaN(series[i]))
                return i;
        return -1;
    }

    /**
     * The value there, or NaN.
     * @param {Float64Array} series
     * @param {number} last
     * @param {number} span
     */
    newest(series, last, span) {
        const found = this.newestInterval(series, last, span);
        return found < 0 ? NaN : series[found];
    }

    /** @param {Float64Array} series @param {number} first @param {number} last */
    sum(series, first, last) {
        let total = 0;
        for (let i = first; i <= last; i++)
            total += series[i] || 0;
        return total;
    }

    /**
     * For a chart: each value stands for up to `span`.
     * @param {Float64Array} series
     * @param {number} span
     * @param {number} scale
     */
    held(series, span, scale) {
        let newest = -1;
        return Array.from(series, (value, i) => {
            newest = isNaN(value) ? newest : i;
            return newest >= 0 && this.edges[i] - this.edges[newest + 1] < span ? series[newest] * scale : null;
        });
    }

    longestInterval() {
        return this.seconds.reduce((most, _, i) => Math.max(most, this.edges[i + 1] - this.edges[i]), 0);
    }
}
