// What runs on the audio clock: the microphone's frames going out, and the answer's samples coming in.

import { Playout, rate } from "./playout.js";

/** The globals of a worklet, which the compiler does not know. @type {{AudioWorkletProcessor: new () => {port: MessagePort}, registerProcessor: (name: string, processor: unknown) => void, sampleRate: number}} */
const { AudioWorkletProcessor, registerProcessor, sampleRate } = /** @type {any} */ (globalThis);

/** Two of the browser's blocks, or 10.7 ms, so no sample waits for a block that it is not part of. */
const frame = 256;
/** How many samples are played between two reports of the position. */
const reportEvery = rate / 4;

class Capture extends AudioWorkletProcessor {
  #frame = new Int16Array(frame);
  #filled = 0;
  #due = 0;
  #sum = 0;
  #summed = 0;

  /** Where the context could not have our rate, each sample is the mean of those that it stands for. @param {Float32Array[][]} inputs */
  process([input]) {
    for (const sample of input?.[0] ?? []) {
      this.#sum += sample;
      this.#summed++;
      const mean = this.#sum / this.#summed;
      for (this.#due += rate; this.#due >= sampleRate; this.#due -= sampleRate) this.#add(mean);
    }
    return true;
  }

  /** @param {number} sample */
  #add(sample) {
    this.#sum = this.#summed = 0;
    this.#frame[this.#filled++] = Math.max(-0x8000, Math.min(0x7fff, Math.round(sample * 0x8000)));
    if (this.#filled < frame) return;
    this.port.postMessage(this.#frame.buffer, [this.#frame.buffer]);
    [this.#frame, this.#filled] = [new Int16Array(frame), 0];
  }
}

class Speaker extends AudioWorkletProcessor {
  #playout = new Playout();
  #reported = 0;

  constructor() {
    super();
    this.port.onmessage = ({ data }) => {
      if (data === "end") this.#playout.end();
      else if (data === "reset") [this.#playout, this.#reported] = [new Playout(), 0];
      else if (data === "clear") this.#report("cleared", this.#playout.clear());
      else this.#playout.push(new Int16Array(data));
    };
  }

  /** @param {string} type @param {number} position */
  #report(type, position) {
    this.#reported = this.#playout.position;
    this.port.postMessage({ type, position, playing: this.#playout.playing });
  }

  /** @param {Float32Array[][]} _ @param {Float32Array[][]} outputs */
  process(_, [output]) {
    const [playout, was] = [this.#playout, this.#playout.playing];
    const sound = output?.[0] ? playout.pull(output[0]) : 0;
    if (was !== playout.playing || (sound && !was) || playout.position - this.#reported >= reportEvery) this.#report("played", playout.position);
    return true;
  }
}

registerProcessor("capture", Capture);
registerProcessor("speaker", Speaker);
