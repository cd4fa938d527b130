// Runs in Studio's voice page before a call. It wraps the shipped worklets, so that the microphone's
// samples carry the time at which they enter, and the loudspeaker tells how old a sound is as it leaves.
{
  const probe = `{
    const register = registerProcessor;
    globalThis.registerProcessor = (name, Shipped) => register(name, class extends Shipped {
      process(inputs, outputs) {
        if (name === "capture") {
          const speaking = currentTime % 1.5 < 0.25;
          return super.process([[new Float32Array(128).fill(((Date.now() % 500) + (speaking ? 8000 : 0)) / 0x8000)]], outputs);
        }
        const alive = super.process(inputs, outputs), stamp = outputs[0][0][0] * 0x8000;
        if (stamp && stamp !== this.stamp) this.port.postMessage({ age: (Date.now() - (stamp - 1)) % 30000 });
        this.stamp = stamp;
        return alive;
      }
    });
  }`;
  const add = AudioWorklet.prototype.addModule;
  AudioWorklet.prototype.addModule = async function (address) {
    await add.call(this, URL.createObjectURL(new Blob([probe], { type: "text/javascript" })));
    return add.call(this, address);
  };
  window.ages = [];
  window.AudioWorkletNode = class extends AudioWorkletNode {
    constructor(...args) {
      super(...args);
      this.port.addEventListener("message", (event) => {
        if (event.data.age === undefined) return;
        ages.push(event.data.age);
        event.stopImmediatePropagation();
      });
    }
  };
  true;
}
