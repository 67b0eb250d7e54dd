// Unpacks what src/describe.c and src/table.c wrote. Times are microseconds since the capture's first packet.
import { byId } from "page/dom.js";

/**
 * @typedef {{id: number, address: string, from: number, to: number, threshold: number, maxWait: number,
 *   wasWelcomed: boolean}} Peer
 * @typedef {{edges: number[], measures: string[]}} TableShape
 * @typedef {{id: string, trust: number, from: number, to: number, datagrams: number, peers: Peer[],
 *   peersLeftOut: number, epoch: ?number, isOneHost: boolean, parameters: ?Record<string, number>,
 *   tables: {peers: TableShape, pairs: TableShape, pairPlaces: number[]}}} GameDescription
 * @typedef {{packet: number, time: number, sender: number, recipient: number, number: number, missing: number,
 *   entry: ?number, contents: string}} Rung
 * @typedef {{kind: string, game: string, headline: string, cause: string, explanation: string, from: number,
 *   to: number, when: string, time: number, keyPacket: number, peer: number, other: number, packets: number[],
 *   place: string, filter: string, replay: ?string, ladder: Rung[]}} Incident
 * @typedef {{kind: string, game: string, time: number, peer: number, subject: number, requirement?: string,
 *   text: string, packets: number[]}} GameEvent
 * @typedef {{files: string[], merge: ?string, firstTime: number, comment: string, packets: number,
 *   hasTraffic: boolean, missing: string[], undecided: string[], clocks: string[]}} Capture
 * @typedef {{capture: Capture, games: GameDescription[], incidents: Incident[], events: GameEvent[],
 *   broken: Record<string, {count: number, text: string}>,
 *   leftOut: {games: number, incidents: number, events: number, symptoms: number}}} Description
 */

/** @param {string} id */
async function unpack(id) {
    const text = atob(byId(id).textContent || "");
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++)
        bytes[i] = text.charCodeAt(i);
    const inflate = new (/** @type {any} */ (window).DecompressionStream)("deflate");
    return new Response(/** @type {ReadableStream} */ (new Response(bytes).body).pipeThrough(inflate));
}

/** Gives the series in the order in which they were written. */
export class ValueReader {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        this.bytes = bytes;
        this.at = 0;
    }

    /**
     * NaN stands for no value.
     * @param {number} series
     * @param {number} intervals
     */
    read(series, intervals) {
        const values = new Float64Array(series * intervals);
        for (let i = 0, last = 0; i < values.length; i++) {
            let code = 0;
            for (let scale = 1, byte = 128; byte >= 128; scale *= 128) {
                byte = this.bytes[this.at++];
                code += (byte & 127) * scale;
            }
            if (i % intervals === 0)
                last = 0;
            last += code % 2 ? (code - 1) / 2 : -code / 2;
            values[i] = code ? last : NaN;
        }
        return values;
    }
}

export async function load() {
    /** @type {Description} */
    const description = await (await unpack("description")).json();
    const values = new ValueReader(new Uint8Array(await (await unpack("values")).arrayBuffer()));
    return { description, values };
}
