/** Random choices that the seed alone decides. */
export function chanceFrom(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  const next = () => {
    state = (state + 0x9e3779b9) | 0;
    const once = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
    return ((twice ^ (twice >>> 16)) >>> 0) / 2 ** 32;
  };
  return {
    happens: (probability) => next() < probability,
    /** Undefined for an empty list. */
    oneOf: (list) => list[Math.floor(next() * list.length)],
  };
}
