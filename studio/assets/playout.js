// The buffer between the network and the loudspeaker. Its only clock is the count of samples asked
// of it. It never drops a sample or plays faster: when it runs dry it waits, and asks for more lead.

/** Samples a second, in both directions. */
export const rate = 24_000;

const [leastLead, mostLead] = [0.06 * rate, 0.4 * rate];
/** After this long with nothing new, what there is gets played although it is less than the lead. */
const patience = 0.5 * rate;

export class Playout {
  /** How many samples must be waiting before it starts or resumes. */
  lead = leastLead;
  /** How many samples of the stream have been played or cleared. */
  position = 0;
  playing = false;

  /** @type {Int16Array[]} */
  #chunks = [];
  #offset = 0; // into the first chunk
  #received = 0;
  #end = 0; // the position at which the latest whole answer ends
  #waited = 0;
  #starved = false; // during this answer

  /** @param {Int16Array} samples */
  push(samples) {
    if (samples.length === 0) return;
    this.#chunks.push(samples);
    this.#received += samples.length;
    this.#waited = 0;
  }

  /** Says that the answer is whole, so its tail need not wait for more. */
  end() {
    this.#end = this.#received;
  }

  /** Drops what is waiting, and returns the position up to which the stream was heard. */
  clear() {
    const heard = this.position;
    [this.#chunks, this.#offset, this.position, this.playing] = [[], 0, this.#received, false];
    return heard;
  }

  /** Fills out with the next samples and then silence, and returns how many were sound. @param {Float32Array} out */
  pull(out) {
    const waiting = this.#received - this.position;
    this.#waited += out.length;
    this.playing ||= waiting >= this.lead || this.position < this.#end || (waiting > 0 && this.#waited > patience);
    let filled = 0;
    for (let chunk = this.#chunks[0]; this.playing && chunk && filled < out.length; chunk = this.#chunks[0]) {
      while (filled < out.length && this.#offset < chunk.length) out[filled++] = (chunk[this.#offset++] ?? 0) / 0x8000;
      if (this.#offset === chunk.length) {
        this.#chunks.shift();
        this.#offset = 0;
      }
    }
    out.fill(0, filled);
    this.position += filled;
    if (this.playing && filled < out.length) this.#pause();
    return filled;
  }

  /** Running dry within an answer doubles the lead, and an answer without that takes a little off. */
  #pause() {
    const starved = this.position !== this.#end;
    if (starved) this.lead = Math.min(2 * this.lead, mostLead);
    else if (!this.#starved) this.lead = Math.max(Math.round(0.85 * this.lead), leastLead);
    [this.playing, this.#starved] = [false, starved];
  }
}
