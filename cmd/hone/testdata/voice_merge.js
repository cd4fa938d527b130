// Merges seeded pairs of edits with the shipped module. It throws at the first that loses a word.
(async () => {
  const { merge } = await import("/ui/assets/merge.js");
  let [state, count] = [1, 0];
  const below = (n) => (state = (state * 48271) % 2147483647) % n;
  const words = (length) => Array.from({ length }, () => `${String.fromCodePoint(0x1f400 + (count++ % 200))}${["", " ", "\n"][below(3)]}`);
  for (let round = 0; round < 3000; round++) {
    const base = words(below(12));
    const edit = () => {
      const added = words(below(3));
      return { added, text: base.toSpliced(below(base.length + 1), below(3), ...added).join("") };
    };
    const [mine, theirs] = [edit(), edit()];
    const { from, to, text } = merge(base.join(""), mine.text, theirs.text);
    const merged = mine.text.slice(0, from) + text + mine.text.slice(to);
    const untouched = base.filter((word) => mine.text.includes(word) && theirs.text.includes(word));
    const whole = merged.isWellFormed() && merged.includes(mine.added.join("").trim());
    if (!whole || ![...theirs.added, ...untouched].every((word) => merged.includes(word.trim()))) throw new Error(JSON.stringify({ base, mine, theirs, merged }));
  }
  return true;
})()
