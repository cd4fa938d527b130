// A call: the microphone and the loudspeaker, joined to the server by a WebSocket that reconnects.

import { rate } from "./playout.js";

/**
 * What the server says besides audio.
 * @typedef {{type: string, id?: number, owner?: boolean, text?: string}} Update
 */

const maxFailures = 10; // about a minute of trying
const maxBacklog = 2 * rate * 5; // bytes of the microphone's that may wait for a stalled network

/** Says what to do about a microphone that cannot be had. @param {unknown} error @returns {never} */
function explain(error) {
  const advice = {
    NotAllowedError: "The microphone is blocked. Allow it for this site in the browser, and start again.",
    NotFoundError: "No microphone was found. Connect one, and start again.",
    NotReadableError: "The microphone cannot be opened. Another program may be using it.",
  }[error instanceof DOMException ? error.name : ""];
  throw advice ? new Error(advice) : error;
}

export class Call {
  connected = false;
  talking = false;
  muted = false;
  /** Whether it has been connected before. */
  resuming = false;

  #session;
  #tell;
  #over = false;
  #failures = 0;
  /** @type {AudioContext[]} */ #contexts = [];
  /** @type {MediaStream | undefined} */ #stream;
  /** @type {WebSocket | undefined} */ #socket;
  /** @type {MessagePort | undefined} */ #speaker;
  /** @type {{heard: AnalyserNode, spoken: AnalyserNode} | undefined} */ #meters;
  #window = new Float32Array(512);

  /** @param {string} session @param {(update: Update) => void} tell gets each update, and one for each change of the call's fields */
  constructor(session, tell) {
    this.#session = session;
    this.#tell = tell;
  }

  /** It must follow a click, or the browser would keep the sound off. */
  async start() {
    if (!isSecureContext) throw new Error("A browser gives a page the microphone only over HTTPS or on localhost. Open Studio in one of those ways.");
    const audio = { channelCount: 1, echoCancellation: true, noiseSuppression: true, autoGainControl: true };
    const context = await this.#open({ sampleRate: rate }); // first, so that its failure leaves no microphone open
    const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch(explain);
    this.#stream = stream;
    if (this.#over) return this.#release();
    stream.getTracks()[0]?.addEventListener("ended", () => this.end("The microphone was disconnected."));
    /** @type {MediaStreamAudioSourceNode} */ let source;
    try {
      source = context.createMediaStreamSource(stream);
    } catch {
      source = (await this.#open({})).createMediaStreamSource(stream); // Firefox takes a microphone only at its own rate
    }
    const capture = new AudioWorkletNode(source.context, "capture", { channelCount: 1, channelCountMode: "explicit" });
    const speaker = new AudioWorkletNode(context, "speaker", { numberOfInputs: 0, outputChannelCount: [1] });
    this.#meters = { heard: new AnalyserNode(source.context, { fftSize: 512 }), spoken: new AnalyserNode(context, { fftSize: 512 }) };
    source.connect(this.#meters.heard).connect(capture).connect(source.context.destination); // it puts out silence
    speaker.connect(this.#meters.spoken).connect(context.destination);
    capture.port.onmessage = ({ data }) => {
      if (this.connected && !this.muted && this.#socket && this.#socket.bufferedAmount < maxBacklog) this.#socket.send(data);
    };
    speaker.port.onmessage = ({ data: { type, position, playing } }) => {
      this.send({ type, position });
      this.talking = playing;
      this.#tell({ type: "state" });
    };
    this.#speaker = speaker.port;
    this.#connect();
  }

  /** @param {AudioContextOptions} options */
  async #open(options) {
    const context = new AudioContext(options);
    this.#contexts.push(context);
    await context.audioWorklet.addModule("/ui/assets/worklet.js");
    return context;
  }

  #connect() {
    if (this.#over) return;
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/v1/voice?${new URLSearchParams({ session: this.#session })}`);
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => (typeof data === "string" ? this.#take(JSON.parse(data)) : this.#speaker?.postMessage(data, [data]));
    socket.onclose = () => {
      if (this.#failures >= maxFailures) return this.end("Hone does not answer: it has stopped, or you are logged out.");
      this.#speaker?.postMessage("reset"); // the next connection counts its samples from zero
      this.connected = this.talking = false;
      this.#tell({ type: "dropped" });
      setTimeout(() => this.#connect(), Math.min(250 * 2 ** this.#failures++, 10_000));
    };
    this.#socket = socket;
  }

  /** @param {Update} update */
  #take(update) {
    if (update.type === "ended") return this.end(update.text);
    if (update.type === "end" || update.type === "clear") return this.#speaker?.postMessage(update.type);
    if (update.type === "connected") [this.connected, this.resuming, this.#failures] = [true, true, 0];
    if (update.type === "reconnecting") this.connected = false;
    this.#tell(update);
  }

  /** @param {{type: string, position?: number, text?: string}} order */
  send(order) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(order));
  }

  /** @param {boolean} muted */
  mute(muted) {
    this.muted = muted;
    for (const track of this.#stream?.getTracks() ?? []) track.enabled = !muted;
    if (muted) this.send({ type: "mute" });
    this.#tell({ type: "state" });
  }

  /** How loud whoever speaks is, from 0 to 1. */
  level() {
    this.#meters?.[this.talking ? "spoken" : "heard"].getFloatTimeDomainData(this.#window);
    return Math.min(1, 2 * Math.sqrt(Math.hypot(...this.#window) / Math.sqrt(this.#window.length)));
  }

  /** @param {string} [why] unless the owner ended it */
  end(why) {
    this.#over = true;
    this.#release();
    this.#tell({ type: "ended", text: why });
  }

  #release() {
    if (this.#socket) this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket?.close();
    this.connected = false;
    for (const track of this.#stream?.getTracks() ?? []) track.stop();
    for (const context of this.#contexts.splice(0)) context.close();
  }
}
