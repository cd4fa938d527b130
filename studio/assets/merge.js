// Joins two edits of one text, the owner's and another's, so that nothing of the owner's is lost.

/** @typedef {{from: number, to: number, text: string}} Splice */

/** The one replacement that makes after of before. It splits no character. @param {string} before @param {string} after @returns {Splice} */
function spliceOf(before, after) {
  const [old, fresh] = [[...before], [...after]];
  let [head, tail] = [0, 0];
  while (head < old.length && old[head] === fresh[head]) head++;
  while (tail < Math.min(old.length, fresh.length) - head && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const from = old.slice(0, head).join("").length;
  return { from, to: from + old.slice(head, old.length - tail).join("").length, text: fresh.slice(head, fresh.length - tail).join("") };
}

/**
 * Returns what to replace in mine so that it has their edit too. Where both changed the same
 * place, mine stays whole, and their version of those lines follows it.
 * @param {string} base @param {string} mine @param {string} theirs
 * @returns {Splice}
 */
export function merge(base, mine, theirs) {
  const [own, other, grown] = [spliceOf(base, mine), spliceOf(base, theirs), mine.length - base.length];
  if (theirs === base || theirs === mine) return { from: 0, to: 0, text: "" };
  if (mine === base || other.to < own.from) return other;
  if (other.from > own.to) return { from: other.from + grown, to: other.to + grown, text: other.text };
  const lineEnd = (/** @type {string} */ text, /** @type {number} */ at) => (`${text}\n`).indexOf("\n", at);
  const lineStart = (/** @type {number} */ at) => theirs.slice(0, at).lastIndexOf("\n") + 1;
  const added = other.text.replace(/^\n+|\n+$/g, "");
  const first = other.from + other.text.indexOf(added);
  const end = lineEnd(mine, own.from + own.text.length);
  return { from: end, to: end, text: added && `\n${theirs.slice(lineStart(first), lineEnd(theirs, first + added.length))}` };
}
