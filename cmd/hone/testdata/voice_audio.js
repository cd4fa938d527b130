// Runs the shipped worklet in a page, on a simulated clock. It throws at the first fault.
(async () => {
  const made = {};
  Object.assign(globalThis, {
    sampleRate: 48000,
    registerProcessor: (name, type) => { made[name] = type; },
    AudioWorkletProcessor: class { sent = []; port = { postMessage: (message) => this.sent.push(message) }; },
  });
  await import("/ui/assets/worklet.js");
  const [rate, block] = [24000, 128];
  const check = (holds, what) => { if (!holds) throw new Error(what); };
  const sampleAt = (position) => (position % 32000) + 1; // never silence, so what is played can be told from a pause

  /** A speaker that checks each sample as it is played. */
  function listener(what) {
    const [speaker, out] = [new made.speaker(), new Float32Array(block)];
    const own = {
      speaker, received: 0, played: 0,
      say: (data) => speaker.port.onmessage({ data }),
      push: (length) => own.say(Int16Array.from({ length }, () => sampleAt(own.received++)).buffer),
      tick() {
        speaker.process([], [[out]]);
        const sound = out.filter((sample) => sample !== 0).length;
        out.subarray(0, sound).forEach((sample) => check(sample * 0x8000 === sampleAt(own.played++), `${what}: sample ${own.played} is wrong`));
        return sound;
      },
    };
    return own;
  }

  // Four answers of two seconds each, sent as fast as they play, every piece late by up to the jitter.
  for (const jitter of [0, 50, 150, 300]) {
    const pauses = [0, 0, 0, 0];
    for (let seed = 1; seed <= 20; seed++) {
      let state = seed * 7919;
      const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
      const own = listener(`jitter ${jitter}, seed ${seed}`);
      for (const answer of pauses.keys()) {
        const pieces = [];
        for (let at = 0; at < 2 * rate; at += pieces.at(-1).length) pieces.push({ due: at + (random() * jitter * rate) / 1000, length: 1 + Math.floor(random() * 1200) });
        for (let now = 0, before = 0; pieces.length > 0 || own.played < own.received; now += block) {
          check(now < 4 * rate, "the answer never ends");
          while (pieces[0]?.due <= now) {
            own.push(pieces.shift().length);
            if (pieces.length === 0) own.say("end");
          }
          const [waiting, sound] = [own.received - own.played, own.tick()];
          check(before === block || sound === 0 || waiting >= 0.06 * rate || pieces.length === 0, "it resumed with no lead");
          check(before < block || sound === Math.min(block, waiting), "it paused with samples waiting");
          if (before === block && sound < block && pieces.length > 0) pauses[answer]++;
          before = sound;
        }
        own.tick();
        check(own.speaker.sent.at(-1).position === own.received && !own.speaker.sent.at(-1).playing, "the end was not reported");
      }
    }
    check(jitter > 0 || pauses.every((count) => count === 0), `it paused without jitter: ${pauses}`);
    check(jitter < 300 || (pauses[0] >= 5 && pauses[3] < pauses[0] / 2), `the lead did not adapt: ${pauses}`);
  }

  const own = listener("a tail");
  own.push(100);
  check(own.tick() === 0, "it began with no lead");
  own.say("end");
  check(own.tick() === 100, "a whole answer's tail waits");
  own.push(100);
  for (let now = 0; now < rate; now += block) own.tick();
  check(own.played === 200, "a tail with no end is never played");
  own.push(rate);
  own.tick();
  own.say("clear");
  check(own.speaker.sent.at(-1).position === 200 + block && own.tick() === 0, "clearing does not stop where it says");
  own.played = own.received;
  own.push(rate);
  check(own.tick() === block, "nothing plays after clearing");

  for (globalThis.sampleRate of [24000, 48000, 44100, 16000]) {
    await import(`/ui/assets/worklet.js?${sampleRate}`);
    const capture = new made.capture();
    for (let at = 0; at < 128 * sampleRate / 100; at += block) capture.process([[Float32Array.from({ length: block }, (_, i) => (at + i) / sampleRate - 0.5)]]);
    const heard = capture.sent.flatMap((frame) => [...new Int16Array(frame)]);
    check(heard.length === 1.28 * rate && heard.every((sample, i) => Math.abs(sample - (i / rate - 0.5) * 0x8000) < 3), `capture at ${sampleRate} Hz gives ${heard.length} samples, or wrong ones`);
  }
  return true;
})()
