import fc from 'fast-check';

/** Checks a property with a fixed seed, so that a failure can be repeated. */
export const holds = (property, numRuns = 300) => fc.assert(property, { seed: 20_261_225, numRuns });
